"""`graphsvc demo`."""

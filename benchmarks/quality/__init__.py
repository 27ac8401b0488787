"""Whether blocks have what a message needs."""

"""What the benchmarks share: data sets, servers, the peers and tables of results."""

"""The replication of the 2008 paper, which is one user of the benchmark."""

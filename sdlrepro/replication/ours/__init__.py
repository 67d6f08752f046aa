"""Our own study: some comparisons of the benchmark, and the tables that we publish of them."""

"""The benchmark: any classifiers on any data sets. It knows nothing of the replication."""

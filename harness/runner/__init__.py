"""Planning a campaign and running its attempts, in this process, in batches or on a cluster."""

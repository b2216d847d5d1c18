"""decant beside Spark on a cluster of two executors."""

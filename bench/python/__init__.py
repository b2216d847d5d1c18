"""decant's Python module beside its peers: into Arrow, and from Arrow to Parquet."""

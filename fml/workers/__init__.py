"""Running tasks on threads, in local processes, or on a Dask cluster."""

"""Running tasks elsewhere: in local processes, or on a Dask cluster."""

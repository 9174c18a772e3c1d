"""Where runs train: local processes, a Dask cluster, or any executor."""

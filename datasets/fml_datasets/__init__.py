"""Record, store, import and split transitions. Internal: use `fml`."""

"""Planners. They know only the contract. Internal: use `fml`."""

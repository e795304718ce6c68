"""Worlds whose rules are known, and the contract that they share. Internal: use `fml`."""

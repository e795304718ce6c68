"""Training a hyper-agent on a table of results."""

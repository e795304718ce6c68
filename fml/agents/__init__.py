"""Planners by name, the hyper-agent, and playing an episode."""

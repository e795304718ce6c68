"""The baselines, compiled."""

"""Predict many steps from stored states, for an evaluation."""

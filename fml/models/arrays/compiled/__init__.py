"""The step of a model of values or of a grid, and the reading of its features."""

"""Defaults, levels, labels and confidence intervals, which all layers use."""

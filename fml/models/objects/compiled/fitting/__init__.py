"""Kernels that only a fit needs, cached apart from those of play."""

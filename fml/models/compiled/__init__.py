"""Kernels for fitting."""

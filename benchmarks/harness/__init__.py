"""Runs the benchmarks, stores their figures, and builds the results page of them."""

"""The compiled search loops, with a folder for each algorithm.

An edit in a folder recompiles that folder, and an edit in `search.py` all of them. A class with
only annotations is the layout of a NumPy record, which kernels change in place.
"""

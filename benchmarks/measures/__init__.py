"""What the benchmarks measure, by topic.

A measure takes the name of a case and the options of `catalogue.toml`, and returns one row of
figures, or several that each name their own `case`. It runs in a process of its own. Its current
folder belongs to the commit, so what it keeps there lets a second call resume.
"""

"""Import logs: tables with one row a step, and Minari datasets."""

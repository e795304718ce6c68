"""The games of the GVGAI competition, which are not ours to ship."""

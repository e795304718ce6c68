"""The release of fml."""

__version__ = "0.1.0"

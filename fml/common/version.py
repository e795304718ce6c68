"""The release of fml."""

__version__ = "0.2.0"

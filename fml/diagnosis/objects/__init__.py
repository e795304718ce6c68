"""The diagnosis of a model of objects."""

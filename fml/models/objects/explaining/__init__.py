"""A fitted model of objects in words, tables and graphs."""

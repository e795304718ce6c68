"""Episodes of GDL games."""

"""Single-player VGDL: a parser, and an engine that plays like the GVGAI framework."""

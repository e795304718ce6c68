"""Single-player VGDL: a parser, and an engine that plays like the GVGAI framework.

`source` reads lines, `description` and `layout` parse a game and a level, `building` and `packing`
write them into buffers, and `kernels` plays those. "The reference" is the GVGAI framework. It logs
an entry for each oddity that it meets and ends a game after too many, so the engine counts those as
`log_entries`.
"""

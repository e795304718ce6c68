"""Import logs: tables with one row a step.

`files` reads any container into a sheet, and `steps` is the one path from a sheet to episodes. On
it, `cells` reads the values and `vectors` and `grids` the arrays among them, `boundaries` finds the
episodes, `order` sorts the rows and leaves out `bookkeeping`, `resets` finds false transitions,
and `time_limits` false terminations.
"""

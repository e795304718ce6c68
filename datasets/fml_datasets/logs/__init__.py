"""Import logs: tables with one row a step.

`sheets` reads the file and `cells` its values. `order` sorts the rows, with the help of
`bookkeeping`, `times` and `direction`. `resets` finds false transitions. `steps` drives them all.
"""

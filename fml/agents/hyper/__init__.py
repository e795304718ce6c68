"""Algorithm selection: choose a planner from the features of a level.

After Naryzhnyaya, *Improve Offline Adaptation of General Video Game Playing Agents* (BSc thesis,
Maastricht University). `features` describes a level, `performance` tabulates how the planners of a
`portfolios` entry did, `selection` learns from that table, `tuned` stores the result, and `agent`
plays with it.
"""

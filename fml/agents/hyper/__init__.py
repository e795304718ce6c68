"""Algorithm selection: choose a planner and its parameters from the features of a level.

After Naryzhnyaya, *Improve Offline Adaptation of General Video Game Playing Agents* (BSc thesis,
Maastricht University). `features`, `probe` and `model_features` describe a level, `performance`
tabulates how the planners of a `portfolios` entry did, `selection` learns from that table, `tuned`
stores the result, `trials` decides among its favourites by simulation, and `agent` plays.
"""

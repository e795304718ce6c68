"""The value search, for worlds of values or a grid: value iteration beside an evolving plan.

Start at `move.py`. `schedule` shares the calls among exploration, the `evolution` of a plan and a
`linear` policy. Their `rollouts` all fill the `table`, whose states are binned by `sensors`.
"""

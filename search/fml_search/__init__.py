"""Planners. They know only the engine's contract. Internal: use `fml`.

`registry` names them, and `base` is what they share. A planner's Python side owns the buffers, and
calls its kernels in the folder of the same name under `compiled/`. `custom`, `meter` and `metered`
hold a user's agent to the same budgets.
"""

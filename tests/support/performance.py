"""A made-up table for `fml tune`."""

import numpy as np
import pandas as pd


def performance_table(planted):
    """If planted, `maastcts2` wins where there are three actions, and `rhea` elsewhere."""
    random, rows = np.random.default_rng(1), []
    for game in range(30):
        actions, noise = 3 + game % 3, random.random()
        for level, config, seed in np.ndindex(2, 2, 6):
            suits = (actions > 3) != config if planted else 0.5
            won = int(random.random() < 0.1 + 0.8 * suits)
            name = ["rhea", "maastcts2"][config]
            rows.append((f"g{game}", level, name, seed, won, 0, actions, noise, game % 2))
    columns = ["game", "level", "config", "seed", "won", "score", "nAction", "density", "nNPC"]
    return pd.DataFrame(rows, columns=columns)


def mixed_table():
    """Add a budget at which `olets` always wins, and worlds of values in which nobody does."""
    planted = performance_table(planted=True).assign(kind="objects", budget=100)
    idle = planted[planted.config == "rhea"].assign(config="olets", won=0)
    ample = pd.concat([planted.assign(won=0), idle.assign(won=1)]).assign(budget=900)
    values = planted.assign(game="v" + planted.game, kind="Values", won=0)
    values["score"] = 10 * (values.config == "rhea") - 50
    return pd.concat([planted, idle, ample, values]).query("seed < 4 and level == 0")

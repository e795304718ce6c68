"""Look for what is wrong with a game, in its text and in random play."""

import random
from pathlib import Path

from fml_engine.gdl.game import GDLGame
from fml_engine.gdl.kif import GDLError

STEPS = 20_000


def first_problem(path: Path) -> GDLError | None:
    rng = random.Random(0)
    try:
        position = (start := GDLGame(path).deal(0, 0)[0]).copy()
        for _ in range(STEPS):
            position.play([rng.choice(position.moves(it)) for it in range(len(start.roles))])
            position = start.copy() if position.header.done else position
    except GDLError as error:
        return error
    return None

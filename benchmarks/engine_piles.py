"""The cost of a step with a pile of sprites on one spot, in the engine and in a learned model.

    python benchmarks/engine_piles.py

Each game is timed with a pile of 400 and one of 4,000, so a cost that is linear grows ten times.
The model is fitted on single sprites.
"""

import tempfile
import warnings
from pathlib import Path

import fml
from engine_rollouts import steps_per_second
from fml_engine.contract.state import Game

SMALL, LARGE = 400, 4_000
GAMES = {
    "runs into a wall": ("Missile orientation=RIGHT speed=0.3", "thing wall > stepBack"),
    "blocks itself": ("Missile orientation=RIGHT speed=0.3", "thing thing > stepBack"),
    "dies on another pile": ("Missile orientation=RIGHT speed=0.3", "thing rock > killSprite"),
    "chases a goal": ("Chaser stype=goal speed=0.3", "thing wall > stepBack"),
}
DESCRIPTION = """BasicGame square_size=10
    SpriteSet
        thing > {thing}
        rock > Passive
        goal > Passive
    InteractionSet
        avatar wall > stepBack
        rock avatar > killSprite
        {rule}
    LevelMapping
        . >
        g > goal
{piles}
    TerminationSet
        Timeout limit=30
"""
LEVEL = "wwwwwwww\nw{}.{}..gw\nwwwwwwww\nw..A...w\nwwwwwwww"


def load(folder: Path, thing: str, rule: str) -> Game:
    """Return a game whose levels have piles of one, `SMALL` and `LARGE`."""
    piles = []
    for level, (letters, size) in enumerate({"ab": 1, "cd": SMALL, "ef": LARGE}.items()):
        for letter, name in zip(letters, ("thing", "rock"), strict=True):
            piles.append(f"        {letter} >" + f" {name}" * size)
        (folder / f"piles_lvl{level}.txt").write_text(LEVEL.format(*letters))
    text = DESCRIPTION.format(thing=thing, rule=rule, piles="\n".join(piles))
    (folder / "piles.txt").write_text(text)
    return fml.load_game(folder / "piles.txt")


def main() -> None:
    warnings.simplefilter("ignore", UserWarning)
    print(f"{'µs a step of a pile that':<36}{SMALL:>10,}{LARGE:>10,}{'grows':>8}")
    for name, (thing, rule) in GAMES.items():
        with tempfile.TemporaryDirectory() as folder:
            game = load(Path(folder), thing, rule)
            true = [game.reset(level=level) for level in (1, 2)]
            model = fml.TreeModel().fit(fml.collect(game, levels=[0], steps=300, policy="random"))
        learned = [model.start(state.observe()) for state in true]
        for world, states in ("engine", true), ("model", learned):
            small, large = (1e6 / steps_per_second(state, 0.1) for state in states)
            print(f"{name:<28}{world:<8}{small:>10,.0f}{large:>10,.0f}{large / small:>7.1f}x")


if __name__ == "__main__":
    main()

"""The cost of a step when a level's area grows tenfold and its moving sprites stay the same.

    python benchmarks/engine_area.py

Every cell has a floor, and the added area has its share of walls and coins. The cost includes
one copy for each 10 steps.
"""

import tempfile
from pathlib import Path

import fml
from engine_rollouts import steps_per_second
from fml_engine.contract.state import State

GAME = """\
BasicGame square_size=10
  SpriteSet
    floor > Immovable hidden=True
    coin > Immovable
    crate > Passive
    bat > RandomNPC speed=0.5
    ball > Missile orientation=RIGHT
    avatar > MovingAvatar
  LevelMapping
    . > floor
    o > floor coin
    c > floor crate
    b > floor bat
    m > floor ball
    A > floor avatar
  InteractionSet
    avatar wall > stepBack
    bat wall crate > stepBack
    ball wall > reverseDirection
    crate avatar > bounceForward
    crate wall crate > undoAll
    coin avatar bat > killSprite scoreChange=1
  TerminationSet
    SpriteCounter stype=coin win=True
"""
MOVERS = {
    "the avatar alone": {(3, 3): "A"},
    "eight movers": {
        (3, 3): "A",
        **dict.fromkeys([(4, 3), (9, 6)], "c"),
        **dict.fromkeys([(7, 2), (12, 7), (16, 4)], "b"),
        **dict.fromkeys([(2, 1), (11, 8)], "m"),
    },
}
SIZES = [((20, 10), (50, 40)), ((30, 20), (100, 60))]


def draw_level(columns: int, rows: int, movers: dict[tuple[int, int], str]) -> str:
    def scenery(x: int, y: int) -> str:
        if x in (0, columns - 1) or y in (0, rows - 1) or x % 5 == y % 5 == 0:
            return "w"
        return "o" if (x + 2 * y) % 7 == 0 else "."

    return "\n".join(
        "".join(movers.get((x, y)) or scenery(x, y) for x in range(columns)) for y in range(rows)
    )


def start(level: str) -> State:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "field.txt").write_text(GAME)
        Path(folder, "field_lvl0.txt").write_text(level)
        return fml.load_game(Path(folder, "field.txt")).reset()


def nanoseconds(states: list[State]) -> list[float]:
    """Time the states in turns, so that a busy spell of the machine slows them alike."""
    rounds = [[steps_per_second(state, 0.1) for state in states] for _ in range(10)]
    return [1e9 / max(rates) for rates in zip(*rounds, strict=True)]


def main() -> None:
    print(f"{'':<20}{'cells':>14}{'ns a step':>16}{'ratio':>8}")
    ratios = []
    for name, movers in MOVERS.items():
        for sizes in SIZES:
            small, large = nanoseconds([start(draw_level(*size, movers)) for size in sizes])
            ratios.append(large / small)
            cells = " to ".join(str(columns * rows) for columns, rows in sizes)
            print(f"{name:<20}{cells:>14}{f'{small:.0f} to {large:.0f}':>16}{ratios[-1]:>7.2f}x")
    print(f"\nhighest ratio: {max(ratios):.2f}x")


if __name__ == "__main__":
    main()

"""How the cost of a step grows with a level's area, and with a pile of sprites on one spot."""

import fml
from fml_engine.contract.state import Game
from harness.results import Row
from measures.rollouts import steps_per_second

FIELD = """\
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

SMALL, LARGE = 400, 4_000
PILES = {
    "runs into a wall": ("Missile orientation=RIGHT speed=0.3", "thing wall > stepBack"),
    "blocks itself": ("Missile orientation=RIGHT speed=0.3", "thing thing > stepBack"),
    "dies on another pile": ("Missile orientation=RIGHT speed=0.3", "thing rock > killSprite"),
    "chases a goal": ("Chaser stype=goal speed=0.3", "thing wall > stepBack"),
}
PILE_RULES = """BasicGame square_size=10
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
PILE_LEVEL = "wwwwwwww\nw{}.{}..gw\nwwwwwwww\nw..A...w\nwwwwwwww"


def area(movers: str, rounds: int = 10) -> list[Row]:
    """Time levels of ten times the area, with their share of walls and coins but the same movers.

    The two levels take turns, so that a busy spell of the machine slows them alike.
    """
    rows = []
    for sizes in SIZES:
        levels = (_draw_level(*size, MOVERS[movers]) for size in sizes)
        states = [fml.parse_game(FIELD, [level]).reset() for level in levels]
        rates = [[steps_per_second(state, 0.1) for state in states] for _ in range(rounds)]
        small, large = (1e9 / max(own) for own in zip(*rates, strict=True))
        case = f"{movers}, from {sizes[0][0] * sizes[0][1]} cells"
        rows.append({"case": case, "small_ns": small, "large_ns": large, "growth": large / small})
    return rows


def piles(name: str) -> Row:
    """Time piles of 400 and of 4,000 in the engine, and in a model of single sprites."""
    game, row = _game_of_piles(*PILES[name]), {}
    true = [game.reset(level=level) for level in (1, 2)]
    model = fml.TreeModel().fit(fml.collect(game, levels=[0], steps=300, policy="random"))
    learned = [model.start(state.observe()) for state in true]
    for world, states in ("engine", true), ("model", learned):
        small, large = (1e6 / steps_per_second(state, 0.1) for state in states)
        row |= {f"{world}_small_us": small, f"{world}_growth": large / small}
    return row


def _draw_level(columns: int, rows: int, movers: dict[tuple[int, int], str]) -> str:
    def scenery(x: int, y: int) -> str:
        if x in (0, columns - 1) or y in (0, rows - 1) or x % 5 == y % 5 == 0:
            return "w"
        return "o" if (x + 2 * y) % 7 == 0 else "."

    return "\n".join(
        "".join(movers.get((x, y)) or scenery(x, y) for x in range(columns)) for y in range(rows)
    )


def _game_of_piles(thing: str, rule: str) -> Game:
    """Return a game whose levels have piles of one, `SMALL` and `LARGE`."""
    mapping, levels = [], []
    for letters, size in {"ab": 1, "cd": SMALL, "ef": LARGE}.items():
        for letter, name in zip(letters, ("thing", "rock"), strict=True):
            mapping.append(f"        {letter} >" + f" {name}" * size)
        levels.append(PILE_LEVEL.format(*letters))
    return fml.parse_game(
        PILE_RULES.format(thing=thing, rule=rule, piles="\n".join(mapping)), levels
    )

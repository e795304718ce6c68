"""Lines in py-vgdl's dialect are told apart from slips, and get GVGAI's spelling."""

import random
import re
import string

import pytest

import fml
from fml_engine.vgdl.checking import find_problems

GAME = """\
BasicGame
  SpriteSet
    coin > Immovable
    avatar > MovingAvatar
  LevelMapping
    c > coin
  InteractionSet
    avatar wall > stepBack
    coin avatar > killSprite scoreChange=1
  TerminationSet
    SpriteCounter stype=coin win=True
"""
LEVEL = "wwwww\nwA cw\nwwwww"
RULE = "avatar wall > stepBack"


@pytest.mark.parametrize(
    ("old", "new", "spelt"),
    [
        ("BasicGame", "BasicGame block_size=10 frame_rate=30", "BasicGame square_size=10"),
        ("coin > Immovable", "coin>Immutable", "coin > Immovable"),
        ("Immovable", "Passive physicstype=GridPhysics", "coin > Passive physicstype=GRID"),
        ("Immovable", "ResourcePack res_type=coin", "coin > ResourcePack resource_name=coin"),
        ("Immovable", "WalkJumper prob=0.2", "coin > WalkerJumper probability=0.2"),
        (
            "MovingAvatar",
            "MarioAvatar gravity=1 strength=9",
            "avatar > PlatformerAvatar physicstype=CONT gravity=1 jump_strength=9",
        ),
        (
            "MovingAvatar",
            "InertialAvatar physicstype=GravityPhysics",
            "avatar > OrientedAvatar physicstype=CONT gravity=0.5",
        ),
        ("c > coin", "c >coin", "c > coin"),
        ("wall > stepBack", "wall> stepBack", RULE),
        ("wall >", "wall ghost >", RULE),
        ("stepBack", "wallStop friction=0.1", "avatar wall > wallStop"),
        ("stepBack", "killIfSlow limitspeed=2", "avatar wall > killIfSlow limspeed=2"),
        ("stepBack", "killIfTooFast speed=2", "avatar wall > killIfFast limspeed=2"),
        (
            "stepBack",
            "changeScore value=-2",
            "avatar wall > increaseSpeedToAll stype=avatar value=0 scoreChange=-2",
        ),
        ("win=True", "win=True bonus=10", "SpriteCounter stype=coin win=True"),
        (
            "SpriteCounter stype=",
            "MultiSpriteCounter stype0=",
            "MultiSpriteCounter stype3=coin win=True",
        ),
    ],
)
def test_the_spelling_that_is_given_is_valid(save_game, old, new, spelt):
    text = GAME.replace(old, new)
    (problem,) = find_problems(save_game(text, LEVEL))
    assert "py-vgdl's dialect" in problem.message
    assert problem.suggestion.endswith(f"`{spelt}`")
    wrong = text.split("\n")[problem.line - 1].strip()
    assert find_problems(save_game(text.replace(wrong, spelt), LEVEL)) == []


@pytest.mark.parametrize(
    ("old", "new", "place", "way_out"),
    [
        ("stepBack", "nothing", "game.txt:8", "delete this line"),
        ("stepBack", "slipForward prob=0.3", "game.txt:8", "no such effect"),
        ("avatar wall", "ghost wall", "game.txt:8", "wants ghost in the SpriteSet"),
        (RULE, f"wall avatar > changeScore value=3\n    {RULE}", "game.txt:8", "9 as `.*Change=3`"),
        ("SpriteCounter", "ResourceCounter", "game.txt:11", "counts only sprites"),
        ("  TerminationSet", "  ConditionSet", "game.txt:10", "no such section"),
    ],
)
def test_loading_names_the_dialect(save_game, old, new, place, way_out):
    with pytest.raises(fml.InputError, match=f"{place}: .*py-vgdl's dialect.*{way_out}"):
        fml.load_game(save_game(GAME.replace(old, new), LEVEL))


def test_the_check_lists_every_line_and_the_slips_among_them(save_game):
    text = GAME.replace("    ", " " * 8).replace("        avatar > M", "\tavatar > M")
    text = text.replace("stepBack", "changeResource resource=fuel").replace("win=", "wn=")
    text = text.replace("killSprite scoreChange=1", "nothing")
    problems = find_problems(save_game(text, "A.c\n" + "...\n" * 10))
    found = [(it.line, "py-vgdl" in it.message, it.severity[0]) for it in problems]
    assert found == [
        (4, True, "e"),
        (8, True, "e"),
        (9, True, "e"),
        (11, False, "w"),
        (1, True, "e"),
    ]
    assert problems[0].suggestion.endswith("with 8 spaces")
    assert "`fuel > Resource limit=N`" in problems[1].suggestion
    assert "`A c`" in problems[-1].suggestion


def test_a_slip_in_a_gvgai_file_is_not_called_a_dialect(save_game):
    rng, words = random.Random(0), list(re.finditer(r"\w\w+", GAME))
    slips = [GAME.replace(" > ", it, 4) for it in (" -> ", " => ", " >> ", " ")]
    slips += [GAME.replace("coin > I", "gold > I"), GAME.replace("    coin a", "\tcoin a")]
    for word in words * 4:
        at = rng.randrange(word.start(), word.end())
        letter = rng.choice(["", rng.choice(string.ascii_letters), GAME[at] * 2])
        slips.append(GAME[:at] + letter + GAME[at + 1 :])
    problems = [it for text in slips for it in find_problems(save_game(text, LEVEL))]
    problems += find_problems(save_game(GAME, LEVEL.replace(" ", ".")))
    assert len(problems) > 100
    assert [it for it in problems if "py-vgdl" in str(it)] == []

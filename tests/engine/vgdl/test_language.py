"""Reading descriptions and levels: what is accepted, warned of, and refused."""

import re

import pytest

import fml
from fml_engine.vgdl.problems import VGDLWarning

GAME = """\
BasicGame
  SpriteSet
    coin > Immovable
    avatar > MovingAvatar
  InteractionSet
    coin avatar > killSprite scoreChange=1
  LevelMapping
    c > coin
  TerminationSet
    SpriteCounter stype=coin win=True
"""
LEVEL = "www\nAcw\n"


def lines(template, count):
    return "".join(template.format(i) for i in range(count))


def test_the_ancestors_class_and_the_descendants_parameters_win(board):
    sprites = "p > Missile orientation=DOWN speed=1;   c > Immovable speed=2"
    with pytest.warns(VGDLWarning, match=r"game.txt:4: c is Missile like its parent"):
        game = board("Ac", sprites)
    assert game.play("NN").at("c") == [(10, 20)]


def test_a_singleton_parent_allows_one_of_its_children(board):
    game = board("Abcb", "p > Immovable singleton=True;   b >;   c >")
    assert (game.at("b"), game.at("c")) == ([(10, 0)], [])


def test_ids_follow_the_rows_and_hidden_sprites_are_flagged(board):
    game = board("wB/Aw", "f > Immovable hidden=True; b > Passive", mapping="B > b f")
    assert game.seen.objects[["id", "hidden"]].tolist() == [(i, i == 2) for i in range(5)]
    assert [game.seen.type_names[t] for t in game.seen.objects["type"]] == [
        "wall",
        "b",
        "f",
        "avatar",
        "wall",
    ]
    assert game.state.observe().objects["id"].tolist() == [0, 1, 3, 4]


def test_the_block_size_fits_the_level_on_the_screen(save_game):
    seen = fml.load_game(save_game(GAME, LEVEL)).reset().observe()
    assert (seen.block_size, seen.width, seen.height) == (266, 798, 532)


@pytest.mark.parametrize("colour", ["TEAL", "grey", "(0,128,128)", "GOLD"])
@pytest.mark.filterwarnings("error")
def test_any_colour_will_do(save_game, colour):
    text = GAME.replace("Immovable", f"Immovable color={colour}")
    state = fml.load_game(save_game(text, LEVEL)).reset()
    state.step("RIGHT")
    assert (state.observe().outcome, state.observe().score) == ("win", 1)


@pytest.mark.parametrize(("start", "ending"), [("\ufeff", "\n"), ("", "\r\n"), ("\ufeff", "\r")])
def test_marks_and_line_endings_change_nothing(save_game, start, ending):
    clean = fml.load_game(save_game(GAME, LEVEL))
    saved = fml.load_game(save_game(*(start + t.replace("\n", ending) for t in (GAME, LEVEL))))
    assert saved.digest == clean.digest


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        (GAME, "# nothing\n", 1, "the file is empty"),
        ("BasicGame", "BasicGam", 1, "starts with BasicGame, not 'BasicGam'"),
        ("BasicGame", "BasicGame no_players=2", 1, "only single-player games"),
        ("BasicGame", "BasicGame square_size=0", 1, "give 1 to 1,000 pixels"),
        ("BasicGame", "BasicGame no_counters=99", 1, "give 0 to 8"),
        ("BasicGame", "BasicGame obs=wal", 1, "did you mean 'wall'"),
        ("  SpriteSet", "  Spriteset", 2, "unknown section 'Spriteset'; did you mean 'SpriteSet'"),
        ("  LevelMapping", "LevelMapping", 7, "outside the game"),
        ("  LevelMapping", "  InteractionSet", 7, "a second InteractionSet"),
        ("    avatar > M", "   avatar > M", 4, "the indentation is 3, but 4 in line 3"),
        ("coin > Immovable", "coin Immovable", 3, "expected NAME > Class"),
        ("coin > Immovable", "coin >", 3, "coin has no class"),
        ("Immovable", "Immovible", 3, "unknown class 'Immovible'; did you mean 'Immovable'"),
        ("Immovable", "Immovable speed=fast", 3, "speed is 'fast'; give a number"),
        ("Immovable", "Immovable speed=0,5", 3, "give a number such as 0.5"),
        ("Immovable", "Immovable speed=1e99", 3, "keep it within"),
        ("Immovable", "Immovable speed = 1", 3, "write key=value, with no spaces"),
        ("Immovable", "Immovable cooldown=2.5", 3, "give a whole number"),
        ("Immovable", "Immovable hidden=1", 3, "give True or False"),
        ("Immovable", "Immovable orientation=up", 3, "did you mean 'UP'"),
        ("Immovable", "Immovable wMult=-1", 3, "no usable size"),
        ("Immovable", "Immovable physicstype=PHYSICS_NONE", 3, "unknown physics"),
        ("Immovable", "Immovable physicstype=CONT mass=0", 3, "mass=0"),
        ("Immovable", "Immovable is_avatar=True", 3, "is_avatar is not supported"),
        ("Immovable", "Chaser", 3, "add stype=NAME"),
        ("Immovable", "PathChaser stype=avatar", 3, "name the obstacles"),
        ("Immovable", "SpawnPoint stype=coin", 3, "makes sprites of its own type"),
        ("coin avatar >", "coin avatar", 6, "expected FIRST SECOND > effect"),
        ("coin avatar >", "coins avatar >", 6, "unknown sprite 'coins'; did you mean 'coin'"),
        ("coin avatar >", "coin avatar TIME >", 6, "a TIME rule takes one sprite"),
        ("killSprite", "killsprite", 6, "unknown effect 'killsprite'; did you mean 'killSprite'"),
        ("killSprite", "", 6, "expected one effect"),
        ("killSprite", "killSprite inBatch=True", 6, "does nothing with inBatch"),
        ("killSprite", "killSprite counter=1", 6, "write counter=1,0"),
        ("killSprite", "killSprite repeat=99999", 6, "give 0 to 4,096"),
        ("killSprite", "addTimer ftype=undoAll repeating=True", 6, "repeat without end"),
        ("killSprite", "addTimer ftype=addTimer", 6, "cannot run addTimer"),
        ("killSprite", "transformToAll stype=coin stypeTo=coin", 6, "are the same"),
        ("avatar > killSprite", "EOS > updateSpawnType stype=coin spawnPoint=coin", 6, "lacks"),
        ("scoreChange=1", "scoreChange=0.5", 6, "give a whole number"),
        ("Change=1\n", "Change=1\n      avatar wall > stepBack\n", 7, "only sprites can be nested"),
        ("c > coin", "c > con", 8, "did you mean 'coin'"),
        ("c > coin", "cc > coin", 8, "one character"),
        ("SpriteCounter", "SpriteCount", 10, "unknown termination"),
        ("stype=coin win", "win", 10, "add stype=NAME"),
    ],
)
def test_a_broken_game_is_refused_with_its_line(save_game, old, new, line, message):
    path = save_game(GAME.replace(old, new), LEVEL)
    with pytest.raises(fml.InputError, match=re.escape(message)) as caught:
        fml.load_game(path)
    assert str(caught.value).startswith(f"{path}:{line}: ")
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("after", "added", "message"),
    [
        ("SpriteSet\n", lines("    t{} > Passive\n", 255), "at most 256"),
        (
            "SpriteSet\n",
            "".join(f"{' ' * (4 + i)}t{i} > Passive\n" for i in range(17)),
            "too deeply",
        ),
        ("SpriteSet\n", lines("    t{} > Resource\n", 25), "at most 24"),
        ("InteractionSet\n", "    coin wall > stepBack\n" * 1025, "at most 1,024"),
        ("InteractionSet\n", "    coin wall > stepBack repeat=4000\n" * 2, "over 4,096 times"),
        ("InteractionSet\n", "    coin EOS > stepBack\n" * 65, "over 4,096 times"),
        ("InteractionSet\n", "    coin wall > pullWithIt\n" * 32, "at most 31"),
        (
            "InteractionSet\n",
            "    coin wall > undoAll notStype=" + "coin," * 16 + "coin\n",
            "at most 16",
        ),
        ("TerminationSet\n", "    Timeout\n" * 65, "at most 64"),
        ("TerminationSet\n", "#" * 200_000, "within 200,000"),
    ],
    ids=range(10),
)
def test_limits_of_a_description(save_game, after, added, message):
    with pytest.raises(fml.InputError, match=message):
        fml.load_game(save_game(GAME.replace(after, after + added), LEVEL))


@pytest.mark.filterwarnings("ignore::fml_engine.vgdl.problems.VGDLWarning")
@pytest.mark.parametrize(
    ("root", "level", "message"),
    [
        ("", "", "1: the first row sets the width"),
        ("", "wcw", "1: the level has no avatar"),
        ("", "A" + "w" * 256, "1: the level is 257 by 1 cells"),
        ("", "A" + "w" * 199 + ("\n" + "w" * 200) * 50, "51: too many sprites"),
        ("", "A" + "?" * 26, "1: with 26 unknown characters"),
        ("", "A\0w\0", "1: this is not UTF-8"),
        ("obs=wall", "A" + " " * 100, "1: the level is 101 by 1 cells"),
        ("obs=wall", "A" + " " * 69 + ("\n" + " " * 70) * 69, "1: too large for path-finding"),
    ],
    ids=range(8),
)
def test_a_broken_level_is_refused(save_game, root, level, message):
    with pytest.raises(fml.InputError, match=f"game_lvl1.txt:{message}"):
        fml.load_game(save_game(GAME.replace("BasicGame", f"BasicGame {root}"), LEVEL, level))


def test_another_encoding_is_refused(save_game):
    path = save_game("", LEVEL)
    path.write_bytes(GAME.replace("coin > Immovable", "coin > Immovable # pièce").encode("cp1252"))
    with pytest.raises(fml.InputError, match=r"game.txt:3: .*save the file as UTF-8"):
        fml.load_game(path)


@pytest.mark.parametrize(
    ("old", "new", "warning"),
    [
        ("Immovable", "Immovable cooldwn=2", "game.txt:3: .*'cooldwn'; did you mean 'cooldown'"),
        ("Immovable", "Immovable speed=1 speed=2", "game.txt:3: speed is given twice"),
        ("Immovable", "Door\n    coin > Immovable", "game.txt:4: coin is also defined in line 3"),
        ("Immovable", "Immovable\n    ghost > Ghost", "game.txt:4: unknown class .*never made"),
        ("c > coin", "c > coin\n    g > ghost", "game.txt:9: unknown sprite 'ghost'"),
        ("c > coin", "c > wall\n    c > coin", "game.txt:9: 'c' is also mapped in line 8"),
        ("Acw", "Ac", "lvl0.txt:2: this row has 2 cells and is padded"),
        ("Acw", "Acwc", "lvl0.txt:2: this row has 4 cells and is cut"),
        ("www\nAcw", "www \nAcw ", "lvl0.txt:1: every row ends in a space"),
        ("Acw", "Ac?", r"lvl0.txt:2: '\?' places nothing"),
        ("Acw", "AcA", "lvl0.txt:2: only the first avatar is kept"),
    ],
)
def test_an_oddity_is_warned_of_and_the_game_plays(save_game, old, new, warning):
    with pytest.warns(VGDLWarning, match=warning):
        game = fml.load_game(save_game(GAME.replace(old, new), LEVEL.replace(old, new)))
    state = game.reset()
    state.step("RIGHT")
    assert state.observe().outcome == "win"


def test_the_largest_game_plays(save_game):
    """With more types and pairs than a mask has bits, only the right rule may run."""
    text = GAME.replace("SpriteSet\n", "SpriteSet\n" + lines("    t{} > Passive\n", 253))
    rules = lines("    avatar t{0} > stepBack scoreChange={0}\n", 253)
    text = text.replace("InteractionSet\n", "InteractionSet\n" + rules)
    text = text.replace("c > coin", "c > coin\n    t > t200")
    level = "\n".join([" " * 256] * 255 + ["tAc".rjust(256)])
    state = fml.load_game(save_game(text, level)).reset()
    state.step("LEFT")
    state.step("RIGHT")
    assert (state.observe().score, state.observe().outcome) == (201, "win")

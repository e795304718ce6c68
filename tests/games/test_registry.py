import shutil

import pytest

import fml
from fml.games import registry as games

RULES = "# Walk about.\n# Not this.\nBasicGame\n  SpriteSet\n    avatar > MovingAvatar\n"


@pytest.fixture
def stroll(tmp_path):
    for name, text in {"": RULES, "_lvl0": "Aw", "_lvl10": "wwA", "_lvl2": "wA"}.items():
        (tmp_path / f"stroll{name}.txt").write_text(text)
    return tmp_path / "stroll.txt"


def test_loads_a_path_with_the_levels_beside_it(stroll):
    stroll.with_name("stroll2_lvl1.txt").write_text("A")
    game = fml.load_game(str(stroll))
    assert (game.name, game.description, game.levels) == ("stroll", "Walk about.", (0, 2, 10))
    assert len(game.reset(level=10).observe().objects) == 3


def test_a_comment_further_down_is_no_description(stroll):
    stroll.write_text("BasicGame\n  # Sprites.\n  SpriteSet\n")
    assert fml.load_game(stroll).description == ""


@pytest.mark.parametrize(
    ("name", "text"), [("stroll", RULES + "    x > Door\n"), ("stroll_lvl2", "Aw")]
)
def test_the_digest_covers_rules_and_levels(stroll, name, text):
    before = fml.load_game(stroll).digest
    assert fml.load_game(stroll).digest == before
    stroll.with_stem(name).write_text(text)
    assert fml.load_game(stroll).digest != before


def test_loads_a_bundled_game_by_name(stroll, monkeypatch):
    monkeypatch.setattr(games, "_BUNDLED", stroll.parent)
    assert games.named_games()["stroll"].source == "bundled"
    assert fml.load_game("stroll").levels == (0, 2, 10)
    with pytest.raises(fml.InputError, match=r"unknown game 'strol'; did you mean 'stroll'\?"):
        fml.load_game("strol")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("strol.txt", "no such file; did you mean 'stroll.txt'"),
        ("stroll", "no such file; did you mean 'stroll.txt'"),
        ("nowhere/stroll.txt", "no such file; give a game's file"),
        ("stroll_lvl0.txt", "is a level; give its game, .*stroll.txt"),
        ("", "a folder, not a game file"),
    ],
)
def test_a_wrong_path_gets_a_way_out(stroll, name, message):
    with pytest.raises(fml.InputError, match=message):
        fml.load_game(stroll.parent / name)


def test_a_game_needs_levels(stroll):
    with pytest.raises(fml.InputError, match=r"no levels; put alone_lvl0\.txt beside it"):
        fml.load_game(stroll.rename(stroll.with_stem("alone")))


def test_two_files_for_one_level(stroll):
    stroll.with_stem("stroll_lvl02").write_text("A")
    with pytest.raises(fml.InputError, match=r"the same level as stroll_lvl02\.txt"):
        fml.load_game(stroll)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"level": 1}, "stroll has no level 1; choose from 0, 2, 10"),
        ({"level": "0"}, "level is '0'"),
        ({"seed": 0.5}, "seed is 0.5"),
    ],
)
def test_a_bad_reset_is_refused(stroll, options, message):
    with pytest.raises(fml.InputError, match=message):
        fml.load_game(stroll).reset(**options)


def test_resets_are_independent(stroll):
    game = fml.load_game(stroll)
    game.reset().step("DOWN")
    assert game.reset().observe().objects["y"].tolist() == [0, 0]


@pytest.mark.filterwarnings("error")
def test_only_an_edited_gvgai_game_warns_of_its_oddities(shared, tmp_path):
    for path in shared.glob("vgdl/games/frogs*.txt"):
        shutil.copy(path, tmp_path)
    fml.load_game(rules := tmp_path / "frogs.txt")
    rules.write_text(rules.read_text() + "\n# mine")
    with pytest.warns(UserWarning, match="frogs.txt:10"):
        fml.load_game(rules)

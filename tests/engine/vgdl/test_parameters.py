"""The parameters of a GameSpace, and setting them where the game is named."""

import json
import re
import shutil

import pytest

import fml

GAME = """\
GameSpace
  SpriteSet
    coin > Immovable hidden=SECRET shrinkfactor=SIZE
    avatar > MovingAvatar
  LevelMapping
    c > coin
  InteractionSet
    coin avatar > killSprite scoreChange=PAY
  TerminationSet
    SpriteCounter stype=coin win=WINS
    Timeout limit=20
  ParameterSet
    PAY > values=2:2:8 string=Pay  # for a coin
    SIZE > values=0.1:0.1:1 value=0.5
    WINS > values=True:False
    SECRET > value=False
"""
LEVEL = "Ac"


def ending(source):
    state = fml.load_game(source).reset()
    state.step("RIGHT")
    return state.observe().score, state.observe().outcome


def test_a_setting_goes_before_the_value_and_that_before_the_range(save_game):
    path, fixed = save_game(GAME, LEVEL), save_game(GAME.replace("string=Pay", "value=6"), LEVEL)
    assert (ending(path), ending(fixed)) == ((2, "win"), (6, "win"))
    assert ending(f"{path},PAY=8,WINS=False,SIZE=0.25") == (8, "loss")
    assert ending(f"{fixed},PAY=3,SECRET=True") == (3, "win")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("PAI=2", "has no parameter 'PAI'; did you mean 'PAY'"),
        ("PAY=9", "game.txt:13: PAY is set to '9'; give a whole number from 2 to 8"),
        ("PAY=2.5", "give a whole number from 2 to 8"),
        ("PAY=", "give a whole number from 2 to 8"),
        ("SIZE=0", "give a number from 0.1 to 1"),
        ("WINS=1", "give True or False"),
        ("SECRET=a#b", "give one word or number"),
    ],
)
def test_a_bad_setting_is_refused(save_game, settings, message):
    with pytest.raises(fml.InputError, match=re.escape(message)):
        fml.load_game(f"{save_game(GAME, LEVEL)},{settings}")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2:2:8", "2:8", ":13: '2:8' is no range"),
        ("2:2:8", "8:2:2", ":13: '8:2:2' is no range"),
        ("values=2:2:8", "", ":13: cannot read this parameter"),
        ("GameSpace", "BasicGame", ":12: BasicGame takes no ParameterSet"),
    ],
)
def test_a_bad_parameter_is_refused(save_game, old, new, message):
    with pytest.raises(fml.InputError, match=message):
        fml.load_game(save_game(GAME.replace(old, new), LEVEL))


@pytest.mark.parametrize("name", ["crates", "lanterns", "duel"])
def test_other_games_have_no_parameters(name):
    with pytest.raises(fml.InputError, match="has no parameter"):
        fml.load_game(f"{name},PAY=2")


def test_the_check_takes_settings(save_game, command):
    path = save_game(GAME, LEVEL)
    assert command("check", f"{path},PAY=4").code == 0
    assert json.loads(command("check", f"{path},PAY=1", "--json").out)["errors"] == 1


def test_each_setting_is_a_game_that_replays_without_its_files(save_game, tmp_path):
    path = save_game(GAME, LEVEL)
    games = [f"{path},PAY=4", f"{path},PAY=8", str(path)]
    found = fml.compare(games, ["random"], episodes=3, workers=1, out=tmp_path / "results.sqlite")
    shutil.rmtree(path.parent)
    best = found.episodes.sort_values("score").groupby("game").last()
    assert best.score.to_dict() == {"game": 2, "game,PAY=4": 4, "game,PAY=8": 8}
    assert [found.replay(it)[-1].score for it in best.id] == [2, 4, 8]

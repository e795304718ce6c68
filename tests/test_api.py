"""What fml offers, and mistakes that are easy to make in Python."""

import pytest

import fml
from support.interface import offered
from support.json_keys import offered_keys
from support.paths import FIXTURES

MISTAKES = {
    "game is 'keyhunt'": lambda game, model: fml.collect("keyhunt"),
    "game is 'crates'": lambda game, model: fml.play("crates", "random"),
    "model is 'm.fml'": lambda game, model: fml.play(game, fml.MCTS(), model="m.fml"),
    "planner is None": lambda game, model: fml.play(game, None),
    "planner is <class": lambda game, model: fml.play(game, fml.MCTS),
    "source is 'logs'": lambda game, model: fml.evaluate(model, "logs"),
    "model is VGDLGame": lambda game, model: fml.evaluate(game, model),
    "levels is int": lambda game, model: fml.evaluate(model, model.data_, levels=3),
    "share is '0.8'": lambda game, model: model.data_.split("0.8"),
    "path is Dataset": lambda game, model: fml.load_dataset(model.data_),
    "path is None": lambda game, model: fml.load_model(None),
    "data is 'logs'": lambda game, model: fml.TreeModel().fit("logs"),
    "state is Observation": lambda game, model: fml.MCTS().act(game.reset().observe()),
}


def test_the_interface_is_the_pinned_one():
    assert offered() == (FIXTURES / "interface.txt").read_text().splitlines()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_json_keys_are_the_pinned_ones():
    assert offered_keys() == (FIXTURES / "json-keys.txt").read_text().splitlines()


@pytest.mark.parametrize("message", MISTAKES)
def test_a_wrong_kind_of_argument_is_named(fitted, message):
    with pytest.raises(fml.InputError, match=message):
        MISTAKES[message](*fitted("crates"))


def test_a_tilde_is_the_home_folder(fitted, tmp_path, monkeypatch):
    game, model = fitted("crates")
    monkeypatch.setenv("HOME", str(tmp_path))
    model.save("~/m.fml")
    fml.collect(game, steps=9, out="~/first").save("~/second")
    assert len(fml.load_model("~/m.fml").data_) > len(fml.load_dataset("~/second")) == 9
    assert {"m.fml", "first", "second"} <= {path.name for path in tmp_path.iterdir()}


def test_scoring_on_training_levels_gives_a_warning(fitted):
    game, model = fitted("crates")
    with pytest.warns(UserWarning, match="fitted on levels that it is tested on"):
        fml.evaluate(model, game, levels=[2, 3], steps=20)

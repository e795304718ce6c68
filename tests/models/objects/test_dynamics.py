"""The states that object models offer."""

import pytest

import fml
from fml.models.following import following
from fml.models.objects.compiled.codes import MAX_SPRITES
from support.episodes import everything, places, write_traces


def test_a_state_shows_what_it_was_started_on_and_what_it_followed(fitted):
    game, model = fitted("gallery")
    for episode in fml.collect(game, levels=[4], steps=200).episodes:
        for model_state, before, after in following(model, episode):
            model_state.predict(after.last_action)
            assert everything(model_state.observe()) == everything(before)
            assert everything(model.start(before).observe()) == everything(before)


def test_follow_corrects_a_state_that_was_stepped_or_is_on_another_level(fitted):
    game, model = fitted("gallery")
    state, model_state = game.reset(3), model.start(game.reset(4).observe())
    twin, before = model_state.copy(), everything(model_state.observe())
    for _ in range(9):
        model_state.step("USE")
    state.step("USE")
    model_state.follow("USE", state.observe())
    assert everything(model_state.observe()) == everything(state.observe())
    assert everything(twin.observe()) == before


def test_a_step_reports_the_cases_behind_it(fitted):
    game, model = fitted("crates")
    state = game.reset(3)
    model_state = model.start(state.observe())
    for each in (state, model_state):
        each.step("LEFT")
    assert 0 < model_state.header.evidence <= len(model.data_) < state.header.evidence


def test_endless_births_stop_at_the_capacity(write_game):
    game = write_game(
        "seed > Immovable; pod > SpawnPoint stype=seed",
        "avatar wall > stepBack",
        "p > pod",
        ["wA" + "p" * 30 + "w"],
        "Timeout limit=5000 win=False",
    )
    model_state = fml.TreeModel().fit(fml.collect(game, steps=20)).start(game.reset().observe())
    full = model_state.predict(*["NIL"] * 450)
    assert MAX_SPRITES - 40 < len(places(full, "seed")) < MAX_SPRITES


def test_the_same_data_gives_the_same_model(fitted, tmp_path):
    _, model = fitted("gallery")
    model.save(tmp_path / "first.fml")
    fml.TreeModel().fit(model.data_).save(tmp_path / "second.fml")
    assert (tmp_path / "first.fml").read_bytes() == (tmp_path / "second.fml").read_bytes()


def test_a_model_of_imported_traces_alone_wins_in_our_engine(fitted, tmp_path):
    game, model = fitted("keyhunt")
    imported = fml.TreeModel().fit(fml.load_dataset(write_traces(model.data_, tmp_path / "traces")))
    assert fml.play(game, fml.MCTS(), model=imported, level=3).won


def test_a_model_of_java_traces_alone_wins_in_our_engine(shared):
    data = fml.load_dataset(shared / "vgdl/traces/aliens").select(levels=[0, 1, 2])
    game = fml.load_game(shared / "vgdl/games/aliens.txt")
    assert fml.play(game, fml.MCTS(), model=fml.TreeModel().fit(data), level=3).won


@pytest.mark.parametrize("steps", [1, 2, 7, 30])
@pytest.mark.parametrize("name", ["gallery", "keyhunt"])
def test_very_little_data_still_gives_a_model(name, steps):
    game = fml.load_game(name)
    model = fml.TreeModel().fit(fml.collect(game, levels=[0], steps=steps))
    assert model.start(game.reset().observe()).predict("LEFT", "USE", "RIGHT").tick == 3


def test_misuse_is_named(fitted):
    game, model = fitted("crates")
    with pytest.raises(fml.InputError, match="not fitted"):
        fml.TreeModel().start(game.reset().observe())
    with pytest.raises(fml.InputError, match="no transitions"):
        fml.TreeModel().fit(fml.Dataset())
    with pytest.raises(fml.InputError, match="pass what state"):
        model.start(game.reset())

"""Rollouts stay sane, and say how much evidence they have."""

import math
import random

import pytest

import fml
from support.episodes import places
from support.vgdl import WALLS

WIN = "SpriteCounter stype=exit win=True; Timeout limit=40 win=False"


def avatars(seen):
    return sum(seen.categories[kind] == "avatar" for kind in seen.objects["type"])


@pytest.mark.parametrize("name", ["keyhunt", "gallery", "crates"])
def test_a_sampled_rollout_has_one_avatar_until_it_ends(name, fitted):
    game, model = fitted(name)
    rng = random.Random(0)
    for seed in range(20):
        model_state = model.start(game.reset(3 + seed % 2).observe(), seed=seed)
        for _ in range(60):
            model_state.step(rng.choice(["NIL", "LEFT", "RIGHT", "UP", "DOWN", "USE"]))
            seen = model_state.observe()
            assert avatars(seen) == 1 or (avatars(seen) == 0 and seen.done)


def test_deaths_that_nothing_explains_do_not_strike_a_rollout(write_game):
    level = "wwwwwwwww/wA      w/w       w/w      mw/wwwwwwwww"
    rules = f"{WALLS}; avatar mine > killSprite"
    endings = "SpriteCounter stype=avatar win=False; Timeout limit=30 win=False"
    game = write_game("mine > Immovable hidden=True", rules, "m > mine", [level], endings)
    data = fml.collect(game, steps=3000, policy="random")
    assert sum(len(episode) < 30 for episode in data.episodes) >= 3
    model_state = fml.TreeModel().fit(data).start(game.reset().observe())
    for seed in range(200):
        sample = model_state.copy(seed=seed)
        for action in ["RIGHT", "LEFT"] * 10:
            sample.step(action)
        assert places(sample.observe(), "avatar") == [(10, 10)]


def test_a_win_that_passed_an_unseen_contact_has_no_evidence(write_game):
    levels = ["wwwwww/wA  xw/wwwwww", "wwwwww/w A xw/wwwwww", "wwwwww/w a xw/wwwwww"]
    rules = f"{WALLS}; exit avatar > killSprite"
    game = write_game(
        "exit > Door; mud > Immovable", rules, "x > exit; a > mud avatar", levels, WIN
    )
    model = fml.TreeModel().fit(fml.collect(game, levels=[0], steps=600))
    with pytest.warns(UserWarning, match="mud"):
        model_states = [model.start(game.reset(level).observe()) for level in (1, 2)]
    for model_state, supported in zip(model_states, (True, False), strict=True):
        assert model_state.evidence == math.inf
        for action in ("NIL", "RIGHT", "RIGHT"):
            model_state.step(action)
        assert model_state.observe().outcome == "win"
        assert (0 < model_state.evidence < 600) if supported else model_state.evidence == 0


def test_a_win_without_evidence_is_still_tried_when_there_is_no_other(write_game):
    game = write_game(
        "mat > Immovable; hole > Immovable; box > Passive",
        f"{WALLS}; box avatar > bounceForward; box wall > undoAll; box hole > killSprite",
        "m > mat; o > hole; b > box",
        ["wwwwwww/wA b ow/wm    w/wwwwwww", "/".join(["w" * 30, f"wAbm{' ' * 24}ow", "w" * 30])],
        "SpriteCounter stype=box win=True; Timeout limit=200 win=False",
    )
    model = fml.TreeModel().fit(fml.collect(game, levels=[0], steps=800))
    model_state = model.start(game.reset(1).observe())
    model_state.step("RIGHT")
    assert model_state.evidence == 0
    assert fml.play(game, fml.MCTS(), model=model, level=1).won


@pytest.mark.slow
def test_the_published_inputs_learn_walls_but_not_a_blocked_push(fitted, tmp_path):
    game, staged = fitted("crates")
    fml.TreeModel(sensors="published").fit(staged.data_).save(tmp_path / "published.fml")
    published = fml.load_model(tmp_path / "published.fml")
    assert published.settings["sensors"] == "published"
    ours, theirs = (fml.evaluate(it, game, steps=1500).exact for it in (staged, published))
    assert ours.model.value > theirs.model.value
    with pytest.warns(UserWarning, match="flatter"):  # its rules name places, so they do not carry
        at_home = fml.evaluate(published, game, levels=[0, 1, 2], steps=1500).exact
    assert 1 > at_home.model.value > at_home.nothing_changes.value + 0.2


def test_unknown_sensors_are_refused():
    with pytest.raises(fml.InputError, match="did you mean 'published'"):
        fml.TreeModel(sensors="publish")

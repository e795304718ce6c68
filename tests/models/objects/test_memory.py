"""With `sensors="history"`, a model of objects reads earlier actions where they tell."""

import pytest
from msgspec.structs import replace

import fml
from fml.models.objects.validation import first_problem
from support.models import MODEL_CLASSES


@pytest.fixture
def game(write_game):
    """An unseen shot rings a bell three ticks after it was fired."""
    return write_game(
        "avatar > FlakAvatar stype=shot; bell > Immovable;"
        "shot > Missile orientation=UP speed=1 hidden=True",
        "avatar wall > stepBack; shot bell > killSprite scoreChange=1",
        "A > avatar; b > bell",
        ["wbbbbbw/w     w/w     w/w  A  w/wwwwwww"],
    )


def played(game, steps=1_000, seed=0):
    return fml.collect(game, steps=steps, seed=seed, policy="random")


@pytest.fixture
def model(game):
    return fml.TreeModel(sensors="history").fit(played(game))


@pytest.mark.parametrize("learner", MODEL_CLASSES)
def test_a_late_effect_is_learned_and_said(game, learner):
    data, test = played(game), played(game, 200, seed=1)
    assert fml.evaluate(learner().fit(data), test).exact.model.value < 0.9
    model = learner(sensors="history").fit(data)
    assert fml.evaluate(model, test).exact_at_10.model.value == 1
    (line,) = (it for it in model.explain().splitlines() if " ago" in it)
    assert line.startswith("score: +1 when the action was USE 3 ticks ago (")


def test_steps_and_following_keep_the_memory_out_of_sight(game, model, tmp_path):
    model.save(tmp_path / "model.fml")
    real = game.reset(level=0, seed=0)
    stepped, following = (
        fml.load_model(tmp_path / "model.fml").start(real.observe()) for _ in range(2)
    )
    for action in ["USE", "NIL", "USE", "USE", "LEFT", "NIL", "NIL", "NIL"]:
        predicted = following.predict(action)
        real.step(action)
        stepped.step(action)
        following.follow(action, real.observe())
        assert predicted.score == stepped.observe().score == real.observe().score
        assert predicted.resources == following.observe().resources == {}
        assert not following.surprised
    assert real.observe().score == 3


def test_a_start_in_mid_episode_knows_the_last_action(game, model):
    real = game.reset(level=0, seed=0)
    real.step("USE")
    state = model.start(real.observe())
    assert [state.predict(*["NIL"] * ticks).score for ticks in (2, 3, 6)] == [0, 1, 1]


def test_a_planner_fires_for_points_that_come_later(game, model):
    assert fml.play(game, fml.RHEA(calls=300, seed=0), model=model, level=0, seed=1).score > 45


def test_a_repair_keeps_the_memory(game):
    data, repairer = played(game), fml.TreeModel(sensors="history").repairer("objects")
    repairer.fit(data)
    dynamics = repairer.repair(data + played(game, 200, seed=1))
    assert not repairer.outgrown
    assert "USE 3 ticks ago" in dynamics.explain()


def test_chance_is_not_taken_for_history():
    data = fml.collect(fml.load_game("gallery"), levels=[0], steps=1_000, policy="random")
    assert fml.TreeModel(sensors="history").fit(data).dynamics_.schema.history == []


def test_a_history_that_does_not_match_the_resources_is_refused(model):
    schema, trees = model.dynamics_.schema, model.dynamics_.trees
    assert first_problem(schema, trees) is None
    for history in (schema.history[:-1], schema.history[::-1], schema.history * 2):
        assert "history" in first_problem(replace(schema, history=history), trees)

"""Repairs, against fits from scratch."""

import copy

import pytest

import fml
from fml.collecting.collect import collect_test_episodes, replay
from fml.models.objects import repair
from fml_datasets.kinds import first_steps
from support.episodes import places
from support.models import MODEL_CLASSES

pytestmark = pytest.mark.filterwarnings("ignore:.*never seen", "ignore:the model was fitted on")


def model_of(learner, dynamics):
    model = copy.copy(learner)
    model.dynamics_ = dynamics
    return model


def repaired(learner, data, sizes):
    """Fit only where no repair will do. Return the model, and how many repairs came after that."""
    repairer, since = learner.repairer(data.kind), 0
    dynamics = repairer.fit(fml.Dataset(first_steps(data.episodes, sizes[0])))
    for size in sizes[1:]:
        so_far = fml.Dataset(first_steps(data.episodes, size))
        dynamics, since = repairer.repair(so_far), since + 1
        if repairer.outgrown:
            dynamics, since = repairer.fit(so_far), 0
    return model_of(learner, dynamics), since


@pytest.mark.parametrize(
    ("name", "learner"),
    [
        ("keyhunt", fml.TreeModel),
        ("golems", fml.TreeModel),
        *(pytest.param("crates", it, marks=pytest.mark.slow) for it in MODEL_CLASSES),
        *(
            pytest.param(it, fml.TreeModel, marks=pytest.mark.slow)
            for it in ("gallery", "orchard", "roadworks", "smithy", "thaw")
        ),
    ],
)
def test_after_many_repairs_a_model_is_as_good_as_a_fresh_fit(name, learner):
    game = fml.load_game(name)
    data = fml.collect(game, steps=1_500, policy="random", seed=1)
    model, repairs = repaired(learner(), data, range(30, 1_501, 30))
    test = collect_test_episodes(game, [0, 1, 2], 300, 5)
    ours, fresh = (fml.evaluate(it, test) for it in (model, learner().fit(data)))
    assert repairs >= 3
    assert len(model.data_) == 1_500
    assert ours.exact.model.value >= fresh.exact.model.value - 0.02
    assert ours.change_f1.model.value >= fresh.change_f1.model.value - 0.02


@pytest.fixture
def hedges(write_game):
    """The first level shows no way through a hedge, and the second one through a gap."""
    game = write_game(
        "gap > Immovable; coin > Immovable; cart > Missile orientation=RIGHT cooldown=2",
        "avatar wall EOS > stepBack; coin avatar > killSprite scoreChange=1",
        "g > gap; o > coin; c > cart",
        [f"wA o o w g/{'w' * 10}/c{' ' * 9}", f"wA g o w g/{'w' * 10}/c{' ' * 9}"],
    )
    plays = (0, ["LEFT", *["RIGHT"] * 7, "UP", "LEFT"]), (1, ["RIGHT"] * 4)
    return [replay(game, level, 0, actions, "test") for level, actions in plays]


def moves_right(model, episode):
    """Tell whether the model lets the avatar make its second step."""
    first, _, third, *_ = episode.observations()
    return places(model.start(first).predict("RIGHT", "RIGHT"), "avatar") == places(third, "avatar")


def test_only_the_new_ticks_are_replayed_and_only_the_wrong_tree_is_learned(hedges, monkeypatch):
    learner, learned, replayed = fml.TreeModel(), [], []
    repairer = learner.repairer("objects")
    before = model_of(learner, repairer.fit(fml.Dataset(hedges[:1])))
    rules = before.explain()
    assert not moves_right(before, hedges[1])
    learn, record = repair.learn, repair.record
    monkeypatch.setattr(repair, "learn", lambda *it: learned.append(it[1].stage.name) or learn(*it))
    monkeypatch.setattr(
        repair,
        "record",
        lambda *it, **more: replayed.append(len(it[0].ticks)) or record(*it, **more),
    )
    after = model_of(learner, repairer.repair(fml.Dataset(hedges)))
    assert (learned, replayed, repairer.outgrown) == (["COLLISION"], [5], False)
    assert after.explain() == learner.fit(fml.Dataset(hedges)).explain()
    assert moves_right(after, hedges[1])
    assert before.explain() == rules


def test_a_fit_of_the_repairer_is_an_ordinary_one(fitted, tmp_path):
    _, model = fitted("golems")
    model.save(tmp_path / "a.fml")
    model_of(model, model.repairer("objects").fit(model.data_)).save(tmp_path / "b.fml")
    assert (tmp_path / "a.fml").read_bytes() == (tmp_path / "b.fml").read_bytes()


def test_a_new_kind_of_event_is_beyond_repair(hedges):
    repairer = fml.TreeModel().repairer("objects")
    repairer.fit(fml.Dataset(first_steps(hedges, 2)))
    assert repairer.repair(fml.Dataset(hedges)) is None
    assert repairer.outgrown


def test_a_model_of_values_keeps_the_trees_that_are_right(corridor, monkeypatch):
    learner, learned = fml.TreeModel(), []
    data, learn = fml.collect(corridor, steps=900, policy="random"), learner.learn
    monkeypatch.setattr(learner, "learn", lambda table: learned.append(table) or learn(table))
    repairer = learner.repairer("arrays")
    repairer.fit(fml.Dataset(first_steps(data.episodes, 800)))
    assert learned
    learned.clear()
    model = model_of(learner, repairer.repair(data))
    assert not learned
    assert model.explain() == fml.TreeModel().fit(data).explain()

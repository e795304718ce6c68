"""The network of a whole model: its edges, and its answers against the data and the model."""

import math
from itertools import pairwise

import numpy as np
import pytest
from pgmpy.inference import VariableElimination
from pgmpy.readwrite import BIFReader

import fml
from fml.models.core.dependency_model.nodes import nodes_of
from fml.models.core.dependency_model.variables import FIRST_SLICE, Comparison, Variable
from fml.models.core.networks import whole_network
from fml.models.core.table import Condition, Feature, Leaf, Split
from support.episodes import places

BEYOND, AHEAD = "what_lies_beyond_the_crate", "what_is_ahead_of_the_avatar"
TWO_AHEAD = "what_is_two_steps_ahead_of_the_avatar"


def ask(network, node, **evidence):
    answer = VariableElimination(network).query([node], evidence, show_progress=False)
    return dict(zip(answer.state_names[node], answer.values, strict=True))


def steps_of(data):
    return [pair for episode in data.episodes for pair in pairwise(episode.observations())]


@pytest.fixture(scope="module")
def crates():
    model = fml.BayesNetModel().fit(fml.collect(fml.load_game("crates"), steps=3_000))
    return model, model.network()


def test_the_move_of_a_crate_depends_on_what_lies_beyond_it(crates):
    _, network = crates
    assert network.check_model()
    assert not network.graph["left_out"]
    assert {(BEYOND, "crate_move"), (TWO_AHEAD, BEYOND)} <= set(network.edges)
    assert network.nodes[TWO_AHEAD]["stage"] == FIRST_SLICE
    for beyond, moves in (("floor", 1), ("bramble_and_floor", 1), ("wall", 0)):
        assert ask(network, "crate_move", **{BEYOND: beyond})["moves"] == pytest.approx(moves)
        before = {"action": "UP", AHEAD: "crate_and_floor", TWO_AHEAD: beyond}
        assert ask(network, "crate_move", **before)["moves"] == pytest.approx(moves)


def test_the_stages_lead_on_to_the_score_and_the_ending(crates):
    _, network = crates
    assert {"avatar_move", "crate_push", "bramble_fate"} <= network.get_ancestors(["outcome"])
    assert ask(network, "score", bramble_fate="vanishes")["1"] == pytest.approx(1)
    assert ask(network, BEYOND, outcome="is_won")["bramble_and_floor"] == pytest.approx(1)
    assert ask(network, "avatar_move", action="NIL")["stays"] == pytest.approx(1)


def test_what_is_removed_has_made_its_last_move(write_game):
    game = write_game(
        "avatar > MovingAvatar; box > Passive; pit > Immovable",
        "avatar wall > stepBack; box avatar > bounceForward; box wall box > undoAll;"
        "box pit > killSprite; avatar pit > killSprite",
        "A > avatar; b > box; p > pit",
        ["wwwwwwww/w      w/w bAbp w/w  b   w/w      w/wwwwwwww"],
        "SpriteCounter stype=avatar win=False; Timeout limit=20 win=True",
    )
    network = fml.BayesNetModel().fit(fml.collect(game, steps=3_000, policy="random")).network()
    for beyond, moves in (("pit", 1), ("wall", 0)):
        found = ask(network, "box_move", what_lies_beyond_the_box=beyond)
        assert found["moves"] == pytest.approx(moves)
    assert ask(network, "avatar_move", outcome="is_lost")["stays"] < 0.05


def test_answers_are_the_frequencies_of_training(crates):
    model, network = crates
    steps = steps_of(model.data_)
    for node, state, happened in (
        ("crate_move", "moves", lambda a, b: places(a, "crate") != places(b, "crate")),
        ("score", "1", lambda a, b: b.score > a.score),
        ("outcome", "is_won", lambda a, b: b.outcome == "win"),
        ("action", "LEFT", lambda a, b: b.last_action == "LEFT"),
    ):
        share = np.mean([happened(*it) for it in steps])
        assert ask(network, node)[state] == pytest.approx(share, rel=0.1)


def test_the_whole_network_is_exported_from_a_model_file(crates, command, tmp_path):
    model, network = crates
    model.save(tmp_path / "m.fml")
    assert not command("explain", "m.fml", "--export", "all.bif").code
    again = BIFReader(tmp_path / "all.bif").get_model()
    assert set(again.edges) == set(network.edges)
    assert ask(again, "outcome") == pytest.approx(ask(network, "outcome"))
    assert not command("explain", "m.fml", "--export", "one.bif", "--type", "avatar").code
    assert "the_action_is_a_direction" in (tmp_path / "one.bif").read_text()


def test_values_depend_on_what_their_trends_read():
    data = fml.collect(fml.load_game("gym:CartPole-v1"), steps=2_000, policy="random")
    network = fml.BayesNetModel().fit(data).network()
    assert {("s1", "change_of_s0"), ("action", "change_of_s1")} <= set(network.edges)
    assert "change_of_s2" in network.get_ancestors(["episode"])
    assert network.is_dconnected("s1", "s3")  # the cart and the pole go opposite ways
    ended = sum(it.terminated for it in data.episodes) / len(data)
    assert ask(network, "episode")["ends"] == pytest.approx(ended, rel=0.15)


def test_cells_are_represented_by_one_that_changes(crates):
    data = crates[0].data_
    network = fml.BayesNetModel(sensors="local").fit(data).network()
    scored = np.mean([b.score > a.score for a, b in steps_of(data)])
    assert "change_of_bramble_floor" in network.get_ancestors(["reward"])
    assert ask(network, "reward")["is_1"] == pytest.approx(scored, abs=0.02)
    assert ask(network, "change_of_avatar_floor", action="NIL")["stays"] > 0.9


def test_the_goals_of_a_gdl_game_come_with_its_end():
    data = fml.collect(fml.load_game("lanterns"), steps=450, policy="random")
    network = fml.BayesNetModel().fit(data).network()
    assert ask(network, "game")["ends"] == pytest.approx(1 / 9, abs=0.01)
    assert ask(network, "goal_of_keeper", game="goes_on")["is_unknown"] == pytest.approx(1)
    pressed = {"move_of_keeper": "switch_1_1", "lit_1_1": "true"}
    assert ask(network, "change_of_lit_1_1", **pressed)["becomes_false"] == pytest.approx(1)


@pytest.mark.parametrize(
    "name", ["objects-2-bayes", "grid-2", "values-2", "tracks-1", "screens-1", "fluents-1"]
)
def test_every_kind_of_stored_model_has_a_network(name, request):
    stored = fml.load_model(request.config.rootpath / f"tests/fixtures/{name}.fml")
    model = fml.BayesNetModel()
    model.dynamics_ = stored.dynamics_
    network = model.network()
    assert network.check_model()
    assert network.edges
    assert sum(ask(network, list(network)[-1]).values()) == pytest.approx(1)


def sensor(name, values):
    return Variable(name, FIRST_SLICE, values, np.ones(len(values), bool), str)


def all_of(name, sensors):
    """A target that happens if all the sensors are 1."""
    count, labels = len(sensors), np.all([it.values for it in sensors], axis=0).astype(int)
    tree = [Split(Feature(at), 0.5, count + 1, at + 1) for at in range(count)]
    tree += [Leaf([1], [1.0], 1), Leaf([0], [1.0], 1)]
    target = Variable(name, "change", labels, sensors[0].is_read, str, True, tree=tree)
    for at, it in enumerate(sensors):
        target.reads[Condition(Feature(at))] = Comparison(it, lambda x: x > 0, ("no", "yes"))
    return target


def test_sensors_that_depend_only_as_a_triple_are_not_taken_as_independent():
    a, b, noise = np.random.default_rng(0).integers(2, size=(3, 4_000))
    sensors = [sensor("a", a), sensor("b", b), sensor("c", a ^ b)]
    network = whole_network(nodes_of([*sensors, sensor("noise", noise), all_of("all", sensors)]))
    assert ask(network, "all")["1"] == 0  # and not an eighth
    assert not network.degree["noise"]


@pytest.mark.parametrize("seed", range(3))
def test_a_dense_model_keeps_its_tables_small_and_says_what_it_left_out(seed):
    random = np.random.default_rng(seed)
    sensors = [sensor(f"s{it}", (random.random(500) < 0.95).astype(int)) for it in range(40)]
    targets = [all_of(f"t{it}", list(random.choice(sensors, 18, False))) for it in range(6)]
    network = whole_network(nodes_of(sensors + targets))
    assert all(math.prod(it.cardinality) <= 2**16 for it in network.cpds)
    left_out = network.graph["left_out"]
    assert sum(network.in_degree[it.name] for it in targets) + len(left_out) == 6 * 18
    assert left_out
    assert not set(left_out) & set(network.edges)
    others = {it.name: "1" for it in targets[1:]}
    assert ask(network, "t0", **others)["1"] > ask(network, "t0")["1"]

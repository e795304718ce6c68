"""The compiled step evaluates a tree as the learners do on the rows of its table."""

import random
from collections import Counter, defaultdict

import numpy as np
import pytest
from msgspec.structs import replace

import fml
from fml.models.core.table import Leaf, Split, leaves_of, route
from fml.models.following import following, samples
from fml.models.objects import grammar
from fml.models.objects.compiled.codes import Change, Frame, Stage
from fml.models.objects.context import record_of
from fml.models.objects.replay import record
from fml.models.objects.schema import NOTHING, Effect
from fml.models.objects.state import ObjectDynamics
from fml.models.objects.tables import build_table
from fml.models.objects.transitions import Transitions
from fml.models.objects.world import world_of
from support.episodes import places
from support.vgdl import WALLS, walled

STEPS = 400


@pytest.fixture
def moths(write_game):
    """A game of two random walkers, its model, and the number of the target of their moves.

    Nothing stops them, so every attempt shows.
    """
    game = write_game(
        "moth > RandomNPC",
        f"{WALLS}; moth EOS > wrapAround",
        "m > moth",
        [walled("A  w ", " m   ", " w  m"), walled(" m ", "A  ")],
    )
    model = fml.TreeModel().fit(fml.collect(game, levels=[0], steps=STEPS, policy="random"))
    schema = model.dynamics_.schema
    (number,) = (
        number
        for number, it in enumerate(schema.targets)
        if it.stage == Stage.MOVE and schema.types[it.types[0]].name == "moth"
    )
    return game, model, number


def plant(model, number, tree):
    schema, trees = model.dynamics_.schema, list(model.dynamics_.trees)
    trees[number] = tree
    model.dynamics_ = ObjectDynamics(schema, trees, model.data_)


def rows_of(model, number):
    schema = model.dynamics_.schema
    raws = [grammar.candidates(schema, it) for it in schema.targets]
    return record(Transitions(model.data_), schema, model.dynamics_.trees, raws).rows[number]


def arbitrary_tree(table, labels):
    """Split on any feature of the table, until few rows are left."""
    rng, tree, pending = random.Random(0), [], [np.arange(len(table.labels))]
    for rows in pending:
        values = table.values[rows]
        columns = np.flatnonzero(np.ptp(values, axis=0)).tolist()
        if len(rows) < 10 or not columns:
            tree.append(Leaf(labels, [1 / len(labels)] * len(labels), len(rows)))
            continue
        column = rng.choice(columns)
        threshold = float(rng.choice(np.unique(values[:, column])[:-1])) + 0.5
        tree.append(Split(table.features[column], threshold, len(pending), len(pending) + 1))
        pending += [rows[values[:, column] <= threshold], rows[values[:, column] > threshold]]
    return tree


def traced_entries(model_state, action):
    """Return the first entry of each leaf that a prediction comes to."""
    twin, recorder = model_state.copy(), record_of(model_state.context).recorder
    world = world_of(twin.buffer)
    world.likeliest = world.tracing = True
    recorder.word_count = 0
    twin.step(action)
    return recorder.words[: recorder.word_count].tolist()


def test_play_comes_to_the_leaves_that_the_training_rows_come_to(moths):
    _, model, number = moths
    schema, target = model.dynamics_.schema, model.dynamics_.schema.targets[number]
    labels = sorted(
        {it for leaf in leaves_of(model.dynamics_.trees[number]).values() for it in leaf.labels}
    )
    tree = arbitrary_tree(build_table(schema, target, rows_of(model, number)), labels)
    plant(model, number, tree)
    rows, routed = rows_of(model, number), defaultdict(list)
    for frame, leaf in zip(rows.frames, route(tree, rows.holds, len(rows.labels)), strict=True):
        routed[frame].append(leaf)
    assert len(rows.labels) == 2 * STEPS
    assert len({leaf for leaves in routed.values() for leaf in leaves}) > 100

    earlier = [leaf for it in model.dynamics_.trees[:number] for leaf in leaves_of(it).values()]
    start, first = sum(len(leaf.labels) for leaf in earlier), 0
    by_entry = {start + n * len(labels): leaf for n, leaf in enumerate(leaves_of(tree))}
    for episode in model.data_.episodes:
        for model_state, _, after in following(model, episode):
            entries = traced_entries(model_state, after.last_action)
            leaves = [by_entry[it] for it in entries if it in by_entry]
            assert sorted(leaves) == sorted(routed[first + after.tick])
        first += len(episode) + 1


def test_a_step_samples_a_leaf_and_a_prediction_takes_its_likeliest_label(moths):
    game, model, number = moths
    schema = model.dynamics_.schema
    effects = NOTHING, Effect(Change.STEP, x=1), Effect(Change.STEP, x=-1), Effect(Change.STEP, y=1)
    schema.targets[number] = target = replace(schema.targets[number], effects=effects)
    schema.types[target.types[0]].frame = Frame.ABSOLUTE
    plant(model, number, [Leaf([2, 0, 3, 1], [0.5, 0.3, 0.15, 0.05], 100)])
    model_state = model.start(game.reset(1).observe())
    assert places(model_state.predict("NIL"), "moth") == [(10, 10)]
    ends = Counter(places(it, "moth")[0] for it in samples(model_state, "NIL", 2000, 0))
    assert {place: count / 2000 for place, count in ends.items()} == pytest.approx(
        {(10, 10): 0.5, (20, 10): 0.3, (20, 20): 0.15, (30, 10): 0.05}, abs=0.03
    )

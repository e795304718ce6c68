"""Exact predictions from the Java traces alone, and against two simpler kinds of model."""

import time
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from statistics import mean

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.tree import DecisionTreeClassifier

import fml
from fml.collecting.collect import collect_test_episodes
from fml.models.following import following
from harness import paths, suites
from harness.results import Row

Figures = tuple[float, int, float]  # exact, nodes, seconds to fit


def from_traces(name: str) -> Row:
    """Fit on the traces of levels 0-2, and evaluate on those of levels 3-4."""
    data = fml.load_dataset(paths.reference("vgdl") / "traces" / name)
    train = data.select(levels=suites.TRAINING_LEVELS)
    found = fml.evaluate(fml.TreeModel().fit(train), data, levels=suites.TEST_LEVELS)
    return {
        "fitted_on": len(train),
        "tested_on": found.transitions,
        "exact": found.exact.model.value,
        "nothing_changes": found.exact.nothing_changes.value,
        "exact_at_10": found.exact_at_10.model.value,
    }


def against_simpler_models(name: str, steps: int = 3_000, test_steps: int = 1_000) -> Row:
    """Set our model against the published inputs, and against one tree over the whole state.

    The single tree sees the action and the types in every cell, and its classes are the whole
    changes that training saw. Its memory grows with the square of the steps, so they are few.
    """
    game = suites.load(name)
    data = fml.collect(game, levels=suites.TRAINING_LEVELS, steps=steps)
    test = collect_test_episodes(game, suites.TEST_LEVELS, test_steps, seed=0)
    found = {sensors: composite(sensors, data, test) for sensors in ("staged", "published")}
    found["single_tree"] = single_tree(data, test)
    row = {
        f"{model}_{key}": value
        for model, figures in found.items()
        for key, value in zip(("exact", "nodes", "seconds"), figures, strict=True)
    }
    return row | {"nothing_changes": mean(not changed for _, changed in cases(test))}


def entries(seen: fml.Observation) -> Counter:
    """A state as the figure `exact` has it, with places in blocks."""
    places = (seen.objects[axis] / seen.block_size for axis in "xy")
    found = Counter(
        zip(map(seen.type_names.__getitem__, seen.objects["type"]), *places, strict=True)
    )
    found.update({"score": seen.score, **seen.resources})
    found[f"outcome {None if seen.truncated else seen.outcome}"] = 1
    return found


def change(before: fml.Observation, after: fml.Observation) -> frozenset:
    difference = entries(after)
    difference.subtract(entries(before))
    return frozenset(item for item in difference.items() if item[1])


def cases(data: fml.Dataset) -> Iterator[tuple[dict[str, int], frozenset]]:
    for episode in data.episodes:
        for before, after in pairwise(episode.observations()):
            cells = (before.objects[axis] // before.block_size for axis in "xy")
            rows = zip(before.objects["type"].tolist(), *(it.tolist() for it in cells), strict=True)
            inputs = {f"{before.type_names[kind]} {x} {y}": 1 for kind, x, y in rows}
            yield inputs | {after.last_action: 1, **before.resources}, change(before, after)


def single_tree(data: fml.Dataset, test: fml.Dataset) -> Figures:
    inputs, changes = zip(*cases(data), strict=True)
    start, encoder = time.process_time(), DictVectorizer(sparse=False, dtype=np.float32)
    classes = {it: number for number, it in enumerate(dict.fromkeys(changes))}
    tree = DecisionTreeClassifier(random_state=0)
    tree.fit(encoder.fit_transform(inputs), [classes[it] for it in changes])
    seconds = time.process_time() - start
    inputs, changes = zip(*cases(test), strict=True)
    right = tree.predict(encoder.transform(inputs)) == [classes.get(it, -1) for it in changes]
    return right.mean(), tree.tree_.node_count, seconds


def composite(sensors: str, data: fml.Dataset, test: fml.Dataset) -> Figures:
    start = time.process_time()
    model = fml.TreeModel(sensors=sensors).fit(data)
    seconds = time.process_time() - start
    right = [
        not change(guess.predict(after.last_action), after)
        for episode in test.episodes
        for guess, _, after in following(model, episode)
    ]
    return mean(right), sum(map(len, model.dynamics_.trees)), seconds

"""What the dependency analysis does to a tree, and how its findings settle as the data grows.

Trees take their inputs from the default search ("groups"), from the analysis, or all alike without
screening; each also with 50 irrelevant sensors. Those are random in training. In play they read
whether the tick is even.
"""

import dataclasses
import time

import numpy as np

import fml
from fml.models.core.table import Feature, Table, Tree, tests_of
from fml.models.induction import cart
from fml.models.induction.compiled.description_length import BITS_PER_LEAF, LEAST_BITS_PER_SPLIT
from fml.models.induction.feature_selection import FeatureSelector
from fml.models.objects.grammar import TICK
from fml_engine.contract.state import Game
from harness import suites
from harness.results import Row
from measures.keeping import training_data

IRRELEVANT = [Feature(TICK, 0, 2, 1_000 + number) for number in range(50)]


class Trial(fml.TreeModel):
    def __init__(self, inputs: str, noisy: bool) -> None:
        super().__init__(inputs=inputs.replace("all", "groups"))
        self.unscreened, self.noisy = inputs == "all", noisy

    def learn(self, table: Table) -> Tree:
        if self.noisy:
            noise = np.random.default_rng(0).integers(2, size=(len(table.labels), 50))
            table = dataclasses.replace(
                table,
                features=table.features + IRRELEVANT,
                mdl_penalties=table.mdl_penalties + [1.0] * 50,
                values=np.hstack([table.values, noise.astype("f4")]),
            )
        if not self.unscreened:
            return super().learn(table)
        columns = list(range(len(table.features)))
        tree = cart.fit_classifier(
            FeatureSelector(table), columns, BITS_PER_LEAF, LEAST_BITS_PER_SPLIT
        )
        return cart.export_tree(tree, columns, table)


def choice_of_inputs(name: str, steps: int = 8_000) -> Row:
    game, row = suites.load(name), {}
    data, _ = training_data(game, steps)
    for noisy in False, True:
        for inputs in "groups", "dependencies", "all":
            figures = _trial(game, data, inputs, noisy)
            row |= {f"{inputs}{'_noisy' * noisy}_{key}": it for key, it in figures.items()}
    return row


def settling(name: str, steps: int = 8_000) -> Row:
    """Count the edges in the first transitions, and how many agree with those in all."""
    data, _ = training_data(suites.load(name), steps)
    ends, row = np.cumsum([len(episode) for episode in data.episodes]), {}
    found = {
        size: _edges(fml.Dataset(data.episodes[: np.searchsorted(ends, size) + 1]))
        for size in (steps // 32, steps // 8, steps // 2, steps)
    }
    for size, edges in found.items():
        both = len(edges & found[steps])
        row[f"edges_{size}"] = len(edges)
        row[f"lasting_{size}"] = both / max(len(edges), 1)
        row[f"found_{size}"] = both / len(found[steps])
    return row


def _trial(game: Game, data: fml.Dataset, inputs: str, noisy: bool) -> Row:
    start = time.process_time()
    model = Trial(inputs, noisy).fit(data)
    seconds, trees = time.process_time() - start, model.dynamics_.trees
    figures = fml.evaluate(model, game, steps=300)
    return {
        "exact": figures.exact.model.value,
        "change_f1": figures.change_f1.model.value,
        "nodes": sum(map(len, trees)),
        "misled": sum(test.feature in IRRELEVANT for tree in trees for test in tests_of(tree)),
        "seconds": seconds,
    }


def _edges(data: fml.Dataset) -> set[tuple[str, str, str]]:
    targets = fml.decompose(data).targets.itertuples()
    return {
        (name, it.target, sensor)
        for it in targets
        for name in it.subject.split(", ")
        for sensor in it.sensors
    }

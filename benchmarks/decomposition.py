"""What the dependency analysis does to a tree, and how its findings settle as the data grows.

Trees take their inputs from the default search ("groups"), from the analysis, or all alike without
screening; each also with 50 irrelevant sensors. Those are random in training. In play they read
whether the tick is even.
"""

import argparse
import dataclasses
import time

import numpy as np

import fml
import suites
from fml.models.core.table import Feature, Table, Tree, tests_of
from fml.models.induction import cart
from fml.models.induction.compiled.description_length import BITS_PER_LEAF, LEAST_BITS_PER_SPLIT
from fml.models.induction.feature_selection import FeatureSelector
from fml.models.objects.grammar import TICK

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


def trial(game: object, data: fml.Dataset, inputs: str, noisy: bool) -> list[float]:
    start = time.process_time()
    model = Trial(inputs, noisy).fit(data)
    seconds, trees = time.process_time() - start, model.dynamics_.trees
    misled = sum(test.feature in IRRELEVANT for tree in trees for test in tests_of(tree))
    figures = fml.evaluate(model, game, steps=300)
    accuracy = figures.exact.model.value, figures.change_f1.model.value
    return [*accuracy, sum(map(len, trees)), misled, seconds]


def edges(data: fml.Dataset) -> set[tuple[str, str, str]]:
    targets = fml.decompose(data).targets.itertuples()
    return {
        (name, it.target, sensor)
        for it in targets
        for name in it.subject.split(", ")
        for sensor in it.sensors
    }


def settling(data: fml.Dataset, sizes: list[int]) -> list[list[float]]:
    """For the first transitions: the edges, and the shares of them and of the last that agree."""
    ends = np.cumsum([len(episode) for episode in data.episodes])
    found = [edges(fml.Dataset(data.episodes[: np.searchsorted(ends, it) + 1])) for it in sizes]
    shared = [len(it & found[-1]) for it in found]
    return [
        [len(it), both / max(len(it), 1), both / len(found[-1])]
        for it, both in zip(found, shared, strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--steps", type=int, default=8_000)
    args = suites.parse(__doc__, "quick-12", parser)
    fml.TreeModel().fit(fml.collect(fml.load_game("crates"), steps=100))  # loads the compiled code
    kinds = [(it, noisy) for noisy in (False, True) for it in ("groups", "dependencies", "all")]
    sizes, trials, growth = [args.steps // it for it in (32, 8, 2, 1)], [], []
    for name in args.games:
        game = fml.load_game(suites.game_file(args, name))
        data = fml.collect(game, levels=[0, 1, 2], steps=args.steps)
        trials.append([trial(game, data, *kind) for kind in kinds])
        growth.append(settling(data, sizes))
        print(name, *(f"{row[0]:.3f}" for row in trials[-1]), flush=True)
    print("| inputs | irrelevant | exact | change F1 | nodes | irrelevant read | seconds |")
    for (inputs, noisy), row in zip(kinds, np.mean(trials, axis=0), strict=True):
        figures = "{:.3f} | {:.3f} | {:.0f} | {:.1f} | {:.1f}".format(*row)
        print(f"| {inputs} | {50 * noisy} | {figures} |")
    print("| transitions | edges | that last | of the last ones |")
    for size, row in zip(sizes, np.mean(growth, axis=0), strict=True):
        print("| {:,} | {:.0f} | {:.0%} | {:.0%} |".format(size, *row))


if __name__ == "__main__":
    main()

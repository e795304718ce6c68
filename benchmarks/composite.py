"""Our model against the published inputs and against one tree over the whole state.

All are fitted on the same transitions of levels 0-2, and scored on the same random play of levels
3-4. The single tree sees the action and the types in every cell, and its classes are the whole
changes that training saw. Its memory grows with the square of the steps, so they are few.
"""

import argparse
import time
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from statistics import mean

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.tree import DecisionTreeClassifier

import fml
import suites
from fml.collecting.collect import collect_test_episodes
from fml.models.following import following

Figures = tuple[float, int, float]  # exact, nodes, seconds to fit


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


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--steps", type=int, default=3_000)
    args = suites.parse(__doc__, "quick-12", parser)
    fml.TreeModel().fit(fml.collect(fml.load_game("crates"), steps=100))  # loads the compiled code
    print("Exact / nodes / CPU seconds to fit\n")
    print("| game | staged | published inputs | single tree | nothing changes |")
    print("|---|--:|--:|--:|--:|")
    rows = []
    for name in args.games:
        game = fml.load_game(suites.game_file(args, name))
        data = fml.collect(game, levels=[0, 1, 2], steps=args.steps)
        test = collect_test_episodes(game, [3, 4], 1_000, seed=0)
        found = [composite(sensors, data, test) for sensors in ("staged", "published")]
        idle = mean(not changed for _, changed in cases(test))
        rows.append([*found, single_tree(data, test), (idle, 0, 0)])
        print_row(name, rows[-1])
    print_row("mean", np.mean(rows, axis=0))


def print_row(name: str, row: list[Figures]) -> None:
    cells = [f"{exact:.3f} / {nodes:,.0f} / {seconds:.1f}" for exact, nodes, seconds in row[:-1]]
    print(f"| {name} | {' | '.join(cells)} | {row[-1][0]:.3f} |", flush=True)


if __name__ == "__main__":
    main()

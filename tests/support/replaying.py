"""Replay every trace in a folder of reference material: python replaying.py FOLDER"""

import gzip
import json
import sys
from pathlib import Path

import numpy as np

import fml

WHOLE_FIELDS = ("id", "type", "x", "y", "w", "h")


def replay(game, path):
    with gzip.open(path, "rt") as lines:
        header, *frames = map(json.loads, lines)
    state = game.reset(header["level"], header["seed"])
    context, first = state.context.copy(), state.observe()
    numbers = {name: number for number, name in enumerate(first.type_names)}
    assert (first.block_size, list(first.actions)) == (header["block_size"], header["actions"])
    for name, facts in header["types"].items():
        assert first.categories[numbers[name]] == facts["category"], f"{path}: {name}"

    size = 1 + max(row[0] for frame in frames for row in frame["set"])
    table, present = np.zeros((size, 8)), np.zeros(size, bool)
    for tick, frame in enumerate(frames):
        if tick:
            state.step(frame["action"])
        for key, name, *rest in frame["set"]:
            table[key], present[key] = (key, numbers[name], *rest), True
        present[frame["gone"]] = False
        seen, where = state.observe(hidden=True), f"{path}, after {tick} steps"
        ours = np.column_stack([seen.objects[field] for field in (*WHOLE_FIELDS, "ox", "oy")])
        assert ours.shape == table[present].shape, where
        assert np.abs(ours - table[present]).max(initial=0) <= 1e-4, where
        expected = [frame[key] for key in ("score", "outcome", "health", "resources")]
        assert [seen.score, seen.outcome, seen.health, seen.resources] == expected, where
    assert np.array_equal(state.context, context)


def replay_games(root, names):
    assert names
    for name in sorted(names):
        game = fml.load_game(root / "games" / f"{name}.txt")
        paths = sorted((root / "traces" / name).glob("*.jsonl.gz"))
        assert paths
        for path in paths:
            replay(game, path)


def traced_games(root):
    return sorted(folder.name for folder in (root / "traces").iterdir())


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    replay_games(folder, traced_games(folder))

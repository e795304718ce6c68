"""Spoil a good file at random. Its reader must take it, or refuse it in one line.

NUMBA_BOUNDSCHECK=1 PYTHONPATH=tests python -m support.fuzzing model --minutes 10
"""

import argparse
import faulthandler
import hashlib
import json
import os
import random
import re
import shutil
import sqlite3
import sys
import tempfile
import traceback
import warnings
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

import numpy as np

import fml
from fml.experiments.config import read_config
from fml.experiments.tuning.csv_table import tables_from_csv
from fml.experiments.tuning.tune import tune
from fml.games.registry import find_game
from fml.results.run import read_results
from support.episodes import BUNDLED, trace_lines
from support.paths import FIXTURES, WASPS
from support.performance import performance_table
from support.spoiling import (
    edit_model,
    spoiled_cell,
    spoiled_json,
    spoiled_level,
    spoiled_parquet,
    spoiled_rules,
    spoiled_text,
    spoiled_value,
)

GAMES = [WASPS, *map(find_game, BUNDLED)]
COMPARISONS = "comparison-1.sqlite", "comparison-1-gdl.sqlite"
LOG = "episode,step,heat,window,action,reward,done\n" + "".join(
    f"{day},{step},{day + step / 2},{window},{step % 2},{step % 3},{int(step == 5)}\n"
    for day, window in enumerate(["open", "shut", "open"])
    for step in range(6)
)
TOML = 'games = ["keyhunt"]\nlevels = "3-4"\nepisodes = 2\nout = "a.sqlite"\n[agents]\na = "mcts"\n'


def written(path, content):
    path.write_bytes(content)
    return path


def play_a_little(state, rng):
    for _ in range(10):
        state.step(rng.choice(state.observe().actions or ["NIL"]))


def vgdl(folder, rng):
    good = rng.choice(GAMES)
    rules, level = good.read_text(), good.with_stem(f"{good.stem}_lvl1").read_text()
    if (draw := rng.random()) < 0.8:
        rules = spoiled_rules(rules, rng) if draw < 0.6 else rules
    else:
        level = spoiled_level(level, rng)
    content = spoiled_text(rules.encode(), rng) if 0.6 <= draw < 0.8 else rules.encode()
    written(folder / "bad_lvl0.txt", level.encode())
    state = fml.load_game(written(folder / "bad.txt", content)).reset(seed=rng.getrandbits(32))
    context = state.context.copy()
    for action in rng.choices(["NIL", "UP", "LEFT", "DOWN", "RIGHT", "USE"], k=60):
        state.step(action)
    assert np.array_equal(state.context, context)
    assert np.all(np.diff(state.observe(hidden=True).objects["id"]) > 0)


def model(folder, rng):
    refitted = "model-1", "objects-1"  # their trees are never read
    good = rng.choice(
        [it for it in sorted(FIXTURES.glob("*.fml")) if not it.name.startswith(refitted)]
    )
    edit_model(good, folder / "bad.fml", lambda content: spoiled_json(content, rng))
    loaded = fml.load_model(folder / "bad.fml")
    play_a_little(loaded.start(next(iter(loaded.data_.episodes[0].observations()))), rng)
    loaded.explain()


def dataset(folder, rng):
    name = rng.choice(["dataset-1", "values-1", "fluents-1"])
    shutil.copytree(FIXTURES / name, folder / name, dirs_exist_ok=True)
    manifest, (part,) = folder / name / "manifest.json", (folder / name).glob("frames/*")
    if rng.random() < 0.2:
        written(manifest, spoiled_json(manifest.read_bytes(), rng))
    else:
        listed = json.loads(manifest.read_bytes())
        written(part, spoiled_parquet(part.read_bytes(), rng))
        listed["parts"][0]["sha256"] = hashlib.sha256(part.read_bytes()).hexdigest()
        manifest.write_text(json.dumps(listed))
    fml.TreeModel().fit(fml.load_dataset(folder / name))


def trace(folder, rng):
    lines = [
        it.encode() for it in trace_lines(fml.load_dataset(FIXTURES / "dataset-1").episodes[0])
    ]
    at = rng.choice([0, 1, rng.randrange(len(lines))])
    lines[at] = rng.choice([spoiled_text, spoiled_json])(lines[at], rng)
    fml.TreeModel().fit(fml.load_dataset(written(folder / "bad.jsonl", b"\n".join(lines))))


def log(folder, rng):
    path = written(folder / "bad.csv", spoiled_text(LOG.encode(), rng))
    fml.TreeModel().fit(fml.load_dataset(path))


def toml(folder, rng):
    read_config(written(folder / "bad.toml", spoiled_text(TOML.encode(), rng)))


def kif(folder, rng):
    good = find_game(rng.choice(["bazaar", "causeway", "lanterns"])).read_bytes()
    rules = spoiled_text(re.sub(rb";.*", b"", good), rng)
    fml.play(fml.load_game(written(folder / "bad.kif", rules)), "random")


def cards(folder, rng):
    shutil.copytree(find_game("duel"), folder / "duel", dirs_exist_ok=True)
    replays = folder / "duel/replays.jsonl"
    written(replays, b"".join(replays.read_bytes().splitlines(keepends=True)[:40]))
    path = folder / "duel" / rng.choice(["cards.csv", "decks.jsonl", "replays.jsonl"])
    lines = path.read_bytes().splitlines()
    at, is_table = rng.randrange(len(lines)), path.suffix == ".csv"
    if rng.random() < 0.3:
        lines[at] = spoiled_text(lines[at], rng)
    else:
        lines[at] = (spoiled_cell if is_table else spoiled_json)(lines[at], rng)
    written(path, b"\n".join(lines))
    fml.play(fml.load_game(folder / "duel"), "predmcts,calls=5" if path == replays else "random")


def hyper_agent(folder, rng):
    content = spoiled_json((FIXTURES / "hyper-agent-1.json").read_bytes(), rng)
    agent = fml.HyperAgent(written(folder / "bad.json", content), calls=60)
    agent.act(fml.load_game("keyhunt").reset())


def results(folder, rng):
    spoil = rng.choice([spoiled_text, spoiled_json])
    content = spoil((FIXTURES / "results-1.json").read_bytes(), rng)
    read_results(written(folder / "bad.json", content))


def comparison(folder, rng):
    path = written(folder / "bad.sqlite", (FIXTURES / rng.choice(COMPARISONS)).read_bytes())
    table = rng.choice(["games", "agents", "models", "episodes", "seeds", "illegal_moves"])
    with closing(sqlite3.connect(path)) as db, db, suppress(sqlite3.Error, OverflowError):
        db.row_factory = sqlite3.Row
        row = rng.choice(db.execute(f"SELECT rowid AS place, * FROM {table}").fetchall())
        value = row[column := rng.choice(row.keys()[1:])]
        if column == "settings":
            value = rng.choice([spoiled_json, spoiled_text])(value.encode(), rng)
            value = value.decode(errors="replace")
        else:
            value = spoiled_value(rng.choice([value, value, "", 0]), rng)
        db.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", (value, row["place"]))
    found = fml.load_comparison(path)
    assert found.summary.games is not None
    found.replay(rng.choice(found.episodes.id.tolist()))


def table(folder, rng):
    good = performance_table(planted=True).query("seed < 2").head(40).to_csv(index=False)
    path = written(folder / "bad.csv", spoiled_text(good.encode(), rng))
    tune(tables_from_csv(path), 0, lambda *_: None)


READERS = {
    it.__name__: it
    for group in (
        (vgdl, kif, toml, cards),
        (trace, log, table),
        (dataset, model, results, comparison, hyper_agent),
    )
    for it in group
}


def is_refused(reader, folder, seed):
    with warnings.catch_warnings(action="ignore"):
        try:
            READERS[reader](folder, random.Random(seed))
        except fml.InputError as error:
            problems = str(error).splitlines()  # a VGDL game has a line for each of its problems
            if len(problems) > 1 and not all(it.startswith(str(folder)) for it in problems):
                raise
            return True
    return False


def cpu_seconds():
    return sum(os.times()[:4])  # with those of the grounder's processes


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("reader", choices=READERS)
    parser.add_argument("--minutes", type=float, default=10, help="of CPU time")
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--patience", type=float, default=600, help="seconds that count as a hang")
    args = parser.parse_args()
    faulthandler.enable()
    end, crashes, read = cpu_seconds() + 60 * args.minutes, set(), 0
    with tempfile.TemporaryDirectory() as folder:
        for seed in count(args.first_seed):
            print(f"seed {seed}", end="\r", file=sys.stderr)  # for a fault of compiled code
            faulthandler.dump_traceback_later(args.patience, exit=True)
            try:
                read += not is_refused(args.reader, Path(folder), seed)
            except Exception as error:
                frames = traceback.extract_tb(error.__traceback__)
                if (place := (frames[-1].filename, frames[-1].lineno)) not in crashes:
                    crashes.add(place)
                    print(f"seed {seed}: {traceback.format_exc()}", flush=True)
            if cpu_seconds() > end:
                break
    files = seed + 1 - args.first_seed
    print(f"{args.reader}: {files:,} files, {read:,} of them read, {len(crashes)} kinds of crash")
    raise SystemExit(bool(crashes))


if __name__ == "__main__":
    main()

"""Spoil a good file at random. Its reader must take it, or refuse it in one line.

python tests/fuzzing.py model --minutes 10
"""

import argparse
import hashlib
import io
import json
import random
import re
import shutil
import tempfile
import time
import traceback
import warnings
import zipfile
from contextlib import suppress
from itertools import count
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

import fml
from fml.cards.duels import read_duel
from fml.comparing.config import read_config
from fml.experiment.results import read_results
from fml.games import find_game
from support import trace_lines

FIXTURES = Path(__file__).parent / "fixtures"
TOKEN = re.compile(rb"-?[\w.]+|\s+|.", re.S)
ODD_TOKENS = [
    *b'0 -1 2 64 70000 4294967296 1e400 0.5 nan null true "" [] {} ( ) , ; " ? \xff \0'.split(),
    *(b"", b"\n", b"\t", b"9" * 30, "é".encode()),
]
ODD_NUMBERS = [0, 1, -1, 2, 63, 64, 255, 70_000, -70_000, 2**31 - 1, 2**40, 10**30]
LOG = "episode,step,heat,window,action,reward,done\n" + "".join(
    f"{day},{step},{day + step / 2},{window},{step % 2},{step % 3},{int(step == 5)}\n"
    for day, window in enumerate(["open", "shut", "open"])
    for step in range(6)
)
TOML = 'games = ["keyhunt"]\nlevels = "3-4"\nepisodes = 2\nout = "a.sqlite"\n[agents]\na = "mcts"\n'


def spoiled_text(content, chance):
    tokens = TOKEN.findall(content)
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(tokens))
        tokens[at] = chance.choice(chance.choice([ODD_TOKENS, tokens]))
    return b"".join(tokens[: chance.randrange(len(tokens))] if chance.random() < 0.05 else tokens)


def spoiled_value(value, chance):
    """Change one place in nested lists and dicts, mostly keeping its type."""
    if isinstance(value, tuple):
        return tuple(spoiled_value(list(value), chance))
    if isinstance(value, dict) and value:
        keys = list(value)
        (key,) = chance.choices(keys, [len(str(value[it])) ** 0.5 for it in keys])
        return value | {key: spoiled_value(value[key], chance)}
    if isinstance(value, list) and value:
        at = chance.randrange(len(value))
        times = chance.choice([0, 2, *[1] * 14])
        middle = [spoiled_value(value[at], chance)] if times == 1 else [value[at]] * times
        return value[:at] + middle + value[at + 1 :]
    if chance.random() < 0.1:
        return None
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return type(value)(chance.choice([value + 1, value - 1, *ODD_NUMBERS]))
    return chance.choice(["", "x", "NIL", "avatar"])


def spoiled_json(content, chance):
    return json.dumps(spoiled_value(json.loads(content), chance)).encode()


def spoiled_parquet(content, chance):
    table, file = pq.read_table(io.BytesIO(content)), io.BytesIO()
    while True:
        rows = table.to_pylist()
        at = chance.choice([0, chance.randrange(len(rows))])  # the first row describes the world
        rows[at] = spoiled_value(rows[at], chance)
        with suppress(pa.ArrowException, OverflowError, TypeError, ValueError):
            pq.write_table(pa.Table.from_pylist(rows, table.schema), file)
            return file.getvalue()


def written(path, content):
    path.write_bytes(content)
    return path


def play_a_little(state, chance):
    for _ in range(10):
        state.step(chance.choice(state.observe().actions or ["NIL"]))


def model(folder, chance):
    name = chance.choice(["values-1.fml", "grid-1.fml", "fluents-1.fml", "objects.fml"])
    if not (folder / "objects.fml").exists():
        fml.TreeModel().fit(fml.load_dataset(FIXTURES / "dataset-1")).save(folder / "objects.fml")
    good = (folder if name == "objects.fml" else FIXTURES) / name
    with zipfile.ZipFile(good) as source, zipfile.ZipFile(folder / "bad.fml", "w") as target:
        for member in source.namelist():
            content = source.read(member)
            target.writestr(member, spoiled_json(content, chance) if "json" in member else content)
    loaded = fml.load_model(folder / "bad.fml")
    play_a_little(loaded.start(next(iter(loaded.data_.episodes[0].observations()))), chance)
    loaded.explain()


def dataset(folder, chance):
    name = chance.choice(["dataset-1", "values-1", "fluents-1"])
    shutil.copytree(FIXTURES / name, folder / name, dirs_exist_ok=True)
    manifest, (part,) = folder / name / "manifest.json", (folder / name).glob("frames/*")
    if chance.random() < 0.2:
        written(manifest, spoiled_json(manifest.read_bytes(), chance))
    else:
        listed = json.loads(manifest.read_bytes())
        written(part, spoiled_parquet(part.read_bytes(), chance))
        listed["parts"][0]["sha256"] = hashlib.sha256(part.read_bytes()).hexdigest()
        manifest.write_text(json.dumps(listed))
    fml.TreeModel().fit(fml.load_dataset(folder / name))


def trace(folder, chance):
    lines = [
        it.encode() for it in trace_lines(fml.load_dataset(FIXTURES / "dataset-1").episodes[0])
    ]
    at = chance.choice([0, 1, chance.randrange(len(lines))])
    lines[at] = chance.choice([spoiled_text, spoiled_json])(lines[at], chance)
    fml.TreeModel().fit(fml.load_dataset(written(folder / "bad.jsonl", b"\n".join(lines))))


def log(folder, chance):
    path = written(folder / "bad.csv", spoiled_text(LOG.encode(), chance))
    fml.TreeModel().fit(fml.load_dataset(path))


def toml(folder, chance):
    read_config(written(folder / "bad.toml", spoiled_text(TOML.encode(), chance)))


def kif(folder, chance):
    good = find_game(chance.choice(["bazaar", "causeway", "lanterns"])).read_bytes()
    rules = spoiled_text(re.sub(rb";.*", b"", good), chance)
    fml.play(fml.load_game(written(folder / "bad.kif", rules)), "random")


def cards(folder, chance):
    shutil.copytree(find_game("duel"), folder / "duel", dirs_exist_ok=True)
    replays = folder / "duel/replays.jsonl"
    written(replays, b"".join(replays.read_bytes().splitlines(keepends=True)[:40]))
    path = folder / "duel" / chance.choice(["cards.csv", "decks.jsonl", "replays.jsonl"])
    written(path, spoiled_text(path.read_bytes(), chance))
    fml.play(read_duel(folder / "duel"), "predmcts,calls=5" if path == replays else "random")


def hyper_agent(folder, chance):
    content = spoiled_json((FIXTURES / "hyper-agent-1.json").read_bytes(), chance)
    agent = fml.HyperAgent(written(folder / "bad.json", content), calls=60)
    agent.act(fml.load_game("keyhunt").reset())


def results(folder, chance):
    spoil = chance.choice([spoiled_text, spoiled_json])
    content = spoil((FIXTURES / "results-1.json").read_bytes(), chance)
    read_results(written(folder / "bad.json", content))


READERS = {
    it.__name__: it for it in (model, dataset, trace, log, toml, kif, cards, hyper_agent, results)
}


def is_refused(reader, folder, seed):
    with warnings.catch_warnings(action="ignore"):
        try:
            READERS[reader](folder, random.Random(seed))
        except fml.InputError as error:
            if "\n" in str(error):
                raise
            return True
    return False


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("reader", choices=READERS)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--first-seed", type=int, default=0)
    args = parser.parse_args()
    end, crashes = time.monotonic() + 60 * args.minutes, set()
    with tempfile.TemporaryDirectory() as folder:
        for seed in count(args.first_seed):
            try:
                is_refused(args.reader, Path(folder), seed)
            except Exception as error:
                frames = traceback.extract_tb(error.__traceback__)
                if (place := (frames[-1].filename, frames[-1].lineno)) not in crashes:
                    crashes.add(place)
                    print(f"seed {seed}: {traceback.format_exc()}", flush=True)
            if time.monotonic() > end:
                break
    print(f"{args.reader}: {seed + 1 - args.first_seed:,} files, {len(crashes)} kinds of crash")
    raise SystemExit(bool(crashes))


if __name__ == "__main__":
    main()

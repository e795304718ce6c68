"""Seeded runs of every kind of world, learner and planner, to show that a change keeps results.

    python benchmarks/behaviour.py before.json             # on the old code: record
    python benchmarks/behaviour.py before.json --check     # on the new code: compare
    python benchmarks/behaviour.py before.json --check --only Taxi planners

It uses the public API and the commands alone. Times and digests of code are left out.
"""

import argparse
import hashlib
import io
import json
import shutil
import sys
import tempfile
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import chdir, redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd

import fml
from fml.cli import app

ROOT = Path(__file__).resolve().parents[1]
LEARNERS = {
    "tree": fml.TreeModel,
    "rules": fml.RuleModel,
    "knowledge-base": fml.KnowledgeBaseModel,
    "bayes": fml.BayesNetModel,
}
WORLDS = {  # the steps to collect, and the most ticks of an episode
    "keyhunt": (1_500, None),
    "gallery": (1_200, None),
    "smithy": (1_200, None),
    "CartPole-v1": (600, 40),
    "Taxi-v4": (900, 30),
    "FrozenLake-v1": (600, 30),
    "MiniGrid-DoorKey-5x5-v0": (500, 25),
    "causeway": (400, None),
    "lanterns": (300, None),
}
PLANNERS = "mcts maastcts2 sample rhea olets randomsearch flatmc onestep bestfirst hyper random"
JOINT_PLANNERS = {
    "causeway": "mcts uct random",
    "bazaar": "uct",
    "lanterns": "mcts deepening",
    "duel": "predmcts plainmcts fomcts exhaustive uct",
}
SMALL = "--calls 20 --episodes 2 --workers 1"
COMMANDS = [
    f"run keyhunt --steps 400 --out run {SMALL}",
    f"run crates thaw --steps 300 --policy random --learner tree,rules --out runs {SMALL}",
    f"run FrozenLake-v1 --max-ticks 20 --steps 300 --out lake {SMALL}",
    f"run causeway --steps 300 --out gdl {SMALL}",
    "collect keyhunt --steps 300 --policy random --out logs",
    "fit logs --out a.fml",
    "evaluate a.fml keyhunt --steps 200",
    "explain a.fml --decompose",
    "fit tank.csv --out tank.fml",
    "plan tank.fml --state 3 --calls 200",
    f"play keyhunt --model a.fml --learn {SMALL}",
    "compare keyhunt crates --agent mcts --agent rhea --agent random --model true "
    f"--model tree,steps=300 --out a.db {SMALL}",
    "merge a.db --out b.db",
    "features keyhunt --model a.fml",
    "analyze lanterns",
    "cards evaluate duel/replays.jsonl --table duel/cards.csv",
    "cards selfplay --planner random --episodes 1 --workers 1 --out replays.jsonl",
]
UNSTABLE = ("seconds", "fml_code", "digest", "ms_per", "_settings")
Records = Iterator[tuple[str, Any]]


def digest(content: object) -> str:
    text = content.to_csv() if isinstance(content, pd.DataFrame) else repr(content)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def played(game: Any, planner: str, **options: Any) -> list[object]:
    budget = "" if planner == "random" else ",calls=40"
    try:
        result = fml.play(game, planner + budget, level=game.levels[-1], seed=1, **options)
    except fml.InputError:
        return ["refused"]
    return [result.outcome, result.score, result.ticks, digest(result.actions), result.algorithms]


def fitted(model: Any) -> str:
    """Digest what a model file holds of the fit."""
    model.save("model.fml", overwrite=True)
    return digest(json.loads(zipfile.ZipFile("model.fml").read("model.json"))["fitted"])


def world(name: str) -> Records:
    steps, ticks = WORLDS[name]
    game = fml.load_game(name, max_ticks=ticks)
    data = fml.collect(game, steps=steps)
    yield "data", digest(data.to_frame())
    for learner, kind in LEARNERS.items():
        model = kind().fit(data)
        yield f"{learner} fit", fitted(model)
        yield f"{learner} words", str(model.explain()).splitlines()
        yield f"{learner} play", played(game, "mcts", model=model)
    model = fml.TreeModel().fit(data)
    yield "tables", {key: digest(it) for key, it in model.tables().items()}
    yield "figures", msgspec.to_builtins(fml.evaluate(model, game, steps=200))
    yield "loaded", (fitted(model), played(game, "rhea", model=fml.load_model("model.fml")))
    yield "update", fitted(model.update(fml.collect(game, steps=100, policy="random", seed=5)))


def sensors() -> Records:
    game = fml.load_game("crates")
    data = fml.collect(game, steps=800, policy="random")
    for options in ({"sensors": "local"}, {"sensors": "published"}, {"inputs": "dependencies"}):
        model = fml.TreeModel(**options).fit(data)
        yield str(options), (fitted(model), played(game, "mcts", model=model))
    yield "revised", fitted(fml.KnowledgeBaseModel().fit(data).update(data))
    for log in sorted((ROOT / "tests/fixtures/logs").glob("*.csv")):
        data = fml.load_dataset(log)
        yield log.name, (digest(data.to_frame()), fitted(fml.TreeModel().fit(data)))


def planners() -> Records:
    for name, ticks in ("crates", None), ("orchard", None), ("MountainCar-v0", 15):
        game = fml.load_game(name, max_ticks=ticks)
        model = fml.TreeModel().fit(fml.collect(game, steps=600, policy="random"))
        for planner in PLANNERS.split():
            yield f"{name} {planner}", (played(game, planner), played(game, planner, model=model))
    for name, names in JOINT_PLANNERS.items():
        for planner in names.split():
            yield f"{name} {planner}", played(fml.load_game(name), planner)


def commands() -> Records:
    shutil.copy(ROOT / "tests/fixtures/logs/tank.csv", ".")
    shutil.copytree(ROOT / "engine/fml_engine/games/duel", "duel")
    for line in COMMANDS:
        with redirect_stdout(io.StringIO()) as output, redirect_stderr(io.StringIO()):
            app([*line.split(), "--json"], standalone_mode=False)
        yield line, json.loads(output.getvalue())


def stable(value: Any) -> Any:
    if isinstance(value, dict):
        return {k: stable(it) for k, it in value.items() if not any(p in k for p in UNSTABLE)}
    return [stable(it) for it in value] if isinstance(value, list) else value


def differences(old: Any, new: Any, place: str) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from differences(old.get(key), new.get(key), f"{place} / {key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for number, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{place}[{number}]")
    elif repr(old) != repr(new):
        yield f"{place}: was {old!r:.200}, is {new!r:.200}"


def main() -> None:
    groups: dict[str, Callable[[], Records]] = {name: partial(world, name) for name in WORLDS}
    groups |= {it.__name__: it for it in (sensors, planners, commands)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--only", nargs="+", default=[""], help="parts of the groups' names")
    args = parser.parse_args()
    if args.file.exists() != args.check:
        parser.error("record into a new file, and give --check with an existing one")
    warnings.simplefilter("ignore")
    stored, changes = json.loads(args.file.read_text()) if args.check else {}, 0
    for name in (it for it in groups if any(part in it for part in args.only)):
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            records = stable(json.loads(json.dumps(dict(groups[name]()))))
        found = list(differences(stored.setdefault(name, records), records, name))
        print(f"{name}: {len(records)} records, {len(found)} differ", *found[:20], sep="\n  ")
        changes += len(found)
    if not args.check:
        args.file.write_text(json.dumps(stored, indent=1))
    sys.exit(changes > 0)


if __name__ == "__main__":
    main()

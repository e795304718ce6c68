"""Prints the keys of every command's `--json`, and the columns of the tables that users read."""

import io
import json
import tempfile
from contextlib import chdir, redirect_stdout
from pathlib import Path

import fml
from fml.cli import app
from fml.games.registry import find_game
from support.paths import FIXTURES
from support.performance import performance_table

SMALL = "--calls 10 --episodes 1 --workers 1"
CARDS = "{duel}/replays.jsonl --table {duel}/cards.csv"
COMMANDS = [
    f"run keyhunt --steps 300 --policy random --out run {SMALL}",
    f"run crates keyhunt --steps 300 --policy random --out runs {SMALL}",
    "learn keyhunt --steps 30 --calls 10 --workers 1",
    "collect keyhunt --steps 300 --policy random --out logs",
    "collect keyhunt crates --steps 9 --workers 1 --out both",
    "fit logs --out a.fml",
    "fit logs --out b.fml --learner tree,knowledge-base",
    "evaluate a.fml keyhunt --steps 200",
    "evaluate {fixtures}/values-1.fml {fixtures}/values-1",
    "fit both/keyhunt --out c.fml",
    "diagnose c.fml keyhunt --levels 3 --calls 200 --workers 1",
    "explain a.fml",
    "explain a.fml --decompose",
    "plan {fixtures}/values-1.fml --state 3 --calls 50",
    f"play keyhunt --model a.fml --learn {SMALL}",
    "play keyhunt crates --planner random",
    f"compare keyhunt --agent mcts --agent random --model true --model a.fml --out a.db {SMALL}",
    "compare keyhunt --agent random --episodes 1 --dry-run",
    "compare a.db --replay 1",
    "merge a.db --out b.db",
    "features keyhunt --model a.fml",
    "tune table.csv --out tuned.json",
    "games keyhunt",
    "check broken.txt",
    "analyze lanterns",
    f"cards predict {CARDS} --class {{hero}}",
    f"cards evaluate {CARDS}",
    "cards selfplay --planner random --episodes 1 --workers 1 --out replays.jsonl",
]
BY_NAME = {  # their keys are data
    *("games", "learners", "suites", "action_values", "sensors", "configs", "choices", "errors"),
    *("domains", "counters", "exact_at", "planner_options", "cases", "returns_by_game"),
}


def keys(value, path=""):
    """Yield a path such as `.agents.true` with the keys of the object there."""
    if isinstance(value, list):
        for item in value:
            yield from keys(item, f"{path}[]")
    elif isinstance(value, dict):
        by_name = path.rpartition(".")[2] in BY_NAME
        if not by_name and list(value) != ["value", "low", "high", "count"]:
            yield f"{path or '.'}: {' '.join(value)}"
        for key, inner in value.items():
            yield from keys(inner, f"{path}.{'*' if by_name else key}")


def printed(line):
    duel = find_game("duel")
    hero = json.loads((duel / "decks.jsonl").read_text().splitlines()[0])["class"]
    words = [it.format(duel=duel, hero=hero, fixtures=FIXTURES) for it in line.split()]
    with redirect_stdout(io.StringIO()) as output:
        app([*words, "--json"], standalone_mode=False)
    return json.loads(output.getvalue())


def columns():
    data = fml.load_dataset("logs")
    frames = {
        "Dataset.to_frame()": data.to_frame().filter(regex="^(?!resource_)"),
        "Dataset.to_frame(objects=True)": data.to_frame(objects=True),
        "comparison.episodes": fml.load_comparison("a.db").episodes,
    }
    return [f"{name}: {' '.join(frame.columns)}" for name, frame in frames.items()]


def offered_keys():
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        performance_table(planted=True).head(144).to_csv("table.csv", index=False)
        Path("broken.txt").write_text("BasicGame\n  Sprites\n")
        lines = []
        for line in COMMANDS:
            lines += [f"fml {line}", *(f"  {it}" for it in sorted(set(keys(printed(line)))))]
        return lines + columns()


if __name__ == "__main__":
    print("\n".join(offered_keys()))

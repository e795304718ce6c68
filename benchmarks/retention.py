"""Learn each game on levels 0-2, and play and predict levels 3-4. A second call resumes.

    python benchmarks/retention.py all-122
    python benchmarks/retention.py planning-20 --episodes 5
    python benchmarks/retention.py planning-20 --ms 40 --agents learned

The protocol is that of `fml run`, with the default MCTS and 1,000 test transitions. Datasets and
episodes are shared between calls. After a change to the learner, name another `--run`: that keeps
the datasets and the episodes of the true and the random agent. After any other, empty the folder.
"""

import argparse
import csv
import json
import multiprocessing
import resource
import time
from collections.abc import Callable
from functools import cache, partial
from itertools import product
from pathlib import Path
from statistics import geometric_mean, mean, median
from typing import Any

import msgspec

import fml
import suites
from engine import REFERENCE_SORT_SECONDS, sort_seconds
from engine_rollouts import steps_per_second
from fml.collecting.collect import replay
from fml.common.intervals import retention, win_rate
from fml.evaluation.objects.scorer import score_endings
from fml.experiments.jobs import trials_for
from fml_engine.contract.files import write_atomically

Row = dict[str, Any]
TEST_LEVELS = 3, 4


def stored(path: Path, measure: Callable[[], Any]) -> Any:
    if not path.exists():
        write_atomically(path, msgspec.json.encode(measure()))
    return json.loads(path.read_text())


def dataset_of(game: Any, steps: int, folder: Path) -> fml.Dataset:
    """Return the training data that is kept in a game's folder, collecting it first if need be."""
    if not (folder / "dataset").exists():
        start = time.process_time()
        data = fml.collect(game, levels=[0, 1, 2], steps=steps)
        stored(folder / "collecting.json", lambda: steps / (time.process_time() - start))
        data.save(folder / "dataset")
    return fml.load_dataset(folder / "dataset")


def learn(game: Any, data: fml.Dataset, test_steps: int) -> tuple[Any, Row]:
    start = time.process_time()
    model = fml.TreeModel().fit(data)
    seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    row = {
        "fit_seconds": seconds,
        "megabytes": peak / 1e3,
        "steps_per_second": steps_per_second(model.start(game.reset().observe()), 0.2),
        "wins_seen": sum(episode.outcome == "win" for episode in data.episodes),
        "rules": len(model.explain().splitlines()),
    }
    if test_steps:
        evaluation = fml.evaluate(model, game, steps=test_steps)
        row |= {
            "exact": evaluation.exact.model.value,
            "exact_at_20": evaluation.exact_at[20].model.value,
            "change_f1": evaluation.change_f1.model.value,
            "ceiling": evaluation.ceiling.value,
        }
    return model, row


def play(game: Any, model: Any, agent: str, level: int, seed: int, ms: float | None) -> Row:
    planner = "random" if agent == "random" else fml.MCTS(ms=ms, seed=seed)
    result = fml.play(game, planner, model=model, level=level, seed=seed)
    return {"won": result.won, "actions": result.actions}


def baseline(game: Any, folder: Path, agent: str, level: int, seed: int, ms: float | None) -> Row:
    """Return an episode of the agent "true" or "random", which no change to a learner affects."""
    measure = partial(play, game, None, agent, level, seed, ms)
    return stored(folder / f"{agent}-{level}-{seed}-{ms}.json", measure)


def measure(args: argparse.Namespace, name: str) -> Row:
    game, folder = fml.load_game(suites.game_file(args, name)), args.out / f"{name}-{args.steps}"
    (folder / args.run).mkdir(parents=True, exist_ok=True)
    trials = trials_for(TEST_LEVELS, args.episodes, seed=0)
    fitted = cache(lambda: learn(game, dataset_of(game, args.steps, folder), args.test_steps))
    row = stored(folder / args.run / "model.json", lambda: fitted()[1]) | {"game": name}
    row["collected_a_second"] = json.loads((folder / "collecting.json").read_text())

    def learned(level: int, seed: int) -> Row:
        return play(game, fitted()[0], "learned", level, seed, args.ms)

    def endings(level: int, seed: int, actions: list[str]) -> Any:
        return score_endings(fitted()[0], [replay(game, level, seed, actions, "mcts")])

    for agent, (level, seed) in product(args.agents, trials):
        path = folder / args.run / f"{agent}-{level}-{seed}-{args.ms}.json"
        if agent == "learned":
            played = stored(path, partial(learned, level, seed))
        else:
            played = baseline(game, folder, agent, level, seed, args.ms)
        if agent == "true":
            played["endings"] = stored(path, partial(endings, level, seed, played["actions"]))
        row.setdefault(agent, []).append(played)
    return row


def wins(rows: list[Row], agent: str) -> int:
    return sum(played["won"] for row in rows for played in row[agent])


def print_row(name: str, rows: list[Row], agents: list[str]) -> None:
    cells = [str(wins(rows, agent)) for agent in agents] + [
        str(sum(it["wins_seen"] for it in rows))
    ]
    for key in ("exact", "exact_at_20", "change_f1", "ceiling"):
        values = [row[key] for row in rows if row.get(key) is not None]
        cells.append(f"{mean(values):.3f}" if values else "-")
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def print_play(rows: list[Row], agents: list[str]) -> None:
    """The intervals count each game once."""
    episodes = [len(row[agents[0]]) for row in rows]
    won = {agent: [wins([row], agent) for row in rows] for agent in agents}
    for agent in agents:
        print(f"Win rate, {agent}: {win_rate(won[agent], episodes)}")
    if "learned" in agents and "true" in agents:
        print(f"Retention: {retention(won['learned'], won['true'], episodes)}")
    for outcome in ("win", "loss") * ("true" in agents):
        for figure in ("precision", "recall"):
            parts = [it["endings"][outcome][figure] for row in rows for it in row["true"]]
            hits = sum(round(part["value"] * part["count"]) for part in parts if part["count"])
            print(f"Endings, {outcome}, {figure}: {hits} of {sum(it['count'] for it in parts)}")


def print_models(rows: list[Row], reference: Path) -> None:
    ours, ceiling = (mean(row.get(key) or 0 for row in rows) for key in ("change_f1", "ceiling"))
    if ceiling:
        print(f"Change F1 as a share of its ceiling: {ours / ceiling:.3f}")
    for key in ("collected_a_second", "fit_seconds", "megabytes", "rules"):
        values = [row[key] for row in rows]
        print(f"{key}: median {median(values):.1f}, at most {max(values):.1f}")
    with (reference / "reference-speed.csv").open() as file:
        java = {row["game"]: float(row["steps_per_second"]) for row in csv.DictReader(file)}
    timed, scale = (
        [row for row in rows if row["game"] in java],
        REFERENCE_SORT_SECONDS / sort_seconds(),
    )
    if not timed:
        return
    ours = geometric_mean(row["steps_per_second"] for row in timed)
    ratio = ours / geometric_mean(java[row["game"]] for row in timed) / scale
    print(f"Learned steps/s, geometric mean: {ours:,.0f}, {ratio:.1f}x Java")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--out", type=Path, default=Path("out/retention"))
    parser.add_argument("--steps", type=int, default=20_000)
    parser.add_argument("--test-steps", type=int, default=1_000, help="0 leaves out the accuracy")
    parser.add_argument("--run", default="model", help="the subfolder for what the learner affects")
    parser.add_argument("--episodes", type=int, default=2, help="on each test level")
    parser.add_argument("--ms", type=float, help="in place of 900 calls")
    parser.add_argument("--agents", nargs="+", default=["learned", "true", "random"])
    parser.add_argument("--workers", type=int, default=2)
    args = suites.parse(__doc__, "quick-12", parser)
    crates = fml.load_game("crates")  # loads the compiled code, which the workers inherit
    steps_per_second(
        fml.TreeModel().fit(fml.collect(crates, steps=1_500)).start(crates.reset().observe()), 0.01
    )
    print(f"| game | {' | '.join(args.agents)} | wins seen | exact | at 20 | change F1 | ceiling |")
    print(f"|---|{'--:|' * (len(args.agents) + 5)}", flush=True)
    rows = []
    with multiprocessing.get_context("fork").Pool(args.workers, maxtasksperchild=1) as pool:
        for row in pool.imap(partial(measure, args), args.games):
            rows.append(row)
            print_row(row["game"], [row], args.agents)
    print_row("all", rows, args.agents)
    print()
    print_play(rows, args.agents)
    print_models(rows, args.reference)


if __name__ == "__main__":
    main()

"""Learn each game from nothing, level after level, as `fml learn` does. A second call resumes.

    python benchmarks/learning.py learning-30
    python benchmarks/learning.py zelda sokoban bait --runs 5
    python benchmarks/learning.py deterministic --lost-levels out/retention

With `--lost-levels`, the agent instead starts from each dataset of `retention.py`, and has three
tries at every test level that the frozen model always lost and the true game won.
"""

import argparse
import json
import time
from functools import partial
from pathlib import Path
from statistics import median

import fml
import suites
from fml.agents.learning.playing import play_learning
from fml.common.intervals import retention
from fml.results.learning import standings
from retention import TEST_LEVELS, Row, stored

TRIES = 3


def learn(args: argparse.Namespace, name: str) -> Row:
    starts: dict[str, float] = {}
    (learned,) = fml.learn(
        suites.game_file(args, name),
        out=args.out / name,
        steps=args.steps,
        runs=args.runs,
        on_stage=lambda stage: starts.setdefault(stage.split()[0], time.process_time()),
    )
    own = [run for run in learned.runs if run.agent == "learning"]
    seconds = starts["Playing"] - starts["Learning"] if "Learning" in starts else None
    return {
        "won": {agent: it.levels_won.value for agent, it in standings(learned.runs).items()},
        "levels": len(learned.settings.levels),
        "won_at": [run.won_at for run in own],
        "ms": seconds and 1e3 * seconds / sum(run.steps for run in own),
    }


def from_nothing(args: argparse.Namespace) -> None:
    print(
        "| game | levels won: learning | true | random | at steps | ms a tick |",
        "|---|--:|--:|--:|---|--:|",
        sep="\n",
    )
    rows = []
    for name in args.games:
        rows.append(row := stored(args.out / f"{name}.json", partial(learn, args, name)))
        cells = [
            name,
            *(f"{it:g}" for it in row["won"].values()),
            row["won_at"],
            round(row["ms"] or 0),
        ]
        print(f"| {' | '.join(map(str, cells))} |", flush=True)
    won = {it: [round(args.runs * row["won"][it]) for row in rows] for it in rows[0]["won"]}
    levels = [args.runs * row["levels"] for row in rows]
    print(f"\nOf {sum(levels)} levels:", {agent: sum(counts) for agent, counts in won.items()})
    print(f"Learning over true: {retention(won['learning'], won['true'], levels)}")
    print(f"CPU ms a tick, median: {median(row['ms'] for row in rows if row['ms']):.1f}")


def try_to_win(game: object, data: fml.Dataset, level: int) -> int | None:
    """Return the try that won."""
    agent = fml.LearningAgent(data=data)
    tries = (play_learning(game, agent, level, seed, may_give_up=True) for seed in range(TRIES))
    return next((number for number, result in enumerate(tries, 1) if result.won), None)


def from_frozen(args: argparse.Namespace) -> None:
    tries = []
    for name in args.games:
        folder, game = (
            args.lost_levels / f"{name}-20000",
            fml.load_game(suites.game_file(args, name)),
        )
        for level in TEST_LEVELS:
            frozen, true = (
                any(json.loads(it.read_text())["won"] for it in folder.glob(f"{agent}-{level}-*"))
                for agent in ("model/learned", "true")
            )
            if true and not frozen:
                measure = partial(try_to_win, game, fml.load_dataset(folder / "dataset"), level)
                tries.append(stored(args.out / f"{name}-lost-{level}.json", measure))
                print(f"{name}, level {level}: won at try {tries[-1]}", flush=True)
    print(f"Won within {TRIES} tries: {sum(map(bool, tries))} of {len(tries)}")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--out", type=Path, default=Path("out/learning"))
    parser.add_argument("--steps", type=int, default=2_000)
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--lost-levels", type=Path, help="the --out of retention.py")
    args = suites.parse(__doc__, "learning-10", parser)
    args.out.mkdir(parents=True, exist_ok=True)
    play_learning(fml.load_game("crates"), fml.LearningAgent(), 0, 0, limit=20)  # loads the code
    (from_frozen if args.lost_levels else from_nothing)(args)


if __name__ == "__main__":
    main()

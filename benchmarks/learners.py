"""The four learners on the same transitions. A second call resumes.

    python benchmarks/learners.py deterministic --episodes 0
    python benchmarks/learners.py planning-20

The protocol, the transitions and the true game's episodes are those of retention.py.
"""

import argparse
import multiprocessing
import resource
import time
from functools import cache, partial
from pathlib import Path
from statistics import geometric_mean, mean, median

import fml
import suites
from engine_rollouts import steps_per_second
from fml.common.intervals import retention
from fml.experiments.jobs import trials_for
from fml.models.learners.registry import LEARNERS, make_learner
from retention import TEST_LEVELS, Row, baseline, dataset_of, play, stored


def measure(args: argparse.Namespace, name: str) -> dict[str, Row]:
    game, folder = fml.load_game(suites.game_file(args, name)), args.out / f"{name}-{args.steps}"
    (folder / args.run).mkdir(parents=True, exist_ok=True)
    seconds = {}

    data = cache(partial(dataset_of, game, args.steps, folder))

    @cache
    def model(learner: str) -> fml.TreeModel:
        transitions, start = data(), time.process_time()
        fitted = make_learner(learner).fit(transitions)
        seconds[learner] = time.process_time() - start
        return fitted

    def figures(learner: str) -> Row:
        evaluation = fml.evaluate(model(learner), game, steps=1_000)
        return {
            "exact": evaluation.exact.model.value,
            "change_f1": evaluation.change_f1.model.value,
            "lines": len(model(learner).explain().splitlines()),
            "nodes": sum(map(len, model(learner).dynamics_.trees)),
            "seconds": seconds[learner],
            "megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3,
            "speed": steps_per_second(model(learner).start(game.reset().observe()), 0.2),
        }

    def won(learner: str, level: int, seed: int) -> bool:
        return stored(
            folder / args.run / f"{learner}-{level}-{seed}.json",
            lambda: play(game, model(learner), "learned", level, seed, None),
        )["won"]

    trials = trials_for(TEST_LEVELS, args.episodes, seed=0) if args.episodes else []
    true = sum(baseline(game, folder, "true", *trial, None)["won"] for trial in trials)
    return {
        learner: stored(folder / args.run / f"{learner}.json", partial(figures, learner))
        | {"wins": sum(won(learner, *trial) for trial in trials), "true": true}
        for learner in LEARNERS
    }


def print_row(learner: str, rows: list[Row], episodes: int) -> None:
    column = {key: [row[key] for row in rows if row[key] is not None] for key in rows[0]}
    wins, true = sum(column["wins"]), sum(column["true"])
    kept = retention(column["wins"], column["true"], [episodes / len(rows)] * len(rows))
    cells = [
        *(f"{mean(column[key]):.3f}" for key in ("exact", "change_f1")),
        f"{wins} of {episodes}, true {true}: {kept}" if true else "-",
        *(f"{median(column[key]):,.0f}" for key in ("lines", "nodes", "megabytes")),
        f"{median(column['seconds']):.1f}",
        f"{geometric_mean(column['speed']):,.0f}",
    ]
    print(f"| {learner} | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--out", type=Path, default=Path("out/retention"))
    parser.add_argument("--run", default="model", help="the subfolder for what the learners affect")
    parser.add_argument("--steps", type=int, default=20_000)
    parser.add_argument("--episodes", type=int, default=5, help="on each test level")
    parser.add_argument("--workers", type=int, default=2)
    args = suites.parse(__doc__, "quick-12", parser)
    crates = fml.load_game("crates")  # loads the libraries and the compiled code for the workers
    for learner in LEARNERS:
        fitted = make_learner(learner).fit(fml.collect(crates, steps=300))
        steps_per_second(fitted.start(crates.reset().observe()), 0.01)
    games = []
    with multiprocessing.get_context("fork").Pool(args.workers, maxtasksperchild=1) as pool:
        for name, rows in zip(
            args.games, pool.imap(partial(measure, args), args.games), strict=True
        ):
            games.append(rows)
            print(name, *(f"{it['exact']:.3f}/{it['wins']}" for it in rows.values()), flush=True)
    print(
        "| learner | exact | change F1 | retention | lines | nodes | MB | fit seconds | steps/s |"
    )
    for learner in LEARNERS:
        print_row(learner, [rows[learner] for rows in games], 2 * args.episodes * len(games))


if __name__ == "__main__":
    main()

"""Count the calls that the default planner needs to win, on a learned model and on the true rules.

    python benchmarks/search_parity.py deterministic
    python benchmarks/search_parity.py sokoban bait --levels 3

A level counts if the true agent wins it, and the model predicts each step of that win exactly. The
calls are those of the whole episode: the graph search makes none once it has found its win. Where
the learned model loses, its calls are a lower bound. The datasets are those of retention.py.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

import fml
import suites
from fml.evaluation.objects.states import Encoder
from retention import dataset_of


class Played(NamedTuple):
    won: bool
    calls: int
    actions: list[str]


def play(game: Any, model: Any, level: int, seed: int) -> Played:
    state, planner, calls, actions = game.reset(level, seed), fml.MCTS(seed=seed), 0, []
    searched = model.start(state.observe(), seed=seed) if model else state
    while not state.header.done:
        actions.append(planner.act(searched))
        calls += planner.calls_used
        state.step(actions[-1])
        if model:
            searched.follow(actions[-1], state.observe())
    return Played(state.observe().outcome == "win", calls, actions)


def is_exact(game: Any, model: Any, level: int, seed: int, actions: Sequence[str]) -> bool:
    """Compare objects with their headings, the score, resources and the outcome at each step."""
    state, encoder = game.reset(level, seed), Encoder()
    model_state = model.start(state.observe())
    for action in actions:
        state.step(action)
        seen, predicted = state.observe(), model_state.predict(action)
        if not encoder.snapshot(predicted).matches(encoder.snapshot(seen)):
            return False
        model_state.follow(action, seen)
    return True


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--out", type=Path, default=Path("out/retention"))
    parser.add_argument("--steps", type=int, default=20_000, help="that the models learned from")
    parser.add_argument("--levels", type=int, nargs="+", default=[3, 4])
    parser.add_argument("--seed", type=int, default=0)
    args = suites.parse(__doc__, "deterministic", parser)
    print("| game | level | true calls | learned calls | ratio |\n|---|--:|--:|--:|--:|")
    ratios, lost, left_out = [], 0, []
    for name in args.games:
        game = fml.load_game(suites.game_file(args, name))
        model = fml.TreeModel().fit(dataset_of(game, args.steps, args.out / f"{name}-{args.steps}"))
        for level in args.levels:
            true = play(game, None, level, args.seed)
            if not (true.won and is_exact(game, model, level, args.seed, true.actions)):
                left_out.append(f"{name} {level} ({'inexact' if true.won else 'not won'})")
                continue
            learned = play(game, model, level, args.seed)
            ratios.append(learned.calls / true.calls)
            lost += not learned.won
            calls = f"{true.calls:,} | {learned.calls:,}{'' if learned.won else ', lost'}"
            print(f"| {name} | {level} | {calls} | {ratios[-1]:.2f} |", flush=True)
    print(f"\nLeft out: {', '.join(left_out) or 'none'}")
    if ratios:
        mean = geometric_mean(ratios)
        print(f"Ratio, geometric mean: {mean:.2f} over {len(ratios)} levels, {lost} of them lost")


if __name__ == "__main__":
    main()

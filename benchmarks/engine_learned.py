"""Steps a second of learned models, beside those of the Java framework on the true games.

    python benchmarks/engine_learned.py
    python benchmarks/engine_learned.py islands run --policy explore --steps 20000

Each model is a `TreeModel` of levels 0-2, and is timed as `engine.py` times the engine. The models
are kept in `--out`, so a second call only times them. Empty it after a change to the learner.
"""

import argparse
from pathlib import Path

import fml
import suites
from engine import compare_with_java
from fml_engine.contract.state import State


def learned_state(args: argparse.Namespace, name: str) -> State:
    game = fml.load_game(suites.game_file(args, name))
    path = args.out / f"{name}-{args.policy}-{args.steps}.fml"
    if not path.exists():
        data = fml.collect(game, levels=[0, 1, 2], steps=args.steps, policy=args.policy)
        args.out.mkdir(parents=True, exist_ok=True)
        fml.TreeModel().fit(data).save(path)
    return fml.load_model(path).start(game.reset().observe())


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--out", type=Path, default=Path("out/learned"))
    parser.add_argument("--steps", type=int, default=2_000, help="to fit each model on")
    parser.add_argument("--policy", choices=["random", "explore"], default="random")
    compare_with_java(__doc__, "grid-110", parser, learned_state)


if __name__ == "__main__":
    main()

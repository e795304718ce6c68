"""Learn worlds that show only a grid or a screen, and play on the models. A second call resumes.

    python benchmarks/grids.py minatar --steps 50000 --calls 2000 --episodes 20
    python benchmarks/grids.py minigrid --episodes 20
    python benchmarks/grids.py quick-12 --shown objects      # or grid, or rgb

MinAtar needs `pip install minatar`; asterix and seaquest are kept for reporting. A VGDL game is
learned on levels 0-2 and played on 3-4, with its actions and channels shuffled. A win pays 100.
After a change to the learner, name another `--run`, which keeps the datasets.
"""

import argparse
import time
from functools import cache, partial
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

import fml
import suites
from engine_rollouts import steps_per_second
from fml.common.intervals import mean_of
from own_worlds import minatar
from retention import Row, stored

MINATAR = "asterix", "breakout", "freeway", "seaquest", "space_invaders"
MINIGRID = "Dynamic-Obstacles-6x6", "KeyCorridorS3R2", "DoorKey-8x8-pixels"
_OUTCOME = 100


class Bare(gymnasium.Wrapper):
    """Some levels of a VGDL game as an environment that tells nothing by names or order."""

    def __init__(self, path: Path, shown: str, levels: tuple[int, ...]) -> None:
        super().__init__(fml.to_gymnasium(fml.load_game(path), observation=shown))
        rng, channels = np.random.default_rng(0), self.observation_space.shape[2]
        self._order = rng.permutation(channels) if shown == "grid" else np.arange(channels)
        self._buttons, self._levels = rng.permutation(self.action_space.n), levels

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        level = self._levels[(seed or 0) % len(self._levels)]
        return self.env.reset(seed=seed, options={"level": level})[0][..., self._order], {}

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        board, reward, terminated, truncated, info = self.env.step(self._buttons[action])
        reward += _OUTCOME * {"win": 1, "loss": -1, None: 0}[info["outcome"]]
        return board[..., self._order], reward, terminated, truncated, {}


def minigrid(name: str) -> Any:
    from minigrid.wrappers import RGBImgObsWrapper

    env = gymnasium.make(f"MiniGrid-{name.removesuffix('-pixels')}-v0")
    return RGBImgObsWrapper(env) if name.endswith("-pixels") else env


def worlds(args: argparse.Namespace, name: str) -> tuple[Any, list[int], Any, list[int]]:
    """Return the game to learn and its levels, and those to play."""
    if name.startswith("MinAtar/"):
        game = fml.load_game(partial(minatar, name.split("/")[1]), max_ticks=args.max_ticks)
        return game, [0], game, [1]
    if name in MINIGRID:
        plain, judged = (
            fml.load_game(partial(minigrid, name), win=it) for it in (None, "reward>0")
        )
        return plain, [0], judged, [1]
    if args.shown == "objects":
        game = fml.load_game(suites.game_file(args, name))
        return game, [0, 1, 2], game, [3, 4]
    ends = {"win": f"reward>{_OUTCOME / 2}", "loss": f"reward<{-_OUTCOME / 2}", "max_ticks": 2_000}
    train, test = (
        fml.load_game(partial(Bare, suites.game_file(args, name), args.shown, it), **ends)
        for it in ((0, 1, 2), (3, 4))
    )
    return train, [0], test, [1]


def measure(args: argparse.Namespace, name: str) -> list[Row]:
    train, train_levels, test, test_levels = worlds(args, name)
    folder = args.out / f"{name.replace('/', '-')}-{args.shown}-{args.steps}"
    (folder / args.run).mkdir(parents=True, exist_ok=True)

    @cache
    def model() -> Any:
        if not (folder / "dataset").exists():
            fml.collect(train, levels=train_levels, steps=args.steps).save(folder / "dataset")
        return fml.TreeModel().fit(fml.load_dataset(folder / "dataset"))

    def describe() -> Row:
        start, dynamics = time.process_time(), model().dynamics_
        state = model().start(test.reset(test_levels[0]).observe())
        return {
            "model": type(dynamics).__name__,
            "seconds": round(time.process_time() - start),
            "steps/s": round(steps_per_second(state.for_planning(), 0.3)),
        }

    def play(seed: int) -> Row:
        planner = "random" if args.agent == "random" else fml.MCTS(calls=args.calls, seed=seed)
        on, level = (
            model() if args.agent == "learned" else None,
            test_levels[seed % len(test_levels)],
        )
        result = fml.play(test, planner, model=on, level=level, seed=seed)
        return {"won": result.won, "score": result.score, "ticks": result.ticks}

    about = stored(folder / args.run / "model.json", describe) if args.agent == "learned" else ""
    stem = f"{args.agent}-{args.calls}-{args.max_ticks}"
    played = [
        stored(folder / args.run / f"{stem}-{seed}.json", partial(play, seed))
        for seed in range(args.episodes)
    ]
    wins, returns = sum(it["won"] for it in played), mean_of([it["score"] for it in played])
    print(f"{name}: {wins} wins of {len(played)}; return {returns}; {about}", flush=True)
    return played


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--out", type=Path, default=Path("out/grids"))
    parser.add_argument("--shown", choices=["objects", "grid", "rgb"], default="grid")
    parser.add_argument("--agent", choices=["learned", "true", "random"], default="learned")
    parser.add_argument("--steps", type=int, default=20_000)
    parser.add_argument("--calls", type=int, default=900)
    parser.add_argument("--episodes", type=int, default=4)
    parser.add_argument("--max-ticks", type=int, default=2_500, help="of MinAtar")
    parser.add_argument("--run", default="model", help="the subfolder for what the learner affects")
    others = {"minatar": [f"MinAtar/{it}" for it in MINATAR], "minigrid": list(MINIGRID)}
    args = suites.parse(__doc__, "quick-12", parser, others)
    played = [row for name in args.games for row in measure(args, name)]
    print(f"Wins: {sum(it['won'] for it in played)} of {len(played)}")


if __name__ == "__main__":
    main()

"""Learn worlds that show only a grid or a screen, and play on the models."""

from functools import cache, partial
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

import fml
from fml.common.intervals import mean_of
from fml_engine.contract.state import Game
from harness import suites
from harness.results import Row
from measures.environments import MINATAR_TICKS, load
from measures.keeping import stored, stored_model
from measures.rollouts import steps_per_second
from measures.summaries import with_interval

_OUTCOME = 100  # what a win pays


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


def minatar(name: str, max_ticks: int = MINATAR_TICKS, **sizes: int) -> Row:
    game = load(f"MinAtar/{name}", max_ticks=max_ticks)
    return _learn_and_play(f"MinAtar-{name}", (game, [0]), (game, [1]), **sizes)


def minigrid(name: str, **sizes: int) -> Row:
    """Training is told no win."""
    plain, judged = (fml.load_game(partial(_minigrid, name), win=it) for it in (None, "reward>0"))
    return _learn_and_play(name, (plain, [0]), (judged, [1]), **sizes)


def vgdl(name: str, shown: list[str], **sizes: int) -> Row:
    """Count the wins on levels 3-4 when a game is shown as "objects", a "grid" or in "rgb"."""
    ends = {"win": f"reward>{_OUTCOME / 2}", "loss": f"reward<{-_OUTCOME / 2}", "max_ticks": 2_000}
    path, splits, row = suites.game_file(name), (suites.TRAINING_LEVELS, suites.TEST_LEVELS), {}
    for way in shown:
        train, test = (
            (fml.load_game(path), levels)
            if way == "objects"
            else (fml.load_game(partial(Bare, path, way, tuple(levels)), **ends), [number])
            for number, levels in enumerate(splits)
        )
        played = _learn_and_play(f"{name}-{way}", train, test, **sizes)
        row |= {"episodes": played["episodes"], way: played["wins"]}
    return row


def _minigrid(name: str) -> Any:
    from minigrid.wrappers import RGBImgObsWrapper

    env = gymnasium.make(f"MiniGrid-{name.removesuffix('-pixels')}-v0")
    return RGBImgObsWrapper(env) if name.endswith("-pixels") else env


def _learn_and_play(
    title: str,
    train: tuple[Game, list[int]],
    test: tuple[Game, list[int]],
    episodes: int,
    steps: int = 20_000,
    calls: int = 900,
) -> Row:
    """`train` and `test` are each a game with its levels."""
    folder, (game, levels) = Path("grids", f"{title}-{steps}"), test

    @cache
    def model() -> fml.TreeModel:
        collect = partial(fml.collect, train[0], levels=train[1], steps=steps)
        return stored_model(folder / "model.fml", collect)

    def play(seed: int) -> Row:
        planner, level = fml.MCTS(calls=calls, seed=seed), levels[seed % len(levels)]
        result = fml.play(game, planner, model=model(), level=level, seed=seed)
        return {"won": result.won, "score": result.score}

    played = [stored(folder / f"{calls}-{it}.json", partial(play, it)) for it in range(episodes)]
    start = model().start(game.reset(levels[0]).observe())
    return {
        "episodes": episodes,
        "wins": sum(it["won"] for it in played),
        **with_interval("return", mean_of([it["score"] for it in played])),
        "steps_per_second": steps_per_second(start.for_planning(), 0.3),
    }

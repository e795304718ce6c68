"""Learn a Gymnasium environment, and play unseen seeds on the model and on the true one."""

import time
from collections import Counter
from collections.abc import Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import fml
from fml.common.intervals import mean_of
from fml_engine.contract.state import Game
from harness.results import Row
from measures.keeping import stored
from measures.summaries import with_interval

MINATAR_TICKS = 2_500
DOOR_KEY = "MiniGrid-DoorKey-{0}x{0}-v0".format
WINS = {
    "Taxi-v4": "terminated",
    "FrozenLake-v1": "reward>0",
    "CartPole-v1": "truncated",
    "MountainCar-v0": "terminated",
    "Acrobot-v1": "terminated",
    "Pendulum": None,
    DOOR_KEY(8): "reward>0",
}
TRAINED_ON = {DOOR_KEY(8): [DOOR_KEY(5), DOOR_KEY(6)]}


def minatar(game: str) -> Any:
    from minatar.gym import BaseEnv

    return BaseEnv(game, use_minimal_action_set=True)


def load(name: str, **options: Any) -> Game:
    if name.startswith("MinAtar/"):
        return fml.load_game(partial(minatar, name.split("/")[1]), **options)
    return fml.load_game("Pendulum-v1,action_choices=3" if name == "Pendulum" else name, **options)


def learn_and_play(
    name: str,
    agents: Sequence[str] = ("mcts on model", "random"),
    steps: int = 50_000,
    episodes: int = 20,
    calls: int = 900,
    max_ticks: int | None = None,
) -> list[Row]:
    """Return a row for each agent. Training is told no win, which only counts the episodes."""
    game = load(name, max_ticks=max_ticks)
    judged = load(name, max_ticks=max_ticks, win=WINS.get(name))
    learned, rows = cache(partial(_learn, name, steps)), []

    def play(agent: str) -> Row:
        planner, _, on_model = agent.partition(" on ")
        model, figures = learned() if on_model else (None, {})
        spec = planner if planner == "random" else f"{planner},calls={calls}"
        results = [fml.play(game, spec, model=model, level=1, seed=it) for it in range(episodes)]
        wins = sum(list(it.observations(judged))[-1].outcome == "win" for it in results)
        row = {"case": f"{name}, {agent}", "episodes": episodes, "wins": wins}
        return row | with_interval("return", mean_of([it.score for it in results])) | figures

    for agent in agents:
        path = Path("environments", name, f"{agent}-{steps}-{episodes}-{calls}-{max_ticks}.json")
        rows.append(stored(path, partial(play, agent)))
    return rows


def _learn(name: str, steps: int) -> tuple[fml.TreeModel, Row]:
    sources, start, data = TRAINED_ON.get(name, [name]), time.process_time(), fml.Dataset()
    for source in sources:
        data += fml.collect(load(source), steps=steps // len(sources))
    model = fml.TreeModel().fit(data)
    figures = {"learning_seconds": time.process_time() - start}
    return model, figures | (_probability_errors(model, data) if name == "FrozenLake-v1" else {})


def _probability_errors(model: fml.TreeModel, data: fml.Dataset, draws: int = 20_000) -> Row:
    """Return the largest error over the pairs of state and action that were tried 500 times."""
    import gymnasium

    table, errors = gymnasium.make("FrozenLake-v1").unwrapped.P, []
    tries = data.to_frame().value_counts(["s0", "action"])
    for state, action in tries[tries >= 500].index:
        guess, gaps = model.start({"s0": state}), Counter[float]()
        for seed in range(draws):
            twin = guess.copy(seed=seed)
            twin.step(action)
            gaps[twin.observe().values[0]] += 1 / draws
        for chance, result, *_ in table[int(state)][int(action)]:
            gaps[result] -= chance
        errors.append(max(map(abs, gaps.values())))
    return {"pairs": len(errors), "probability_error": max(errors, default=None)}

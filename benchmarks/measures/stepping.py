"""The speed of the engine and of learned models, on one core, in CPU time."""

import random
from functools import partial
from pathlib import Path

import fml
from fml_engine.contract.state import State
from harness import suites
from harness.results import Row
from measures import java
from measures.keeping import stored_model
from measures.rollouts import DEPTH, best_rate, steps_per_second


def engine(suite: str, rounds: int = 4) -> list[Row]:
    states = {name: suites.load(name).reset() for name in suites.games_of([suite])}
    return _beside_java(states, rounds)


def models(suite: str, steps: int = 2_000, policy: str = "random", rounds: int = 4) -> list[Row]:
    """Time a `TreeModel` of each game's levels 0-2."""
    states, options = {}, {"levels": suites.TRAINING_LEVELS, "steps": steps, "policy": policy}
    for name in suites.games_of([suite]):
        print(f"  fitting {name}", flush=True)
        game, path = suites.load(name), Path("stepping", f"{name}-{policy}-{steps}.fml")
        model = stored_model(path, partial(fml.collect, game, **options))
        states[name] = model.start(game.reset().observe())
    return _beside_java(states, rounds)


def from_python(name: str) -> Row:
    """Time a `copy` and a `step`. After 10 of them, play returns to the start of level 0."""
    root = suites.load(name).reset()
    return {"microseconds": 1e6 / best_rate(partial(_copy_and_step, root, _draw_plays(root)), 0.15)}


def _beside_java(states: dict[str, State], rounds: int) -> list[Row]:
    """The best time of each game and of the sorting loop counts, as a machine has slow spells."""
    theirs, speed, rates = java.reference_rates(), 0.0, dict.fromkeys(states, 0.0)
    for _ in range(rounds):
        speed = max(speed, java.machine_speed())
        for name, state in states.items():
            rates[name] = max(rates[name], steps_per_second(state, 0.06))
    return [
        {
            "case": name,
            "steps_per_second": rate,
            "times_java": rate / theirs[name] / speed,
            "machine_speed": speed,
        }
        for name, rate in rates.items()
    ]


def _draw_plays(root: State) -> list[list[str]]:
    """Return random plays that stop where the game does, since a step after that costs nothing."""
    chance, plays = random.Random(0), []
    for _ in range(20):
        state, play = root.copy(), []
        while len(play) < DEPTH and not (seen := state.observe()).done:
            play.append(chance.choice(seen.actions or ("NIL",)))
            state.step(play[-1])
        plays.append(play)
    return plays


def _copy_and_step(root: State, plays: list[list[str]], count: int) -> int:
    steps = 0
    for number in range(count):
        state, play = root, plays[number % len(plays)]
        for action in play:
            state = state.copy()
            state.step(action)
        steps += len(play)
    return steps

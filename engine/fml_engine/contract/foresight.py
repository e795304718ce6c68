"""Find out whether the copies of a user's state repeat its random draws.

A planner on such copies would know the future. Two tests look for it: one finds the generators that
a copy carries along, and one compares episodes from several seeds, which needs no generator.
Both refuse only what changes an observation, so a deterministic state always passes.
"""

import gc
import random
from collections import deque
from collections.abc import Callable, Iterator
from itertools import combinations
from types import ModuleType
from typing import Any

import numpy as np

from fml_engine.contract.compiled.generator import reseed
from fml_engine.contract.errors import InputError
from fml_engine.contract.seeds import derive_seed
from fml_engine.contract.state import State, as_observation, copy_of

Future = Callable[[Any, int], list[object]]
"""Steps a state by the random actions of a numbered trial, and returns all that it showed."""

TRIAL_STEPS = 40
_TRIALS = 4
_MOVES = 16  # of an episode, from one round of trials to the next
_SEEDS = 6  # episodes that are compared in a trial
_COPIES = 20  # a sound `copy` passes for a faulty one with a probability of at most 4**-20
_MOST_OBJECTS = 50_000  # that are searched for generators


class ForesightError(InputError):
    """A state's copies repeat its random draws."""

    @classmethod
    def of(cls, state: object) -> "ForesightError":
        return cls(
            f"{type(_unwrapped(state)).__name__} is stochastic, and its copies repeat its random "
            "draws, so a planner would foresee them; write copy(self, seed=None), and given a "
            "seed, let it draw anew all that is not yet seen, as with "
            "twin.random = random.Random(seed)"
        )


def is_custom(state: object) -> bool:
    """Tell whether a state or a game was written outside fml."""
    return not type(_unwrapped(state)).__module__.startswith(("fml.", "fml_engine.", "fml_search."))


def _unwrapped(state: object) -> object:
    return getattr(state, "__wrapped__", state)


def observed_future(state: Any, trial: int) -> list[object]:
    rng, shown = random.Random(trial), list[object]()
    while True:
        seen = as_observation(state.observe())
        arrays = (np.asarray(it).tobytes() for it in (seen.values, seen.grid) if it is not None)
        facts = seen.score, seen.done, seen.outcome, seen.health, dict(seen.resources)
        shown.append((*facts, tuple(seen.actions), seen.objects.tolist(), *arrays))
        if seen.done or not seen.actions or len(shown) > TRIAL_STEPS:
            return shown
        state.step(rng.choice(seen.actions))


def without_foresight(
    state: Any, move: int, future: Future = observed_future, real: Any = None
) -> Any:
    """Return the state, unless its copies carry a generator that their seed does not change.

    Then refuse it if that generator changes what happens. If no trial shows so, the effect may
    just be rare, so return a copy in which the generator is seeded anew. `move` counts from 0.
    If the state determinises a `real` one, only the generators that it has from there count.
    """
    if not is_custom(state):
        return state
    twin, other = copy_of(state, 1), copy_of(state if real is None else real, 2)
    if not _reseed_copied(twin, other):
        return state
    for trial in range(0 if move % _MOVES else _TRIALS):
        changed, unchanged = copy_of(state, trial), copy_of(state, trial)
        _reseed_copied(changed, other, trial)
        expected = future(unchanged, trial)
        if future(changed, trial) != expected and all(
            future(copy_of(state, seed), trial) == expected for seed in range(_COPIES)
        ):
            raise ForesightError.of(state)
    return twin


def require_fresh_copies(start: Callable[[int], Any]) -> None:
    """Refuse if two seeds start alike and go on differently, and all copies go on as their source.

    `start` makes the first state of an episode from a seed.
    """
    states = [start(derive_seed(number, "chance")) for number in range(_SEEDS)]
    for trial in range(_TRIALS):
        futures = [observed_future(copy_of(state, trial), trial) for state in states]
        for (one, first), (other, second) in combinations(zip(states, futures, strict=True), 2):
            if first[0] == second[0] and first != second:
                pairs = enumerate(zip(first, second, strict=False))
                end = next(tick for tick, (left, right) in pairs if left != right) + 1
                if all(
                    observed_future(copy_of(state, seed), trial)[:end] == expected[:end]
                    for seed in range(_COPIES)
                    for state, expected in ((one, first), (other, second))
                ):
                    raise ForesightError.of(one)
                break


def _reseed_copied(twin: object, other: object, number: int = 0) -> bool:
    """Reseed the generators that are equal in two copies, and return whether there were any."""
    copied = list(_equal_generators(twin, other))
    for place, generator in enumerate(copied):
        seed = derive_seed(number, "copied generator", place, _snapshot(generator) or "")
        if isinstance(generator, State):
            reseed(generator.header.generator, seed)
        elif isinstance(generator, np.random.Generator):
            generator.bit_generator.state = type(generator.bit_generator)(seed).state
        else:
            getattr(generator, "manual_seed", generator.seed)(seed)
    return bool(copied)


def _equal_generators(one: object, other: object) -> Iterator[Any]:
    """Walk through two copies side by side, leaving out what they share."""
    pairs, visited = deque([(one, other)]), set[int]()
    while pairs and len(visited) < _MOST_OBJECTS:
        left, right = pairs.popleft()
        if left is right or type(left) is not type(right) or id(left) in visited:
            continue
        visited.add(id(left))
        if (snapshot := _snapshot(left)) is not None:
            if snapshot == _snapshot(right):
                yield left
        elif not isinstance(left, type | ModuleType):
            pairs.extend(zip(gc.get_referents(left), gc.get_referents(right), strict=False))


def _snapshot(thing: Any) -> str | None:
    """The state of a generator of Python's, NumPy's, PyTorch's or ours; None for anything else."""
    if isinstance(thing, random.Random) and not isinstance(thing, random.SystemRandom):
        return str(hash(thing.getstate()[1]))
    if isinstance(thing, np.random.Generator):
        return str(thing.bit_generator.state)
    if isinstance(thing, np.random.RandomState):
        return str(thing.get_state(legacy=False))
    if isinstance(thing, State):
        return str(thing.header.generator.state)
    if hasattr(type(thing), "manual_seed") and hasattr(type(thing), "get_state"):
        return str(thing.get_state().tolist())
    return None

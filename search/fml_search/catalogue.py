"""Planners by name. Options follow after commas: `rhea,length=14,shift_buffer=true`."""

import contextlib
from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec

from fml_engine.contract.errors import InputError, suggest
from fml_search.baselines import OLETS, FlatMonteCarlo, OneStep, RandomAgent, RandomSearch
from fml_search.best_first import BestFirst
from fml_search.mcts import MCTS
from fml_search.rhea import RHEA
from fml_search.searcher import Searcher

Named = Searcher | RandomAgent
PLANNERS: dict[str, Callable[..., Named]] = {
    "mcts": MCTS,
    "maastcts2": partial(MCTS, preset="maastcts2"),
    "sample": partial(MCTS, preset="sample"),
    "rhea": RHEA,
    "olets": OLETS,
    "randomsearch": RandomSearch,
    "flatmc": FlatMonteCarlo,
    "onestep": OneStep,
    "bestfirst": BestFirst,
    "random": RandomAgent,
}


def parse_planner(text: str) -> tuple[str, dict[str, Any]]:
    """Return the name and the options."""
    name, *items = (part.strip() for part in text.split(","))
    if name.lower() not in PLANNERS:
        raise InputError(f"unknown planner {name!r}; {suggest(name, PLANNERS)}")
    options: dict[str, Any] = {}
    for item in items:
        key, equals, value = (part.strip() for part in item.partition("="))
        if not equals or key in options:
            raise InputError(f"planner {text!r}: at {item!r}, write each option once as name=value")
        options[key] = value
        with contextlib.suppress(msgspec.DecodeError):
            options[key] = msgspec.json.decode(value.lower())
    return name.lower(), options


def make_planner(
    text: str, *, calls: int | None = None, ms: float | None = None, seed: int = 0, **more: Any
) -> Named:
    """A budget among the options in `text` takes the place of `calls` and `ms`."""
    name, options = parse_planner(text)
    options |= more
    if "seed" in options:
        raise InputError(f"planner {text!r}: leave out the seed, which each episode sets")
    if "self" in options:  # no constructor can be given that keyword
        raise InputError(f"planner {text!r}: unknown option 'self'; leave it out")
    if name == "random":
        if options:
            raise InputError(f"planner {text!r}: the random agent has no options; leave them out")
        return RandomAgent(seed=seed)
    if not options.keys() & {"calls", "ms"}:
        options |= {"calls": calls, "ms": ms}
    try:
        return PLANNERS[name](seed=seed, **options)
    except InputError as error:
        raise InputError(f"planner {text!r}: {error}") from None

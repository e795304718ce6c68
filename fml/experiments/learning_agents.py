"""The agents of `fml.learn`: ours by name with options, and users' own."""

import copy
import inspect
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from fml.agents.learning.agent import LearningAgent
from fml.common.labels import default_label, labelled, split_label
from fml.models.learners.registry import load_model
from fml.results.learning import BASELINES
from fml_engine.contract.custom import import_name, import_named, is_import_name, takes
from fml_engine.contract.errors import InputError, suggest
from fml_engine.contract.files import as_path, read_stored
from fml_engine.contract.identity import fingerprint
from fml_engine.contract.options import parse_options

OURS = "learning"
_OPTIONS = "learner", "planner", "model", "calls", "ms"
_WAY_OUT = f"give {OURS}, or a class with act(seen) and follow(action, seen) as module:Class"


class Learner(NamedTuple):
    """A learning agent that can be made anew for each seed."""

    label: str
    make: Callable[..., Any]
    keywords: dict[str, Any]
    code: str | None  # the fingerprint of a user's agent, or of a given model
    is_ours: bool = False

    def __call__(self, seed: int) -> Any:
        agent = self.make(**self.keywords | ({"seed": seed} if takes(self.make, "seed") else {}))
        if not all(callable(getattr(agent, it, None)) for it in ("act", "follow")):
            raise InputError(f"agent {self.label} does not learn; {_WAY_OUT}")
        return agent


def resolve_learners(given: object, ours: dict[str, Any], budget: dict[str, Any]) -> list[Learner]:
    """Resolve texts, classes and functions that make an agent, and agents, which are copied.

    `ours` has options for those of our agents that do not name them. `budget`, which is calls or
    ms, is for all that name none.
    """
    items, learners = labelled("agents", given), dict[str, Learner]()
    for label, item in items:
        if isinstance(item, str):
            text, label = split_label(item, label)
            label = label or default_label(text, [it for _, it in items])
            learner = _named(text, label, ours, budget)
        else:
            learner = _own(item, label or import_name(item).rpartition(":")[2], {}, budget)
        if learner.label in (*learners, *BASELINES):
            raise InputError(f"two agents are called {learner.label!r}; give each its own label")
        learners[learner.label] = learner
    return list(learners.values())


def _named(text: str, label: str, ours: dict[str, Any], budget: dict[str, Any]) -> Learner:
    name, options = parse_options(text, "agent")
    if is_import_name(name):
        return _own(import_named(name), label, options, budget)
    if name.lower() != OURS:
        raise InputError(f"agent {name!r} does not learn; {_WAY_OUT}")
    for key in options.keys() - set(_OPTIONS):
        way_out = f"{suggest(key, _OPTIONS)} (a planner's own options go in --planner)"
        raise InputError(f"agent {text!r}: unknown option {key!r}; {way_out}")
    options = ours | options
    keywords = ({} if options.keys() & {"calls", "ms"} else budget) | options
    content = b""
    if "model" in options:
        path = as_path(str(options["model"]))
        keywords["model"], content = load_model(path), read_stored(path)
    LearningAgent(**keywords)  # refuses bad options
    code = fingerprint(sorted((k, v) for k, v in options.items() if k != "model"), content)
    said = [f"{key}={Path(str(it)).name}" for key, it in ours.items() if key != "planner"]
    label = ",".join([label, *said]) if label == text else label
    return Learner(label, LearningAgent, keywords, code, is_ours=True)


def _own(source: Any, label: str, options: dict[str, Any], budget: dict[str, Any]) -> Learner:
    if hasattr(source, "act") and not isinstance(source, type):
        return Learner(label, partial(_copy_of, source), {}, fingerprint(source))
    if not callable(source):
        raise InputError(f"an agent is {source!r:.60}; {_WAY_OUT}")
    keywords = {key: value for key, value in budget.items() if takes(source, key)} | options
    if isinstance(source, type) and not hasattr(source, "follow"):
        raise InputError(f"agent {label} does not learn; {_WAY_OUT}")
    try:
        inspect.signature(source).bind(**keywords | ({"seed": 0} if takes(source, "seed") else {}))
    except TypeError as error:
        raise InputError(f"agent {label}: {error}; give its options as name=value") from None
    return Learner(label, source, keywords, fingerprint(source, sorted(options.items())))


def _copy_of(agent: Any, seed: int) -> Any:
    """Return an agent as it is now. One of ours takes the seed."""
    twin = copy.deepcopy(agent)
    if isinstance(twin, LearningAgent):
        twin.seed = seed
    return twin

"""What tells one environment from another."""

import random
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import gymnasium
import numpy as np

from fml_engine.contract.files import without_folders
from fml_engine.contract.identity import fingerprint
from fml_engine.gym.actions import Choices
from fml_engine.gym.copying import layers_of
from fml_engine.gym.leases import Maker

_LONGEST_NAME = 100


def name_of(env: Any, factory: Callable[[], Any], choices: Choices) -> str:
    """Return an environment's id or class, followed by the literals that it was made with.

    Those are the arguments of a `partial`, and the keywords that differ from its registration.
    """
    spec = env.unwrapped.spec
    usual = gymnasium.registry.get(spec.id, spec).kwargs if spec else {}
    arguments, given = (factory.args, factory.keywords) if type(factory) is partial else ((), {})
    keywords = (spec.kwargs if spec else {}) | given | {"action_choices": choices}
    parts = [spec.id if spec else type(env.unwrapped).__name__]
    parts += [_text(it) for it in arguments if _is_literal(it) and it != parts[0]]
    for key, value in keywords.items():
        if _is_literal(value) and repr(value) != repr(usual.get(key)):
            parts += [key, _text(value)]
    return re.sub(r"[^\w.-]", "-", "-".join(parts))[:_LONGEST_NAME]


def _is_literal(value: object) -> bool:
    if isinstance(value, dict | list | tuple):
        return all(map(_is_literal, value.items() if isinstance(value, dict) else value))
    return isinstance(value, int | float | str | None)


def _text(value: object) -> str:
    if isinstance(value, dict | list | tuple):
        return "_".join(map(_text, value.items() if isinstance(value, dict) else value))
    return without_folders(str(value))


def digest_of(maker: Maker, factory: Callable[[], Any], *settings: Any) -> str:
    """Fingerprint the factory, and an environment of it with all its wrappers.

    That is taken after a seeded reset, since a new one may hold random draws.
    """
    with _seeded_globally(), maker() as lease:
        with suppress(Exception):  # playing meets it again, and explains it
            _reset_without_clocks(lease.env)
        return fingerprint(factory, *settings, made=lease.env)


def _reset_without_clocks(env: Any) -> None:
    """Reset twice on one seed, and zero the floats that then differ, such as the time."""
    layers = [it.__dict__ for it in layers_of(env)]
    env.reset(seed=0)
    before = [dict(it) for it in layers]
    env.reset(seed=0)
    for first, layer in zip(before, layers, strict=True):
        reals = (name for name, value in layer.items() if type(value) is float)
        layer |= {name: 0.0 for name in reals if first.get(name) != layer[name]}


@contextmanager
def _seeded_globally() -> Iterator[None]:
    """Seed the global generators within this block, since many environments draw from those."""
    python, numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)  # noqa: NPY002

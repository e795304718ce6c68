"""What tells one environment from another."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from fml_engine.contract.identity import fingerprint
from fml_engine.gym.copying import layers_of
from fml_engine.gym.leases import Maker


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

"""Carry over to a worker what a script has set in the user's modules, as by `agents.DEPTH = 3`.

A worker imports those modules anew. So it is sent the globals and class attributes that
`fingerprint` has read, and takes each one that differs from its own once the module is imported.
"""

import functools
import pickle
import sys
from collections import defaultdict
from contextlib import suppress
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

import cloudpickle

from fml_engine.contract.identity import NAMES_READ, digest_of_value

Values = dict[str, list[tuple[tuple[str, ...], str, bytes]]]
"""By module: the path of attributes to a value, its digest and its pickle."""

_waiting: Values = {}  # for modules that are not imported yet


def values_read() -> Values:
    """Collect the values to send. What cannot be pickled is left to the worker's own import."""
    values: Values = defaultdict(list)
    for module, *path in sorted(NAMES_READ.copy()):
        with suppress(Exception):
            value = vars(functools.reduce(getattr, path[:-1], sys.modules[module]))[path[-1]]
            entry = tuple(path), digest_of_value(value), cloudpickle.dumps(value)
            values[module].append(entry)
    return dict(values)


def adopt(values: Values) -> None:
    """Set the values in modules that are imported already, and in the others once they are."""
    _waiting.clear()
    _waiting.update(values)
    NAMES_READ.update((module, *it[0]) for module in values for it in values[module])
    if values and _ImportHook not in sys.meta_path:
        sys.meta_path.insert(0, _ImportHook)
    for module in [it for it in values if it in sys.modules]:
        _set_values(module)


def _set_values(module: str) -> None:
    for path, digest, pickled in _waiting.pop(module, ()):
        with suppress(AttributeError):  # the file was edited since the script imported it
            owner = functools.reduce(getattr, path[:-1], sys.modules[module])
            if path[-1] not in vars(owner) or digest_of_value(vars(owner)[path[-1]]) != digest:
                setattr(owner, path[-1], pickle.loads(pickled))


class _ImportHook:
    @classmethod
    def find_spec(cls, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        if name not in _waiting:
            return None
        specs = (it.find_spec(name, path, target) for it in sys.meta_path if it is not cls)
        spec: Any = next(filter(None, specs), None)
        if spec and spec.has_location:
            execute = spec.loader.exec_module

            def execute_and_set(module: ModuleType) -> None:
                execute(module)
                _set_values(name)

            spec.loader.exec_module = execute_and_set
        return spec  # type: ignore[no-any-return]

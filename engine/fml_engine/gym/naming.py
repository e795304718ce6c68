"""The names that an environment has for its channels, symbols and actions.

Its `metadata` goes first, under "channels", "symbols" and "actions". Each is a list, or a mapping
between numbers and names.
"""

import enum
from collections.abc import Iterator, Mapping
from numbers import Integral
from typing import Any

import gymnasium

from fml_engine.contract.errors import InputError
from fml_engine.gym.copying import layers_of

_DEPTH = 2  # of the attributes in which an environment's game may lie


def channel_names(env: Any, count: int) -> tuple[str, ...]:
    """Failing the metadata, take an attribute `channels` that names just so many."""
    found = (_numbered(getattr(it, "channels", None)) for it in _parts(env.unwrapped, _DEPTH))
    fitting = (it for it in found if it and sorted(it) == list(range(count)))
    own = next(fitting, {}) if _passes_on(env, gymnasium.ActionWrapper) else {}
    names = _stated(env, "channels", count) or own
    return tuple(names.get(number, f"channel {number}") for number in range(count))


def symbol_names(env: Any) -> dict[int, str]:
    return _stated(env, "symbols", None)


def action_meanings(env: Any, actions: tuple[str, ...]) -> dict[str, str]:
    """Failing the metadata, take `get_action_meanings()` or an enumeration `actions`."""
    world, names = env.unwrapped, _stated(env, "actions", len(actions))
    if not names and _passes_on(env, gymnasium.ObservationWrapper):
        meanings = getattr(world, "get_action_meanings", lambda: getattr(world, "actions", None))
        own = _numbered(meanings()) or {}
        names = own if sorted(own) == list(range(len(actions))) else {}
    return {actions[number]: name for number, name in names.items()}


def _passes_on(env: Any, harmless: type) -> bool:
    """Tell whether no wrapper can have reordered what the innermost environment names."""
    wrappers = (it for it in layers_of(env) if it is not env.unwrapped)
    is_plain = (
        isinstance(it, harmless) or type(it).__module__ == "gymnasium.wrappers.common"
        for it in wrappers
    )
    return all(is_plain)


def _stated(env: Any, key: str, count: int | None) -> dict[int, str]:
    if (given := env.metadata.get(key)) is None:
        return {}
    names = _numbered(given)
    if names is None or (count is not None and not set(names) <= set(range(count))):
        most = "" if count is None else f" up to {count}"
        way_out = f"give a list of{most} different names"
        raise InputError(f"its metadata has {key} {given!r:.60}; {way_out}")
    return names


def _numbered(given: Any) -> dict[int, str] | None:
    """Return distinct names by number, or None if that is not what is given."""
    if isinstance(given, enum.EnumType):
        given = {it.name: it.value for it in given}  # type: ignore[var-annotated]
    if not isinstance(given, Mapping | list | tuple):
        return None
    pairs = list(given.items() if isinstance(given, Mapping) else enumerate(given))
    pairs = [it[::-1] if isinstance(it[0], str) else it for it in pairs]
    if not all(isinstance(number, Integral) and isinstance(it, str) for number, it in pairs):
        return None
    names = {int(number): name for number, name in pairs}
    return names if len(set(names.values())) == len(pairs) else None


def _parts(whole: Any, depth: int) -> Iterator[Any]:
    yield whole
    for part in getattr(whole, "__dict__", {}).values() if depth else ():
        yield from _parts(part, depth - 1)

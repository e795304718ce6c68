"""Assign the columns of a log to roles and sensors, by their names."""

import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from fml_engine.contract.errors import InputError, suggest
from fml_engine.contract.space import MAX_SENSORS

ENDINGS = "done", "terminated", "truncated"
ROLES = "episode", "action", "step", "reward", *ENDINGS
_KEYS = *ROLES, "ignore", "sensor", "order"
_DIRECTIONS = {"oldest-first": 1, "newest-first": -1}
_NEXT = re.compile(r"next[_ ](.+)", re.IGNORECASE)

Renames = Mapping[str, str | Sequence[str]]
"""By role, the name of its column; under "ignore" and "sensor", the names of columns to leave out
and to keep; under "order", which rows come first."""


class Columns(NamedTuple):
    """Indices into the header."""

    roles: dict[str, int]
    sensors: list[int]
    nexts: dict[int, int]  # the next_ column of each sensor that has one
    declared: set[int]  # sensors that the user named as such
    row_numbers: int | None  # the column without a name
    direction: int  # 1 for oldest first, -1 for newest first, 0 if the user did not say


def is_index(name: str) -> bool:
    """Tell whether a column has no name, or the one that pandas gives such a column."""
    return bool(re.fullmatch(r"\s*|Unnamed: [\d.]+", name))


def fold(name: object) -> str:
    return str(name).strip().casefold()


def require_renames(renames: Renames | None) -> Renames:
    if not isinstance(renames, Mapping | None):
        raise InputError(f"columns is {renames!r}; give a mapping such as {{'episode': 'run'}}")
    for role in renames or ():
        if role not in _KEYS:
            way_out = suggest(role, _KEYS)
            raise InputError(f"columns: unknown role {role!r}; {way_out} (the role comes first)")
    if renames and "order" in renames and fold(renames["order"]) not in _DIRECTIONS:
        choices = " or ".join(_DIRECTIONS)
        raise InputError(f"columns: order is {renames['order']!r}; give {choices}")
    return renames or {}


def required_names(renames: Renames) -> set[str]:
    """Return the names of the columns of episodes and actions, by which a header is known."""
    return {fold(renames.get(role, role)) for role in ROLES[:2]}


def assign(header: Iterable[object], renames: Renames, place: str) -> Columns:
    """Give each role its column. The rest are sensors, or the next_ columns of sensors."""
    names = [str(name).strip() for name in header]
    free: dict[str, int] = {}
    for index, name in enumerate(names):
        if not is_index(name) and free.setdefault(fold(name), index) != index:
            raise InputError(f"{place}: two columns are called {name!r}; rename one")

    def take(name: object, way_out: str = "") -> int:
        if fold(name) not in free:
            if fold(name) in map(fold, names):
                raise InputError(f"{place}: the column {name!r} has two roles; give it one")
            if not way_out and "," in str(name):
                way_out = "give each column its own --column"
            way_out = way_out or suggest(name, (names[it] for it in free.values()))
            raise InputError(f"{place}: no column {name!r}; {way_out}")
        return free.pop(fold(name))

    def listed(key: str) -> Sequence[str]:
        given = renames.get(key, ())
        return [given] if isinstance(given, str) else given

    for name in listed("ignore"):
        take(name)
        free.pop(f"next_{fold(name)}", None)
    roles = {role: take(renames[role]) for role in ROLES if role in renames}
    declared = {fold(name): take(name) for name in listed("sensor")}
    for role in ROLES:
        if role not in roles and (role in free or role in ROLES[:2]):
            found = ", ".join(names[:12])
            roles[role] = take(role, f"rename one of {found}, or map it with --column {role}=NAME")

    free = dict(sorted((free | declared).items(), key=lambda it: it[1]))
    nexts = {
        free[fold(match[1])]: free.pop(name)
        for name in list(free)
        if (match := _NEXT.fullmatch(name)) and fold(match[1]) in free
    }
    if not 0 < len(free) <= MAX_SENSORS:
        raise InputError(f"{place}: {len(free):,} columns of sensors; give 1 to {MAX_SENSORS}")
    for name in filter(_NEXT.fullmatch, free):
        message = f"{names[free[name]]!r} has no column before it, so it counts as a sensor"
        way_out = "if it is a result, rename it or its sensor"
        warnings.warn(f"{place}: {message}; {way_out}", stacklevel=2)
    row_numbers = 0 if is_index(names[0]) else None
    direction = _DIRECTIONS.get(fold(renames.get("order")), 0)
    return Columns(
        roles, list(free.values()), nexts, set(declared.values()), row_numbers, direction
    )

"""Which column of a log is which."""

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
    """Places in the header."""

    roles: dict[str, int]
    sensors: list[int]
    nexts: dict[int, int]  # by sensor
    declared: set[int]  # sensors that the user named as such
    row_numbers: int | None  # the column without a name
    direction: int  # of time down the rows, if the user gave it, and else 0


def is_index(name: str) -> bool:
    """Of a column without a name, or with the one that pandas gives such a column."""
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
    return {fold(renames.get(role, role)) for role in ROLES[:2]}


def assign(header: Iterable[object], renames: Renames, place: str) -> Columns:
    names = [str(name).strip() for name in header]
    left: dict[str, int] = {}
    for index, name in enumerate(names):
        if not is_index(name) and left.setdefault(fold(name), index) != index:
            raise InputError(f"{place}: two columns are called {name!r}; rename one")

    def take(name: object, way_out: str = "") -> int:
        if fold(name) not in left:
            if fold(name) in map(fold, names):
                raise InputError(f"{place}: the column {name!r} has two roles; give it one")
            way_out = way_out or "give each column its own --column" * ("," in str(name))
            way_out = way_out or suggest(name, (names[it] for it in left.values()))
            raise InputError(f"{place}: no column {name!r}; {way_out}")
        return left.pop(fold(name))

    def listed(key: str) -> Sequence[str]:
        given = renames.get(key, ())
        return [given] if isinstance(given, str) else given

    for name in listed("ignore"):
        take(name)
        left.pop(f"next_{fold(name)}", None)
    roles = {role: take(renames[role]) for role in ROLES if role in renames}
    declared = {fold(name): take(name) for name in listed("sensor")}
    for role in ROLES:
        if role not in roles and (role in left or role in ROLES[:2]):
            found = ", ".join(names[:12])
            roles[role] = take(role, f"rename one of {found}, or map it with --column {role}=NAME")

    left = dict(sorted((left | declared).items(), key=lambda it: it[1]))
    nexts = {
        left[fold(match[1])]: left.pop(name)
        for name in list(left)
        if (match := _NEXT.fullmatch(name)) and fold(match[1]) in left
    }
    if not 0 < len(left) <= MAX_SENSORS:
        raise InputError(f"{place}: {len(left):,} columns of sensors; give 1 to {MAX_SENSORS}")
    for name in filter(_NEXT.fullmatch, left):
        message = (
            f"{place}: {names[left[name]]!r} has no column before it, so it counts as a sensor"
        )
        warnings.warn(f"{message}; if it is a result, rename it or its sensor", stacklevel=2)
    row_numbers = 0 if is_index(names[0]) else None
    direction = _DIRECTIONS.get(fold(renames.get("order")), 0)
    return Columns(
        roles, list(left.values()), nexts, set(declared.values()), row_numbers, direction
    )

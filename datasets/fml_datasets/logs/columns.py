"""Which column of a log is which."""

import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from fml_engine.contract.errors import InputError, suggest
from fml_engine.contract.space import MAX_SENSORS

ROLES = ("episode", "action", "step", "reward", "done", "terminated", "truncated")
_NEXT = re.compile(r"next[_ ](.+)", re.IGNORECASE)

Renames = Mapping[str, str | Sequence[str]]
"""By role, the name of its column; under "ignore", the names of columns to leave out."""


class Columns(NamedTuple):
    """Places in the header."""

    roles: dict[str, int]
    sensors: list[int]
    nexts: list[int]  # one for each sensor, or none


def is_index(name: str) -> bool:
    """Of a column without a name, or with the one that pandas gives such a column."""
    return bool(re.fullmatch(r"\s*|Unnamed: [\d.]+", name))


def fold(name: object) -> str:
    return str(name).strip().casefold()


def require_renames(renames: Renames | None) -> Renames:
    if not isinstance(renames, Mapping | None):
        raise InputError(f"columns is {renames!r}; give a mapping such as {{'episode': 'run'}}")
    for role in renames or ():
        if role not in (*ROLES, "ignore"):
            way_out = suggest(role, (*ROLES, "ignore"))
            raise InputError(f"columns: unknown role {role!r}; {way_out} (the role comes first)")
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

    ignored = renames.get("ignore", ())
    for name in [ignored] if isinstance(ignored, str) else ignored:
        take(name)
        left.pop(f"next_{fold(name)}", None)
    roles = {role: take(renames[role]) for role in ROLES if role in renames}
    for role in ROLES:
        if role not in roles and (role in left or role in ROLES[:2]):
            found = ", ".join(names[:12])
            roles[role] = take(role, f"rename one of {found}, or map it with --column {role}=NAME")

    nexts = {
        fold(match[1]): left.pop(name)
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
    if nexts and (lacking := [names[left[name]] for name in left if name not in nexts]):
        raise InputError(
            f"{place}: some sensors have a next_ column, but {lacking[0]!r} has none; "
            f"add next_{lacking[0]}, or leave it out with --column ignore={lacking[0]}"
        )
    return Columns(roles, list(left.values()), [nexts[name] for name in left if nexts])

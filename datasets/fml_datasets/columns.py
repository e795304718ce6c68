"""Assign the columns of a log to roles and sensors, by their names and the user's mapping."""

import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from fml_datasets import column_names as named
from fml_datasets.column_names import fold, is_index
from fml_engine.contract.errors import InputError, suggest

ENDINGS = "done", "terminated", "truncated"
ROLES = "episode", "action", "step", "reward", *ENDINGS, "episode_start"
LISTS = "ignore", "sensor"
_CHOICES = {"order": ("oldest-first", "newest-first"), "decimal": (".", ",")}
_SETTINGS = *_CHOICES, "bins"
_NEXT = "next_"

Renames = Mapping[str, str | Sequence[str]]
"""By role, or by `next_NAME`, the name of a column. Under "ignore" and "sensor", the columns to
leave out and to keep. "order", "decimal" and "bins" say how to read rows, numbers and actions."""


class ColumnMapping(NamedTuple):
    """The user's mapping, and the one that a model remembers."""

    given: Renames
    remembered: Renames

    def is_key(self, name: str) -> bool:
        """Tell whether a word is a column of actions, by which a header is known."""
        mapped = (fold(it["action"]) for it in self if "action" in it)
        return fold(name) in mapped or named.is_alias(name, "action")

    def for_header(self, header: Iterable[str]) -> Renames:
        """Return the given mapping, and what fits the other columns of the remembered one."""
        free = set(map(fold, header))
        free -= {fold(name) for key in self.given for name in _listed(self.given, key)}
        merged = dict(self.given)
        for key in self.remembered:
            found = [it for it in _listed(self.remembered, key) if fold(it) in free]
            if key in LISTS:
                merged[key] = [*_listed(self.given, key), *dict.fromkeys(found)]
            elif found or key in _SETTINGS:
                merged.setdefault(key, self.remembered[key])
            free -= set(map(fold, found))
        return merged


class Columns(NamedTuple):
    """Indices into the header."""

    roles: dict[str, int]
    sensors: list[int]  # unless their values show them to be bookkeeping
    nexts: dict[int, int]  # of each sensor that has one, the column of its next values
    declared: set[int]  # those that are sensors whatever their values
    others: list[int]  # no sensors by their names, though they may tell the order
    row_numbers: int | None  # the column without a name
    direction: int  # 1 for oldest first, -1 for newest first, 0 if the user did not say


def require_renames(renames: Renames | None) -> Renames:
    if not isinstance(renames, Mapping | None):
        raise InputError(f"columns is {renames!r:.60}; give a mapping like {{'episode': 'run'}}")
    keys = *ROLES, *LISTS, *_SETTINGS
    for key, value in (renames or {}).items():
        if key not in keys and not str(key).startswith(_NEXT):
            way_out = suggest(key, [*keys, "next_NAME"])
            raise InputError(f"columns: unknown role {key!r}; {way_out} (the role comes first)")
        if key in _CHOICES and fold(value) not in _CHOICES[key]:
            choices = " or ".join(map(repr, _CHOICES[key]))
            raise InputError(f"columns: {key} is {value!r}; give {choices}")
    return {
        key: [str(it) for it in _listed(renames or {}, key)] if key in LISTS else str(value)
        for key, value in (renames or {}).items()
    }


def lasting(renames: Renames) -> dict[str, str | list[str]]:
    """Return what a model remembers: all but how this one file was sorted and saved."""
    kept = ((key, it) for key, it in renames.items() if it and key not in _CHOICES)
    return {key: it if isinstance(it, str) else list(it) for key, it in kept}


def _listed(renames: Renames, key: str) -> Sequence[str]:
    given = renames.get(key, ())
    return given if isinstance(given, list | tuple | set) else [given]  # type: ignore[list-item]


class _Header:
    """Hands out each column once."""

    def __init__(self, header: Iterable[str], place: str) -> None:
        self.names, self.place = [name.strip() for name in header], place
        self.free: dict[int, str] = {}
        self._indices: dict[str, int] = {}
        for index, name in enumerate(self.names):
            if not is_index(name):
                if self._indices.setdefault(fold(name), index) != index:
                    raise InputError(f"{place}: two columns are called {name!r:.40}; rename one")
                self.free[index] = name

    def has(self, name: str) -> bool:
        return self._indices.get(fold(name)) in self.free

    def find(self, name: str) -> int:
        if fold(name) not in self._indices:
            way_out = suggest(name, (it[:30] for it in self.free.values()))
            way_out = "give each column its own --column" if "," in name else way_out
            raise InputError(f"{self.place}: no column {name!r:.40}; {way_out}")
        if not self.has(name):
            raise InputError(f"{self.place}: the column {name!r:.40} has two roles; give it one")
        return self._indices[fold(name)]

    def take(self, name: str) -> int:
        del self.free[index := self.find(name)]
        return index


def assign(names: Iterable[str], renames: Renames, place: str) -> Columns:
    """Give each role its column. The rest are sensors, their next values, or left out."""
    header = _Header(names, place)
    nexts = named.next_columns(header.free)
    ignored = [header.take(name) for name in _listed(renames, "ignore")]
    for index in ignored:
        header.free.pop(nexts.get(index, -1), None)
    roles = {role: header.take(str(renames[role])) for role in ROLES if role in renames}
    mapped = {
        header.find(key.removeprefix(_NEXT)): header.take(str(name))
        for key, name in renames.items()
        if key.startswith(_NEXT)
    }
    declared = {header.take(name) for name in _listed(renames, "sensor")}
    roles |= {role: header.take(role) for role in ROLES if role not in roles and header.has(role)}

    candidates = header.free | {it: header.names[it] for it in declared}
    nexts = named.next_columns({at: it for at, it in candidates.items() if at not in mapped})
    nexts = {now: later for now, later in nexts.items() if later not in declared} | mapped
    for index in {*nexts, *nexts.values()}:
        header.free.pop(index, None)
    has_state = any(named.is_state(header.names[it]) for it in nexts)
    left_out = _take_aliases(header, roles, has_state)
    if "action" not in roles:
        if "action" in map(fold, header.names):
            header.find("action")  # says that it has another role
        found = ", ".join(it[:20] for it in header.names[:12])
        raise InputError(
            f"{place}: no column 'action' in the header ({found}); "
            "give a table with a row for each step, or map its column with --column action=NAME"
        )
    others = []
    for name in list(header.free.values()):
        if nexts and (named.is_clock(name) or (has_state and named.is_source(name))):
            others.append(header.take(name))
        elif named.is_of_the_agent(name) or (has_state and not named.is_state(name)):
            left_out.append(header.take(name))
        elif re.match(r"(?i)next[_ ]", name):
            message = f"{name!r:.40} has no column before it, so it counts as a sensor"
            way_out = f"if it is a result, map it with --column next_NAME={name:.40}"
            warnings.warn(f"{place}: {message}; {way_out}", stacklevel=2)
    if left_out:
        listed = ", ".join(repr(header.names[it]) for it in left_out)
        message = f"left out, as no part of the state: {listed:.300}"
        warnings.warn(f"{place}: {message}; --column sensor=NAME keeps one", stacklevel=2)
    sensors = sorted({*header.free, *declared, *nexts} - set(nexts.values()))
    if not sensors:
        raise InputError(f"{place}: no column is left for the state; add one for each sensor")
    row_numbers = 0 if is_index(header.names[0]) else None
    direction = {"oldest-first": 1, "newest-first": -1}.get(fold(renames.get("order")), 0)
    return Columns(roles, sensors, nexts, declared, others, row_numbers, direction)


def _take_aliases(header: _Header, roles: dict[str, int], has_state: bool) -> list[int]:
    """Fill the open roles by their usual names. Return further columns of the action.

    A name of one or two letters, such as `r`, may be a sensor unless the others are as short.
    """
    is_terse = has_state or header.has("s")
    spare = []
    for role in ROLES:
        for name in list(header.free.values()):
            is_short = len(named.letters(name)) <= 2 and role != "episode"
            may_be_short = is_terse or role == "action"
            if named.is_alias(name, role) and (may_be_short or not is_short):
                if role not in roles:
                    roles[role], is_terse = header.take(name), is_terse or is_short
                elif role == "action" and not is_short:
                    spare.append(header.take(name))
    return spare

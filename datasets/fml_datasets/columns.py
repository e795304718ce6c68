"""Assign the columns of a log to roles and sensors, by their names and the user's mapping."""

import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple, Protocol

from fml_datasets import column_names as named
from fml_datasets.column_names import fold, is_index
from fml_engine.contract.errors import InputError, suggest

ENDINGS = "done", "terminated", "truncated"
ROLES = "episode", "action", "step", "reward", *ENDINGS, "episode_start", "not_done"
LISTS = "ignore", "sensor"
_CHOICES = {"order": ("oldest-first", "newest-first"), "decimal": (".", ",")}
_SETTINGS = *_CHOICES, "bins"
_FLAGS = *ENDINGS, "episode_start", "not_done"
_NEXT = "next_"
_NUMBER = re.compile(r"\s*[-+\[(]*\d.*")
_CHAINED = 0.7  # of rows; next values that lead to so many of the rows after them are those
_MOST_CHECKED = 8  # pairs of columns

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
        is_part = named.is_action_part(name) and len(name) > 3
        return fold(name) in mapped or named.is_alias(name, "action") or is_part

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
    declared: set[int]  # those that the user named as sensors
    others: list[int]  # no sensors by their names, though they may tell the order
    row_numbers: int | None  # the column without a name
    direction: int  # 1 for oldest first, -1 for newest first, 0 if the user did not say
    action_parts: tuple[int, ...] = ()  # if the action has a column for each of its numbers
    origins: Mapping[int, int] = {}  # of each sensor that was in an array, the column of that

    @property
    def doubtful(self) -> list[int]:
        """The columns that may be bookkeeping."""
        return sorted({*self.sensors, *self.others} - self.declared - self.origins.keys())


class Cells(Protocol):
    """What the first rows say, as `logs.peeking.Peek` finds it."""

    def are_flags(self, index: int) -> bool: ...

    def are_arrays(self, index: int) -> bool: ...

    def chain_share(
        self, now: int, later: int, episode: int | None, step: int | None
    ) -> float | None: ...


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

    def without(self, pairs: Mapping[int, int], others: Iterable[int] = ()) -> dict[int, str]:
        """Return the free columns that are in none of the pairs."""
        taken = {*pairs, *pairs.values(), *others}
        return {index: name for index, name in self.free.items() if index not in taken}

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


def assign(names: Sequence[str], renames: Renames, place: str, cells: Cells) -> Columns:
    """Give each role its column. The rest are sensors, their next values, or left out.

    A log with columns called "episode" and "action" may mean anything by its other names, so there
    a usual name of RL code counts only if the cells bear it out.
    """
    if sum(bool(_NUMBER.fullmatch(it)) for it in names) > len(names) / 2 and not any(
        ColumnMapping(renames, {}).is_key(it) for it in names
    ):
        raise InputError(
            f"{place}: no header; add a first line that names the columns, like s,a,r,sp"
        )
    header = _Header(names, place)
    nexts = named.next_columns(header.free)
    nexts |= named.likely_next_columns(header.without(nexts))
    for index in [header.take(name) for name in _listed(renames, "ignore")]:
        header.free.pop(nexts.get(index, -1), None)
    roles = {role: header.take(str(renames[role])) for role in ROLES if role in renames}
    mapped = {
        header.find(key.removeprefix(_NEXT)): header.take(str(name))
        for key, name in renames.items()
        if key.startswith(_NEXT)
    }
    declared = {header.find(name) for name in _listed(renames, "sensor")}
    for role in ROLES:
        if role not in roles and header.has(role) and header.find(role) not in declared:
            roles[role] = header.take(role)
    is_plain = {"episode", "action"} <= roles.keys()
    nexts = _pairs(header, mapped, declared, roles, cells, is_plain)
    header.free = header.without(nexts, declared)

    has_state = any(named.is_state(header.names[it]) for it in nexts)
    states = [it for it in header.free.values() if named.is_state(it) and len(it) > 2]
    is_of_rl = has_state or (bool(states) and not is_plain)
    left_out = _take_aliases(header, roles, cells, is_of_rl)
    parts = [
        it for it in header.free.values() if named.is_action_part(it) and "action" not in roles
    ]
    if action_parts := tuple(map(header.take, parts)):
        roles["action"] = action_parts[0]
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
        elif named.is_of_the_agent(name, is_of_rl) or (has_state and not named.is_state(name)):
            left_out.append(header.take(name))
        elif re.match(r"(?i)next[_ ]", name):
            message = f"{name!r:.40} has no column before it, so it counts as a sensor"
            way_out = f"if it is a result, map it with {named.option('next_NAME', name)}"
            warnings.warn(f"{place}: {message}; {way_out}", stacklevel=2)
    if left_out:
        listed = ", ".join(repr(header.names[it]) for it in left_out)
        message = f"left out, as no part of the state: {listed:.300}"
        way_out = "map one with --column reward=NAME, done=NAME or sensor=NAME"
        warnings.warn(f"{place}: {message}; {way_out}", stacklevel=2)
    sensors = sorted({*header.free, *declared, *nexts} - set(nexts.values()))
    if not sensors:
        raise InputError(f"{place}: no column is left for the state; add one for each sensor")
    row_numbers = 0 if is_index(header.names[0]) else None
    direction = {"oldest-first": 1, "newest-first": -1}.get(fold(renames.get("order")), 0)
    return Columns(roles, sensors, nexts, declared, others, row_numbers, direction, action_parts)


def _pairs(
    header: _Header,
    mapped: dict[int, int],
    declared: set[int],
    roles: dict[str, int],
    cells: Cells,
    is_plain: bool,
) -> dict[int, int]:
    """Return the column of each sensor's next values: mapped, named so, or shown to be so."""

    def chains(now: int, later: int, unknown: bool) -> bool:
        share = cells.chain_share(now, later, roles.get("episode"), roles.get("step"))
        return unknown if share is None else share > _CHAINED

    pairs = mapped | named.next_columns(header.without(mapped))
    likely = named.likely_next_columns(header.without(pairs))
    if not is_plain or all(chains(*it, True) for it in islice(likely.items(), _MOST_CHECKED)):
        pairs |= likely
    loose = named.likely_next_columns(header.without(pairs), loosely=True)
    loose = {now: it for now, it in loose.items() if not named.is_earlier(header.names[now])}
    if all(chains(*it, False) for it in islice(loose.items(), _MOST_CHECKED)):
        pairs |= loose
    states = [at for at, it in header.free.items() if named.is_state(it)]
    if len(states) == 2 and not pairs:  # such as s and s1, or obs1 and obs2
        between = (header.names[it] for it in range(*states))
        is_usual = any(named.is_alias(it, "action") for it in between) or cells.are_arrays(
            states[0]
        )
        is_numbered = named.are_consecutive(*(header.names[it] for it in states))
        is_chained = chains(states[0], states[1], False)
        if (is_chained and is_usual) if is_plain else (is_chained or (is_usual and is_numbered)):
            pairs = {states[0]: states[1]}
    return {now: later for now, later in pairs.items() if later not in declared}


def _take_aliases(
    header: _Header, roles: dict[str, int], cells: Cells, is_of_rl: bool
) -> list[int]:
    """Fill the open roles by their usual names. Return further columns of the action.

    A name of one or two letters, such as `r`, may be a sensor unless the others are those of RL.
    """
    spare = []
    for role in ROLES:
        for index, name in list(header.free.items()):
            is_short = len(named.letters(name)) <= 2 and role != "episode"
            if not named.is_alias(name, role) or (is_short and not is_of_rl and role != "action"):
                continue
            if role in roles:
                is_spare = role == "action" and named.letters(name).startswith("action")
                spare += [header.take(name)] if is_spare else []
            elif role not in _FLAGS or cells.are_flags(index) or cells.are_arrays(index):
                roles[role], is_of_rl = header.take(name), is_of_rl or is_short
    return spare

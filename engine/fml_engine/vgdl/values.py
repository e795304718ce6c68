"""Parameters: `key=value` tokens, checked against a schema.

A schema maps each key to its default, whose type says what the value must be, or to a `Form`.
"""

import re
from collections.abc import Iterable, Mapping
from enum import Enum, auto
from typing import Any, NamedTuple

from fml_engine.contract.errors import closest, suggest
from fml_engine.vgdl.kernels.codes import NO_TYPE, Effect
from fml_engine.vgdl.kernels.limits import MAX_LIST
from fml_engine.vgdl.problems import Place, recovering
from fml_engine.vgdl.source import Line

Schema = Mapping[str, Any]
Values = dict[str, Any]

LARGEST_NUMBER = 500_000_000
DIRECTIONS = {
    "UP": (0.0, -1.0),
    "LEFT": (-1.0, 0.0),
    "DOWN": (0.0, 1.0),
    "RIGHT": (1.0, 0.0),
    "NONE": (0.0, 0.0),
    "NIL": (-1.0, -1.0),
}
_PHYSICS = {"GRID": False, "CONT": True, "0": False, "1": True}
WHOLE = re.compile(r"[-+]?[0-9]{1,20}")
REAL = re.compile(r"[-+]?([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?[fFdD]?")


class Form(Enum):
    TYPE = auto()
    TYPES = auto()
    EFFECT = auto()
    OPTIONAL_TYPE = auto()
    OPTIONAL_TYPES = auto()
    TRUTH_PER_PLAYER = auto()
    WHOLE_PER_PLAYER = auto()
    WHOLES = auto()
    TEXT = auto()
    GRID = auto()  # a kind of physics, with this default; read as "is continuous"
    CONT = auto()


_DEFAULTS = {
    Form.OPTIONAL_TYPE: NO_TYPE,
    Form.OPTIONAL_TYPES: (),
    Form.TRUTH_PER_PLAYER: False,
    Form.WHOLE_PER_PLAYER: 0,
    Form.WHOLES: (0,),
    Form.TEXT: "",
    Form.GRID: False,
    Form.CONT: True,
}
_STAND_INS = {Form.TYPE: NO_TYPE, Form.TYPES: (), Form.EFFECT: Effect.killAll}
"""For required values that are missing or wrong, so that checking can read on."""


class Given(NamedTuple):
    text: str
    place: Place


def split_tokens(line: Line, start: int) -> tuple[list[str], dict[str, Given]]:
    """Return the words and the parameters among a line's tokens from `start` on."""
    words: list[str] = []
    given: dict[str, Given] = {}
    for token in line.tokens[start:]:
        key, equals, text = token.partition("=")
        if not equals:
            words.append(token)
            continue
        if not key or not text or "=" in text:
            line.place.refuse(f"cannot read {token!r}; write key=value, with no spaces")
            continue
        if key in given and given[key].text != text:
            line.place.warn(f"{key} is given twice and the last one counts; delete the other")
        given[key] = Given(text, line.place)
    return words, given


def warn_of_unknown(owner: str, given: Mapping[str, Given], schema: Schema) -> int:
    """Return how many of the keys are not in the schema."""
    unknown = [key for key in given if key not in schema]
    for key in unknown:
        given[key].place.warn(f"{owner} ignores the unknown {key!r}; {suggest(key, schema)}")
    return len(unknown)


def read_values(
    owner: str, place: Place, given: Mapping[str, Given], schema: Schema, types: Mapping[str, int]
) -> Values:
    """Return a value for every key of the schema. Type names become type numbers."""
    values = {}
    for key, default in schema.items():
        values[key] = _DEFAULTS.get(default, _STAND_INS.get(default, default))
        if key in given:
            with recovering():
                values[key] = _convert(key, given[key], default, types)
        elif default in _STAND_INS:
            place.refuse(f"{owner} needs a parameter; add {key}=NAME")
    return values


def choose(place: Place, what: str, name: str, choices: Iterable[str]) -> str:
    """Return `name`, or refuse it unless it is among the choices.

    Checking reads on with the choice that it suggests, if there is one.
    """
    if name in choices:
        return name
    message = f"unknown {what} {name!r}; {suggest(name, choices)}"
    if (meant := closest(name, choices)) is None:
        raise place.error(message)
    place.refuse(message)
    return meant


def _convert(key: str, given: Given, default: Any, types: Mapping[str, int]) -> Any:
    text, place = given
    items = text.split(",")
    if len(items) > MAX_LIST:
        raise place.error(f"{key} lists {len(items)} items; give at most {MAX_LIST}")
    match default:
        case Form.TYPE | Form.OPTIONAL_TYPE:
            return types[choose(place, "sprite", text, types)]
        case Form.TYPES | Form.OPTIONAL_TYPES:
            numbers = []
            for item in items:
                with recovering():
                    numbers.append(types[choose(place, "sprite", item, types)])
            return tuple(numbers)
        case Form.EFFECT:
            return Effect[choose(place, "effect", text, Effect.__members__)]
        case Form.TEXT:
            return text
        case Form.GRID | Form.CONT:
            return _PHYSICS[choose(place, "physics", text, _PHYSICS)]
        case Form.TRUTH_PER_PLAYER | Form.WHOLE_PER_PLAYER:
            first, *_ = (_convert(key, Given(i, place), _DEFAULTS[default], types) for i in items)
            return first
        case Form.WHOLES:
            if len(items) == 1 and text != "0":
                raise place.error(f"GVGAI ignores {key} without a comma; write {key}={text},0")
            return tuple(_convert(key, Given(item, place), 0, types) for item in items)
        case tuple():
            plain = text[1:] if text.startswith("D") and text[1:] in DIRECTIONS else text
            return DIRECTIONS[choose(place, "direction", plain, DIRECTIONS)]
        case bool():
            if text.lower() not in ("true", "false"):
                raise place.error(f"{key} is {text!r}; give True or False")
            return text.lower() == "true"
    whole = isinstance(default, int)
    if not (WHOLE if whole else REAL).fullmatch(text):
        wanted = "a whole number" if whole else "a number such as 0.5"
        raise place.error(f"{key} is {text!r}; give {wanted}")
    number = int(text) if whole else float(text.rstrip("fFdD"))
    if abs(number) > LARGEST_NUMBER:
        raise place.error(f"{key} is {text}; keep it within {LARGEST_NUMBER:,} of 0")
    return number

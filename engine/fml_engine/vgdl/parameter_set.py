"""The ParameterSet section of a GameSpace: names that stand for values, and setting them."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from fml_engine.contract.errors import InputError, suggest
from fml_engine.vgdl.problems import recovering
from fml_engine.vgdl.source import Line, parse_tree, read_lines
from fml_engine.vgdl.values import REAL, WHOLE, Given, split_tokens, warn_of_unknown

SECTION = "ParameterSet"
_SETTINGS = re.compile(r"(.+?)((?:,[^,=/\\]+=[^,/\\]*)+)")
_KEYS = dict.fromkeys(("value", "values", "string"))
_TRUTHS = {"true", "false"}


def read_parameters(lines: list[Line]) -> dict[str, str]:
    """Return each parameter's `value`, or else the first of its `values`."""
    values = {}
    for line in lines:
        words, given = split_tokens(line, 1)
        with recovering():
            if words != [">"] or not given.keys() & {"value", "values"}:
                raise line.place.error(
                    "cannot read this parameter; write NAME > values=LOW:STEP:HIGH, "
                    "NAME > values=True:False or NAME > value=V"
                )
            warn_of_unknown(line.tokens[0], given, _KEYS)
            first = given["value"].text if "value" in given else _range(given["values"])[0]
            values[line.tokens[0]] = first
    return values


def substitute(line: Line, values: Mapping[str, str]) -> None:
    for i, token in enumerate(line.tokens):
        key, equals, text = token.partition("=")
        if equals:
            line.tokens[i] = f"{key}={','.join(values.get(x, x) for x in text.split(','))}"
    for child in line.children:
        substitute(child, values)


def split_settings(source: str | os.PathLike[str]) -> tuple[str, str]:
    """Divide `game.txt,A=1,B=2` into the game and `,A=1,B=2`, unless a file has that name."""
    text = os.fspath(source)
    match = None if os.path.exists(text) else _SETTINGS.fullmatch(text)
    return (match[1], match[2]) if match else (text, "")


def file_and_settings(path: Path) -> tuple[Path, str]:
    """The path of a game ends in its settings, if it has any."""
    file, settings = split_settings(path)
    return Path(file), settings


def read_with_settings(path: Path, settings: str) -> list[str]:
    """Return a description's lines, with each `,NAME=V` written into them as `value=V`."""
    lines = read_lines(path)
    if not settings:
        return lines
    sections = (it for it in parse_tree(path, lines).children if it.tokens[0] == SECTION)
    parameters = {line.tokens[0]: line for section in sections for line in section.children}
    for setting in settings.split(",")[1:]:
        name, _, value = map(str.strip, setting.partition("="))
        if name not in parameters:
            way_out = suggest(name, parameters) if parameters else f"add a {SECTION}, or set none"
            raise InputError(f"{path} has no parameter {name!r:.60}; {way_out}")
        line = parameters[name]
        if wanted := _objection(value, split_tokens(line, 1)[1].get("values")):
            raise line.place.error(f"{name} is set to {value!r}; {wanted}")
        kept = (it for it in line.tokens if not it.startswith("value="))
        margin = lines[line.place.line - 1][: line.indent]
        lines[line.place.line - 1] = f"{margin}{' '.join(kept)} value={value}"
    return lines


def _objection(value: str, values: Given | None) -> str | None:
    """Return what to give instead, unless a value lies in the range."""
    if not values:
        return None if re.fullmatch(r"[^\s#=]+", value) else "give one word or number"
    low, *_, high = points = _range(values)
    if low.lower() in _TRUTHS:
        return None if value.lower() in _TRUTHS else "give True or False"
    whole = all(map(WHOLE.fullmatch, points))
    if (WHOLE if whole else REAL).fullmatch(value) and _real(low) <= _real(value) <= _real(high):
        return None
    return f"give a {'whole ' * whole}number from {low} to {high}"


def _range(values: Given) -> list[str]:
    points = values.text.split(":")
    are_truths = len(points) == 2 and _TRUTHS.issuperset(map(str.lower, points))
    are_numbers = len(points) == 3 and all(map(REAL.fullmatch, points))
    if not (are_truths or (are_numbers and _real(points[0]) <= _real(points[2]))):
        way_out = "write LOW:STEP:HIGH, as in 1:1:5, or True:False"
        raise values.place.error(f"{values.text!r} is no range; {way_out}")
    return points


def _real(text: str) -> float:
    return float(text.rstrip("fFdD"))

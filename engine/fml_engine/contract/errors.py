"""The one exception for input that the user can fix."""

import difflib
from collections.abc import Iterable
from types import UnionType


class InputError(ValueError):
    """Bad input. The message is one line that names the place and the way out."""


def closest(name: object, choices: Iterable[str]) -> str | None:
    """Return the choice that `name` may be a slip for."""
    by_lower = {choice.lower(): choice for choice in choices}
    matches = difflib.get_close_matches(str(name).lower(), by_lower, n=1)
    return by_lower[matches[0]] if matches else None


def suggest(name: object, choices: Iterable[str]) -> str:
    """Return the way out of an unknown name: the closest choice, or else a list of them."""
    listed = list(choices)
    if meant := closest(name, listed):
        return f"did you mean {meant!r}?"
    return f"choose from {', '.join(listed[:12])}{', ...' if len(listed) > 12 else ''}"


def require_count(name: str, value: object, least: int = 1, most: int = 10**9) -> int:
    """Return `value` as an int, or refuse it unless it is a whole number within the bounds."""
    index = getattr(value, "__index__", None)
    if index is None or isinstance(value, bool) or not least <= index() <= most:
        raise InputError(f"{name} is {value!r}; give a whole number from {least:,} to {most:,}")
    return int(index())


def require_kind(name: str, value: object, kind: type | UnionType, way_out: str) -> None:
    if not isinstance(value, kind) or isinstance(value, type):
        found = repr(value) if isinstance(value, str | type | None) else type(value).__name__
        raise InputError(f"{name} is {found}; pass {way_out}")

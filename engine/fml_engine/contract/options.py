"""A name with options after commas, such as `rhea,length=14,shift_buffer=true`."""

import contextlib
from typing import Any

import msgspec

from fml_engine.contract.errors import InputError


def parse_options(text: str, noun: str) -> tuple[str, dict[str, Any]]:
    """Return the name and the options. A value that is no number, true, false or null is text."""
    name, *items = (part.strip() for part in text.split(","))
    options: dict[str, Any] = {}
    for item in items:
        key, equals, value = (part.strip() for part in item.partition("="))
        if not equals or key in options:
            raise InputError(f"{noun} {text!r}: at {item!r}, write each option once as name=value")
        options[key] = value
        with contextlib.suppress(msgspec.DecodeError, RecursionError):
            options[key] = msgspec.json.decode(value.lower())
    return name, options

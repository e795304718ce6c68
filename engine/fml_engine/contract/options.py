"""A name with options after commas, such as `rhea,length=14,shift_buffer=true`."""

import contextlib
from typing import Any

import msgspec

from fml_engine.contract.errors import InputError


def split_options(text: str) -> tuple[str, dict[str, str]]:
    name, *items = (part.strip() for part in text.split(","))
    options: dict[str, str] = {}
    for item in items:
        key, equals, value = (part.strip() for part in item.partition("="))
        if not equals or key in options:
            raise InputError(f"at {item!r}, write each option once as name=value")
        options[key] = value
    return name, options


def parse_options(text: str, noun: str) -> tuple[str, dict[str, Any]]:
    """Return the name and the options. A value that is no number, true, false or null is text."""
    try:
        name, texts = split_options(text)
    except InputError as error:
        raise InputError(f"{noun} {text!r}: {error}") from None
    options: dict[str, Any] = dict(texts)
    for key, value in texts.items():
        with contextlib.suppress(msgspec.DecodeError, RecursionError):
            options[key] = msgspec.json.decode(value.lower())
    return name, options

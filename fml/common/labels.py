"""Labels, which people read, and canonical settings, by which results are found."""

import os
from collections.abc import Mapping, Sequence

import msgspec

from fml_engine.contract.errors import InputError
from fml_engine.contract.files import without_folders

MAX_LABEL = 200


def canonical(settings: Mapping[str, object]) -> str:
    """Return JSON with sorted keys, so that equal settings give equal texts."""
    return msgspec.json.encode(settings, order="sorted").decode()


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def labelled(name: str, given: object) -> list[tuple[str | None, object]]:
    """Read one item, a list of items, or a mapping from labels to items."""
    items: list[tuple[str | None, object]]
    if isinstance(given, Mapping):
        items = [(require_label(label), item) for label, item in given.items()]
    else:
        items = [(None, item) for item in (given if isinstance(given, list | tuple) else [given])]
    if not items:
        raise InputError(f"{name} is empty; give at least one")
    return items


def split_label(text: str, label: str | None) -> tuple[str, str | None]:
    """Take the option `label=...` out of a list of options. Spaces may be part of a path."""
    name, *options = text.strip().split(",")
    kept = [name]
    for option in options:
        key, _, value = option.partition("=")
        if key.strip() != "label":
            kept.append(option)
        elif label is None:
            label = require_label(value.strip())
        else:
            raise InputError(f"{text!r} has two labels; leave one out")
    return ",".join(kept).strip(), label


def default_label(text: str, others: Sequence[object]) -> str:
    """Return the text with its absolute paths shortened, as far as keeps it apart from `others`."""
    texts = {text, *(os.fspath(it) for it in others if isinstance(it, str | os.PathLike))}
    for keep in range(len(text)):
        label = without_folders(text, keep)
        if sum(without_folders(it, keep) == label for it in texts) == 1:
            return label
    return text


def require_label(label: object) -> str:
    if not (isinstance(label, str) and label.isprintable() and 0 < len(label) <= MAX_LABEL):
        raise InputError(f"a label is {label!r}; give one line of up to {MAX_LABEL} characters")
    return label

"""Check a planner's options against the struct that declares them."""

from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

import msgspec
import numpy as np

from fml_engine.contract.errors import InputError, suggest

Options = TypeVar("Options", bound=msgspec.Struct)
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Weight = Annotated[float, msgspec.Meta(ge=0, le=1e6)]


class NoOptions(msgspec.Struct, frozen=True):
    """For a planner that has only a budget."""


def preset_named(name: str | None, presets: Mapping[str, Options], default: Options) -> Options:
    """Return the options of a preset, or `default` for None."""
    if name not in (None, *presets):
        raise InputError(f"unknown preset {name!r}; {suggest(name, presets)}")
    return default if name is None else presets[name]


def with_options(base: Options, given: Mapping[str, Any]) -> Options:
    """Return `base` with the given fields replaced."""
    kinds = {field.name: field.type for field in msgspec.structs.fields(base)}
    checked = {}
    for name, value in given.items():
        if name not in kinds:
            raise InputError(f"unknown option {name!r}; {suggest(name, kinds)}")
        try:
            plain = value.item() if isinstance(value, np.generic) else value
            checked[name] = msgspec.convert(plain, kinds[name])
        except msgspec.ValidationError:
            raise InputError(f"{name} is {value!r}; give {_allowed_values(kinds[name])}") from None
    return msgspec.structs.replace(base, **checked)


def _allowed_values(kind: Any) -> str:
    match info := msgspec.inspect.type_info(kind):
        case msgspec.inspect.LiteralType():
            return f"one of {', '.join(map(str, info.values))}"
        case msgspec.inspect.IntType():
            return f"a whole number from {info.ge:,} to {info.le:,}"
        case msgspec.inspect.FloatType():
            return f"a number from {info.ge:g} to {info.le:g}"
    return "true or false"

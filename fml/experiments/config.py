"""A comparison written down as a TOML file."""

import os
import tomllib
from pathlib import Path
from typing import Any

import msgspec

from fml_engine.contract.custom import is_import_name
from fml_engine.contract.errors import InputError, suggest

MAX_BYTES = 2**20
_TEXTS = (
    str | list[str] | dict[str, str],
    "a string, a list of strings, or a table of them by label",
)
_WHOLE = int, "a whole number"
KEYS: dict[str, tuple[Any, str]] = {
    "games": _TEXTS,
    "agents": _TEXTS,
    "models": _TEXTS,
    "opponents": (str | list[str], "a string or a list of strings"),
    "levels": (int | str | list[int], 'a list of numbers, or a string such as "0-2"'),
    "episodes": _WHOLE,
    "seed": _WHOLE,
    "calls": _WHOLE,
    "ms": (float, "a number"),
    "workers": _WHOLE,
    "timeout": (float, "a number"),
    "memory_mb": _WHOLE,
    "out": (str, "a string"),
}


def read_config(path: Path) -> dict[str, Any]:
    """Return keywords for `compare`. Relative paths in the file start from its folder."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: over {MAX_BYTES:,} bytes; split the comparison")
    try:
        keywords = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: byte {error.start} is not UTF-8; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: {error}; correct the TOML there") from None
    for key, value in keywords.items():
        if key not in KEYS:
            raise InputError(f"{path}: unknown key {key!r}; {suggest(key, KEYS)}")
        try:
            msgspec.convert(value, KEYS[key][0])
        except msgspec.ValidationError:
            raise InputError(f"{path}: {key} is {value!r:.80}; give {KEYS[key][1]}") from None

    def beside(text: str) -> str:
        return os.path.join(path.parent if path.parent.parts else "", os.path.expanduser(text))

    def locate(text: str) -> str:
        """Resolve a path. A name of a game or a learner has no suffix and no folder, and stays."""
        name = text.partition(",")[0]
        is_path = (Path(name).suffix or os.path.dirname(name)) and not is_import_name(name)
        return beside(text) if is_path and not name.startswith("gym:") else text

    if "out" in keywords:
        keywords["out"] = beside(keywords["out"])
    for key in ("games", "models"):
        match keywords.get(key):
            case str(text):
                keywords[key] = locate(text)
            case list(texts):
                keywords[key] = [locate(text) for text in texts]
            case dict(texts):
                keywords[key] = {label: locate(text) for label, text in texts.items()}
    if isinstance(keywords.get("levels"), int):
        keywords["levels"] = [keywords["levels"]]
    return keywords

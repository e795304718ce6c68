"""Open a text file that may be gzipped, and tell a log from a trace or a game."""

import gzip
import json
import zlib
from pathlib import Path
from typing import IO, Any

from fml_engine.contract.errors import InputError

MAX_BYTES = 2**31
_FIRST_LINES, _LONGEST_LINE = 12, 2**20
_DAMAGE = EOFError, gzip.BadGzipFile, zlib.error


def suffix_of(path: Path) -> str:
    """Return the suffix in lower case, or that before `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def open_file(path: Path, mode: str, **options: Any) -> IO[Any]:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, mode, **options)  # type: ignore[no-any-return]


def require_size(path: Path) -> None:
    """Refuse a file that holds over `MAX_BYTES`, or is cut off."""
    try:
        with open_file(path, "rb") as file:
            file.seek(MAX_BYTES)
            if file.read(1):
                raise InputError(f"{path}: over {MAX_BYTES:,} bytes; give a part of it")
    except _DAMAGE as error:
        raise InputError(f"{path}: cut off or damaged ({error}); copy it again") from None


def start_of(path: Path) -> str:
    """Return the first lines, only to tell what kind of file it is. Its reader names any damage."""
    try:
        with open_file(path, "rt", encoding="utf-8-sig", errors="replace") as file:
            return "".join(file.readline(_LONGEST_LINE) for _ in range(_FIRST_LINES))
    except _DAMAGE:
        return ""


def holds_records(path: Path) -> bool:
    """Tell whether a file of JSON lines starts with a step, and not with a trace's header."""
    try:
        first = json.loads(start_of(path).lstrip().partition("\n")[0])
    except (ValueError, RecursionError):
        return False
    return isinstance(first, dict) and not {"block_size", "types"} & first.keys()

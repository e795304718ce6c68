"""Storing things so that nothing is lost: atomic writes, locks and versioned JSON."""

import hashlib
import os
import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import filelock
import msgspec

from fml_engine.contract.errors import InputError, require_kind

PathLike = str | os.PathLike[str]
T = TypeVar("T")
MAX_STORED_BYTES = 2**30
_UNSAFE = re.compile(r'[/\\:*?"<>|\x00-\x1f\ud800-\udfff]|^~|[. ]$|^$')
_LONGEST_NAME = 200  # bytes, which leaves room for a suffix
_ABSOLUTE = re.compile(
    r"""(?<![^\s=,'"(\[])(?:[A-Za-z]:|~)?[/\\]+(?:[^\s/\\,'"][^/\\,'"\n]*[/\\]+)+"""
)


def as_path(path: PathLike) -> Path:
    require_kind("the path", path, str | os.PathLike, "a string or a Path")
    if "\0" in os.fspath(path):
        raise InputError(f"the path {os.fspath(path)!r} holds a null character; leave it out")
    return Path(os.path.expanduser(path))


def file_name(name: str) -> str:
    """Return a user's name as one part of a path. If it must change, a digest keeps it apart."""
    encoded = name.encode(errors="surrogatepass")
    if not _UNSAFE.search(name) and len(encoded) <= _LONGEST_NAME:
        return name
    kept = _UNSAFE.sub("-", name)[: _LONGEST_NAME // 5].strip(".-")
    return f"{kept}_{hashlib.sha256(encoded).hexdigest()[:8]}"


def without_folders(text: str, keep: int = 0) -> str:
    """Cut each absolute path in a text down to its file's name and the last `keep` folders."""

    def last(match: re.Match[str]) -> str:
        folders = re.findall(r"[^/\\]+", match[0])
        return "".join(f"{it}/" for it in folders[max(0, len(folders) - keep) :])

    return _ABSOLUTE.sub(last, text)


def opening_comment(lines: Iterable[str], marks: str) -> str:
    """Return the first comment above all code, or "". Comments begin with `marks[0]`.

    All of `marks` are stripped from its ends.
    """
    for line in map(str.strip, lines):
        if line and not line.startswith(marks[0]):
            break
        if comment := line.strip(marks).strip():
            return comment
    return ""


def require_writable(path: Path, overwrite: bool, switch: str = "overwrite=True") -> None:
    """Refuse a path that cannot or may not become a file. `switch` is how a user allows it."""
    if path.is_dir():
        raise InputError(f"{path}: a folder; give the name of a file")
    if blocking := [parent for parent in path.parents if parent.is_file()]:
        raise InputError(f"{path}: {blocking[0]} is a file, not a folder; choose another place")
    if path.exists() and not overwrite:
        raise InputError(f"{path}: exists already; choose another name, or pass {switch}")


def write_atomically(path: Path, content: bytes) -> None:
    """Replace a file, so that a reader or a crash finds either the old content or the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        error.filename = str(path)  # it would name the draft, or nothing
        raise
    finally:
        draft.unlink(missing_ok=True)


def read_stored(path: Path) -> bytes:
    """Return the content of a file that fml wrote."""
    if path.stat().st_size > MAX_STORED_BYTES:
        raise InputError(f"{path}: over {MAX_STORED_BYTES:,} bytes; give one that fml wrote")
    return path.read_bytes()


def file_digest(path: PathLike) -> str:
    """Return the SHA-256 of a file's content, in hexadecimal."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_vacant(folder: Path) -> bool:
    """Tell whether a folder is missing, or holds nothing but dot files such as a lock."""
    return not folder.exists() or all(path.name.startswith(".") for path in folder.iterdir())


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Create a folder if need be, and keep other writers out of it."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: this is a file, not a folder; choose another name")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / ".lock", timeout=0).acquire()
    except filelock.Timeout:
        raise InputError(
            f"{folder}: another process is writing here; wait for it or choose another folder"
        ) from None
    with lock:
        yield


class _Envelope(msgspec.Struct):
    format: str
    version: int


def decode_stored(content: bytes, kind: type[T], name: str, version: int, place: object) -> T:
    """Read JSON of the format `fml-NAME` up to `version`, refusing other formats and damage."""
    try:
        found = msgspec.json.decode(content, type=_Envelope)
        if found.format == f"fml-{name}" and 1 <= found.version <= version:
            return msgspec.json.decode(content, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(
            f"{place}: damaged {name} ({error}); restore it, or delete it and make it again"
        ) from None
    if found.format != f"fml-{name}":
        raise InputError(f"{place}: its format is {found.format!r}; give an fml {name} instead")
    raise InputError(
        f"{place}: {name} format {found.version}, but this fml reads {version}; upgrade fml"
    )

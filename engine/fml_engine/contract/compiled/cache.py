"""Machine code on disk, in place of Numba's own cache.

Numba's cache misses edits to the kernels that a function calls, loads a damaged file, and raises
when the disk is full. Here the folder's name is a digest of all that the code depends on, each
file carries a checksum, and whatever cannot be read or written is compiled again.
"""

import functools
import hashlib
import logging
import os
import pickle
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import filelock
import llvmlite
import numba
import numpy as np
from numba import config
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.registry import cpu_target

_CHECKSUM_BYTES = hashlib.sha256().digest_size
_DIGEST_LENGTH = 16
_LONGEST_WAIT = 300  # seconds for another process, which may have been suspended
_DAY = 24 * 3600
KEPT_DAYS = 30  # after a folder's last use
KEPT_BYTES = 200_000_000  # beyond which only the folders used within a day are kept


class CodeCache(NullCache):  # type: ignore[misc]
    """The compiled versions of one function, with a file for each signature."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}"
        self._sources = _digest_of_sources(Path(function.__code__.co_filename).parent)

    def claimed(self, signature: Any) -> AbstractContextManager[None]:
        """Within this block, other processes wait for missing code and do not compile it too."""
        if os.path.exists(file := self._file(signature)):
            return nullcontext()
        if self._name.startswith("fml"):
            announce()
        return exclusively(file.with_name(f".{file.name}.lock"))

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        target_context.refresh()
        file = self._file(signature)
        try:
            content = file.read_bytes()
        except OSError:
            return None
        checksum, code = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        if hashlib.sha256(code).digest() != checksum:
            return None
        _note_use(file.parent)
        return CompileResult._rebuild(target_context, *pickle.loads(code))

    def save_overload(self, signature: Any, result: Any) -> None:
        assert not result.library.has_dynamic_globals, f"{self._name} holds addresses of a process"
        code, file = serialize.dumps(result._reduce()), self._file(signature)
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
                Path(scratch, "draft").write_bytes(hashlib.sha256(code).digest() + code)
                Path(scratch, "draft").replace(file)
        except OSError as error:
            _report_unsaved(error.strerror)
        prune()

    def _file(self, signature: Any) -> Path:
        return _folder(self._sources) / f"{self._name}-{_digest(str(signature))}"


def cached_entries(sources: Path) -> set[str]:
    """Return the full names of the entries in a folder of sources that have machine code."""
    _note_use(folder := _folder(_digest_of_sources(sources)))
    with suppress(OSError):
        return {name.rpartition("-")[0] for name in os.listdir(folder)}
    return set()


@contextmanager
def exclusively(lock: Path) -> Iterator[None]:
    """Wait for a lock in the cache. It only saves work, so go on if it cannot be had."""
    with ExitStack() as held:
        with suppress(OSError, NotImplementedError):
            lock.parent.mkdir(parents=True, exist_ok=True)
            held.enter_context(filelock.FileLock(lock, timeout=_LONGEST_WAIT))
        yield


def prune() -> None:
    """Delete the folders that are past `KEPT_DAYS`, and the least recently used past `KEPT_BYTES`.

    Other installations share the cache, so a folder that was used within a day always stays.
    """
    folders = []
    with suppress(OSError):
        for folder in root().glob("[0-9a-f]" * _DIGEST_LENGTH):
            with suppress(OSError):  # another process may be deleting it
                size = sum(file.stat().st_size for file in folder.iterdir())
                folders.append((time.time() - folder.stat().st_mtime, size, folder))
    total = 0
    for idle, size, folder in sorted(folders):
        total += size
        if idle > (_DAY if total > KEPT_BYTES else KEPT_DAYS * _DAY):
            shutil.rmtree(folder, ignore_errors=True)


def machine() -> tuple[Any, ...]:
    """Return what machine code depends on besides its sources: the CPU and the compilers."""
    cpu = cpu_target.target_context.codegen().magic_tuple()
    versions = numba.__version__, llvmlite.__version__, np.__version__, sys.version
    return *cpu, *versions, config.BOUNDSCHECK


def _note_use(folder: Path) -> None:
    with suppress(OSError):
        os.utime(folder)


def _folder(sources: str) -> Path:
    return root() / _digest(sources, machine())


@functools.cache
def _digest_of_sources(folder: Path) -> str:
    """Of the folder, of its parent if that is named `compiled`, and of this one."""
    folders = [folder, Path(__file__).parent]
    if folder.parent.name == "compiled":
        folders.append(folder.parent)
    return _digest([file.read_bytes() for it in folders for file in sorted(it.glob("*.py"))])


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:_DIGEST_LENGTH]


def root() -> Path:
    caches = config.CACHE_DIR or os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(caches, "fml")


@functools.cache
def announce() -> None:
    """Say once why the first use is slow."""
    logging.getLogger("fml").warning("fml is compiling for first use, which takes about a minute.")


@functools.cache
def _report_unsaved(reason: str) -> None:
    logging.getLogger("fml").warning(
        f"{root()}: cannot keep compiled code ({reason}), so the next run compiles again; "
        "set NUMBA_CACHE_DIR to a folder that you can write to"
    )

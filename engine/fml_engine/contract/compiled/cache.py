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
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np
from numba import config
from numba.core import serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.registry import cpu_target

_CHECKSUM_BYTES = hashlib.sha256().digest_size


class CodeCache(NullCache):  # type: ignore[misc]
    """The compiled versions of one function, with a file for each signature."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__qualname__}"
        self._sources = _digest_of_sources(Path(function.__code__.co_filename).parent)

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        target_context.refresh()
        try:
            content = self._file(signature).read_bytes()
        except OSError:
            return None
        checksum, code = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        if hashlib.sha256(code).digest() != checksum:
            return None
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

    def _file(self, signature: Any) -> Path:
        folder = _digest(self._sources, machine())
        return _root() / folder / f"{self._name}-{_digest(str(signature))}"


def machine() -> tuple[Any, ...]:
    """Return what machine code depends on besides its sources: the CPU and the compilers."""
    cpu = cpu_target.target_context.codegen().magic_tuple()
    versions = numba.__version__, llvmlite.__version__, np.__version__, sys.version
    return *cpu, *versions, config.BOUNDSCHECK


@functools.cache
def _digest_of_sources(folder: Path) -> str:
    """Of the folder, of its parent if that is named `compiled`, and of this one."""
    folders = [folder, Path(__file__).parent]
    if folder.parent.name == "compiled":
        folders.append(folder.parent)
    return _digest([file.read_bytes() for it in folders for file in sorted(it.glob("*.py"))])


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _root() -> Path:
    caches = config.CACHE_DIR or os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(caches, "fml")


@functools.cache
def _report_unsaved(reason: str) -> None:
    logging.getLogger("fml").warning(
        f"{_root()}: cannot keep compiled code ({reason}), so the next run compiles again; "
        "set NUMBA_CACHE_DIR to a folder that you can write to"
    )

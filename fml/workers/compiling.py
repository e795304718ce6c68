"""Fill the cache of machine code ahead of its use, with a process for each core."""

import importlib
import importlib.util
import logging
import re
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from numba import config
from numba.core.compiler_lock import global_compiler_lock

from fml.workers.machine import usable_cores, usable_memory
from fml.workers.pool import LocalPool
from fml.workers.tasks import Failure, Task
from fml_engine.contract.compiled import cache
from fml_engine.contract.compiled.jit import Entry
from fml_engine.contract.errors import InputError

_PACKAGES = "fml", "fml_engine", "fml_search"
_ENTRY = re.compile(r"^@entry\(.*?^def (\w+)", re.MULTILINE | re.DOTALL)
_BYTES_A_PROCESS = 2**30
_NO_GAME: Any = None
_log = logging.getLogger("fml")
_prepared: set[str] = set()  # packages


class Module(NamedTuple):
    """A module with entries, known by its text, since importing it may compile."""

    name: str
    file: Path
    entries: tuple[str, ...]

    @property
    def missing(self) -> list[str]:
        """The full names of its entries that have no machine code."""
        cached = cache.cached_entries(self.file.parent)
        return [full for it in self.entries if (full := f"{self.name}.{it}") not in cached]


def all_modules() -> list[Module]:
    return [module for package in _PACKAGES for module in _modules_in(package, "**/*.py")]


def compile_everything(workers: int | None = None) -> list[Module]:
    """Compile all that the cache lacks, and return the modules that had something missing."""
    if config.DISABLE_JIT:
        raise InputError("NUMBA_DISABLE_JIT is set, so nothing is compiled; unset it")
    modules = [it for it in all_modules() if it.missing]
    if modules and (reason := _why_unwritable()):
        raise InputError(
            f"{cache.root()}: cannot keep compiled code ({reason}); "
            "set NUMBA_CACHE_DIR to a folder that you can write to"
        )
    if failures := _compile(modules, workers or usable_cores()):
        raise InputError(failures[0])
    if missing := [name for it in modules for name in it.missing]:
        raise InputError(f"{cache.root()}: {missing[0]} was not stored; check the disk")
    cache.prune()
    return modules


def compile_packages(packages: Iterable[str]) -> None:
    """Compile at once what is missing in packages that are about to be used, not in those below.

    It only saves time: whatever it leaves is compiled when it is first called.
    """
    if config.DISABLE_JIT or not (packages := set(packages) - _prepared):
        return
    with global_compiler_lock:  # other threads wait, and the limits on time pause
        modules = [it for name in packages for it in _modules_in(name, "*.py") if it.missing]
        if modules and not _why_unwritable():
            cache.announce()
            for failure in _compile(modules, usable_cores()):
                _log.warning(failure)
        _prepared.update(packages)


def _modules_in(package: str, pattern: str) -> Iterator[Module]:
    top, *below = package.split(".")
    spec = importlib.util.find_spec(top)
    assert spec
    assert spec.origin
    root = Path(spec.origin).parent
    for file in sorted(root.joinpath(*below).glob(pattern)):
        if entries := _ENTRY.findall(file.read_text(encoding="utf-8")):
            name = ".".join((top, *file.relative_to(root).with_suffix("").parts))
            yield Module(name, file, tuple(entries))


def _why_unwritable() -> str | None:
    try:
        cache.root().mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=cache.root()).close()
    except OSError as error:
        return error.strerror
    return None


def _compile(modules: list[Module], workers: int) -> list[str]:
    """Compile the modules in new processes, and return a line for each that failed.

    Of all who share the cache, one at a time does this, so that the cores are not crowded.
    """
    failures = []
    with cache.exclusively(cache.root() / ".lock"):
        modules = sorted((it for it in modules if it.missing), key=_size_of_folder, reverse=True)
        tasks = [(it.name, Task(_compile_module, _NO_GAME, (it.name,))) for it in modules]
        with LocalPool(max(1, min(workers, usable_memory() // _BYTES_A_PROCESS))) as pool:
            ended = (pair for batch in pool.run(tasks) for pair in batch)
            for done, (name, result) in enumerate(ended, 1):
                if isinstance(result, Failure):
                    failures.append(f"cannot compile {name}: {result.error.splitlines()[0]}")
                else:
                    _log.info(f"Compiled {done} of {len(modules)}: {name}, {result:.1f} s")
    return failures


def _size_of_folder(module: Module) -> int:
    """Stands for the time that a module takes: the longest go first, so that all end together."""
    return sum(file.stat().st_size for file in module.file.parent.glob("*.py"))


def _compile_module(_: object, name: str) -> float:
    """Return the CPU time that it took."""
    start = time.process_time()
    _log.setLevel(logging.ERROR)  # the parent does the talking
    for value in vars(importlib.import_module(name)).values():
        if isinstance(value, Entry) and value.__module__ == name:
            value.compile_ahead()
    return time.process_time() - start

"""Where code comes from: fml, Python, an installed library, or the user's own modules."""

import dis
import functools
import hashlib
import importlib.util
import os
import pkgutil
import re
import sys
from collections.abc import Iterable, Iterator
from importlib import metadata
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import CodeType

from fml_engine.contract.custom import PACKAGES

_IMPORT = dis.opmap["IMPORT_NAME"]
_BINARY = re.compile(r"\.(so|pyd|dll|dylib),")
_SITES = "site-packages", "dist-packages"
_PYTHON = (
    os.path.dirname(os.__file__),
    os.path.join(sys.base_exec_prefix, "lib"),
    os.path.join(sys.base_exec_prefix, "DLLs"),
)
_first_read: list[str] = []


def fml_code() -> str:
    """Digest the source of fml.

    If that is edited under a running process, the process and its new workers run different
    code, and the digest is neither the old one nor the new.
    """
    now = _digest(_digest_of_package(name) for name in PACKAGES)
    if not _first_read:
        _first_read.append(now)
    return _digest(dict.fromkeys([*_first_read, now]))


def is_custom_module(module: str) -> bool:
    """Tell whether a module belongs neither to Python, nor to fml, nor to an installed library."""
    top = module.partition(".")[0]
    return not (_goes_by_name(top) or _installed(top))


def library_of(module: str) -> str:
    """Identify the library of a module that is not the user's own.

    Python and fml go by name. A library written in Python goes by its source, and one with
    binaries, whose files differ between platforms, by its version.
    """
    if _goes_by_name(top := module.partition(".")[0]):
        return top
    versions, binaries = zip(*_installed(top), strict=True)
    return f"{top} {versions if any(binaries) else _digest_of_package(top)}"


def find_spec(name: str) -> ModuleSpec | None:
    """Find a module as an import would, but run none, not even its package."""
    if spec := getattr(sys.modules.get(name), "__spec__", None):
        return spec  # type: ignore[no-any-return]
    package = name.rpartition(".")[0]
    if not package:
        return None if name in sys.modules else importlib.util.find_spec(name)
    folders = getattr(find_spec(package), "submodule_search_locations", None) or ()
    finders = filter(None, map(pkgutil.get_importer, folders))
    return next(filter(None, (it.find_spec(name) for it in finders)), None)


def within(code: CodeType) -> Iterator[CodeType]:
    """Yield the code, and that of all functions, classes and comprehensions in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from within(constant)


def imports_in(code: CodeType, package: str | None) -> list[str]:
    """Return all that may be a module: `from a.b import c` gives `a`, `a.b` and `a.b.c`."""
    found: set[str] = set()
    for inner in (it for it in within(code) if _IMPORT in it.co_code[::2]):
        steps = [it for it in dis.get_instructions(inner) if it.opname != "EXTENDED_ARG"]
        for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
            if step.opcode == _IMPORT:
                above = []
                if level.argval:  # a relative import
                    above = (package or "").split(".")[: 1 - level.argval or None]
                parts = [*filter(None, [*above, *step.argval.split(".")])]
                found |= {".".join(parts[: end + 1]) for end in range(len(parts))}
                found |= {".".join([*parts, it]) for it in members.argval or () if it != "*"}
    return sorted(found)


def sources_from(modules: Iterable[str]) -> dict[str, str]:
    """Digest the user's modules, and those of the user's that they import, at any depth."""
    digests, waiting, seen = {}, list(modules), set[str]()
    while waiting:
        if (name := waiting.pop()) in seen or not is_custom_module(name):
            continue
        seen.add(name)
        spec = find_spec(name)
        if spec and spec.origin and hasattr(spec.loader, "get_data"):
            source = spec.loader.get_data(spec.origin).replace(b"\r\n", b"\n")  # type: ignore[union-attr]
            digests[name] = hashlib.sha256(source).hexdigest()
            waiting += [*filter(None, [spec.parent]), *_imports_of(source, spec.parent)]
    return dict(sorted(digests.items()))


@functools.lru_cache(maxsize=1024)
def _imports_of(source: bytes, package: str | None) -> list[str]:
    try:
        return imports_in(compile(source, "", "exec", dont_inherit=True), package)
    except (SyntaxError, ValueError):  # a binary module, or one that cannot be imported either
        return []


def _goes_by_name(top: str) -> bool:
    """Tell whether a package is fml's or Python's, and not a user's `code.py` that hides one."""
    if top not in sys.stdlib_module_names:
        return top in PACKAGES
    spec = find_spec(top)
    return not (spec and spec.has_location) or str(spec.origin).startswith(_PYTHON)


def _installed(top: str) -> list[tuple[str, bool]]:
    spec = find_spec(top)
    place = spec and next(iter(spec.submodule_search_locations or ()), spec.origin)
    return _distributions(top, os.path.dirname(place)) if place else []


@functools.cache
def _distributions(top: str, site: str) -> list[tuple[str, bool]]:
    """Return the version of each that installed the package there, and whether it has binaries.

    An editable install lists no files of its package, which thus counts as the user's own.
    """
    found = []
    for it in metadata.distributions(path=[site]):
        if record := it.read_text("RECORD"):
            if f"\n{top}/" in f"\n{record}" or f"\n{top}." in f"\n{record}":
                found.append((it.version, bool(_BINARY.search(record))))
        elif site.endswith(_SITES) and top in (it.read_text("top_level.txt") or it.name).split():
            found.append((it.version, True))  # a system's package manager keeps its list of files
    return sorted(found)


def _digest_of_package(name: str) -> str:
    spec = find_spec(name)
    assert spec is not None
    if not spec.submodule_search_locations:
        return _digest([_text(Path(str(spec.origin)))])
    return _digest(
        sorted(
            (file.relative_to(folder).as_posix(), _text(file))
            for folder in spec.submodule_search_locations
            for file in Path(folder).rglob("[!.]*.py")
        )
    )


def _text(file: Path) -> str:
    return hashlib.sha256(file.read_bytes().replace(b"\r\n", b"\n")).hexdigest()


def _digest(parts: Iterable[object]) -> str:
    return hashlib.sha256(repr(list(parts)).encode()).hexdigest()[:16]

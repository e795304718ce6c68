"""Fingerprints, which tell whether two agents, models or environments are the same.

Stored results are reused only if the fingerprint is unchanged. It is a SHA-256 digest of

- the object graph: data as pickle would take it, and the user's functions and classes by their
  bytecode, with the closures, globals and environment variables that they read;
- the source of the user's modules in that graph, and of those that they import;
- the libraries in it, by source or version (see `sources`);
- the content of the files that the user's code may read (see `named_files`).

Python and fml count by name only. An object that cannot be read in this way, such as one that calls
`eval` or holds a lock, gets a fingerprint that equals no other.
"""

import copyreg
import dis
import functools
import hashlib
import importlib
import inspect
import os
import random
import re
import sys
import types
import uuid
from collections.abc import Iterable, Mapping
from pathlib import PurePath
from typing import Any

import numpy as np

from fml_engine.contract import sources
from fml_engine.contract.custom import import_name
from fml_engine.contract.files import file_digest
from fml_engine.contract.named_files import files_named

_UNKNOWN = "unknown, as it "
_PLAIN = {type(None), bool, int, float, complex, bytes, type(...), type(NotImplemented)}
_BY_VALUE = tuple, frozenset, types.CodeType  # equal ones may or may not be shared
_GENERATORS = random.Random, np.random.Generator, np.random.RandomState, np.random.BitGenerator
_IMMUTABLE = 1 << 8  # in the `__flags__` of a class that is defined in C
_BOOKKEEPING = {  # of a class: no behaviour, and it varies with the process or the file's layout
    *("__dict__", "__weakref__", "__doc__", "__slotnames__", "__annotations__", "_abc_impl"),
    *("__firstlineno__", "__static_attributes__", "__annotate_func__", "__annotations_cache__"),
}
_RUNS_TEXT = {"eval", "exec", "globals", "__import__"}  # built-ins
_FINDS_CODE = {"import_module", "spec_from_file_location", "run_path", "run_module"}
_READS = re.compile(r"(read|load)(_\w+|lines?|txt)?|fromfile|genfromtxt")
_WRITING_MODES = {"w", "a", "x", "wb", "ab", "xb", "wt", "at"}
_WRITES = re.compile(r"(write|save|dump)\w*|to_(csv|json|parquet|pickle)")
_PATH = re.compile(r"[^\n\0]{1,1000}")

NAMES_READ: set[tuple[str, ...]] = set()
"""The module and the attributes that lead to each imported value which a fingerprint has read."""


class _UnknownError(Exception):
    """An object has no fingerprint. The message completes a sentence that begins with `it`."""


def fingerprint(*given: Any, made: Any = None) -> str:
    """Return a digest that is equal for the same things, in any process and folder.

    `made` is a sample of what they make for each episode; the states of its random generators do
    not count. If identity cannot be established, the result names the cause and never recurs.
    """
    try:
        return _Walk().digest(given, made)
    except _UnknownError as error:
        cause = str(error)
    except Exception as error:  # any object may run its own code when it is looked at
        cause = f"raises {type(error).__name__} when it is inspected"
    return f"{_UNKNOWN}{cause} ({uuid.uuid4().hex[:12]})"


def digest_of_value(value: Any) -> str:
    """Digest a module's value: a function or a class that can be imported counts by its name."""
    if isinstance(value, type | types.FunctionType) and _is_importable(value):
        return import_name(value)
    try:
        return str(_Walk(is_top=False).hash(_Fresh(value)).hexdigest())
    except _UnknownError as error:
        return str(error)


def why_unknown(identity: object) -> str | None:
    """Return the cause, if a fingerprint could not be established."""
    if isinstance(identity, str) and identity.startswith(_UNKNOWN):
        return f"it {identity.removeprefix(_UNKNOWN).rpartition(' (')[0]}"
    return None


class _Fresh:
    """Marks a value that each process makes anew, so its generators' states do not count."""

    def __init__(self, value: Any) -> None:
        self.value = value


class _Walk:
    """Hashes a graph of objects depth first. An object that recurs is given by its number."""

    def __init__(self, is_top: bool = True) -> None:
        """Only the top walk starts inner ones, as for sorting a set, so that cycles end."""
        self._is_top = is_top
        self._seen: dict[int, tuple[int, Any]] = {}  # holds each, so that its id stays its own
        self._modules: set[str] = set()
        self._folder = ""  # of the first code of the user's
        self._texts: set[str] = set()
        self._written, self._not_written = set[str](), set[str]()  # strings of functions
        self._reads_files = False

    def digest(self, given: Any, made: Any) -> str:
        digest = self.hash([given, _Fresh(made)])
        custom = {it for it in self._modules if sources.is_custom_module(it)}
        packages = {it.partition(".")[0] for it in self._modules - custom}
        libraries = sorted(map(sources.library_of, packages))
        modules = sources.sources_from(custom - {"__main__"})
        digest.update(repr((libraries, modules, self._files())).encode())
        return str(digest.hexdigest()[:16])

    def hash(self, root: Any) -> Any:
        digest, stack = hashlib.sha256(), [(root, False)]
        while stack:
            thing, is_fresh = stack.pop()
            if (kind := type(thing)) is _Fresh:
                stack.append((thing.value, True))
                continue
            if kind is str:
                head = b"str " + self._text(thing).encode(errors="surrogatepass")
            elif kind in _PLAIN:
                head = (hex(thing) if kind is int else ascii(thing)).encode()
            elif kind is memoryview:
                head = b"buffer " + hashlib.sha256(thing).digest()
            elif id(thing) in self._seen:
                head = b"again %d" % self._seen[id(thing)][0]
            else:
                if kind not in _BY_VALUE:
                    self._seen[id(thing)] = len(self._seen), thing
                parts = self._parts(thing, is_fresh)
                head = b"parts %d" % len(parts)
                stack += [(it, is_fresh) for it in reversed(parts)]
            digest.update(b"%d %b" % (len(head), head))
        return digest

    def _parts(self, thing: Any, is_fresh: bool) -> list[Any]:
        """Return the values that identify an object, which are hashed in their turn."""
        kind = type(thing)
        if kind in (tuple, list):
            return [kind.__name__, *thing]
        if kind in (dict, types.MappingProxyType):
            return ["dict", *(it for item in thing.items() for it in item)]
        if isinstance(thing, set | frozenset):
            return [kind, *self._in_order(thing), getattr(thing, "__dict__", None)]
        if kind is np.ndarray or isinstance(thing, np.generic):
            return _array(np.asarray(thing))
        if isinstance(thing, _GENERATORS) and is_fresh:
            return ["generator", kind.__name__]
        if isinstance(thing, PurePath):
            return ["path", thing.as_posix()]
        if isinstance(thing, types.ModuleType):
            return self._module(thing, vars(thing))
        if isinstance(thing, type):
            return self._class(thing)
        if kind is types.FunctionType:
            return self._function(thing)
        if kind is types.CodeType:
            return _code(thing)
        if kind in (types.MethodType, types.BuiltinFunctionType):
            return self._method(thing)
        return self._object(thing)

    def _text(self, text: str) -> str:
        """Record a string. A path into the user's code folder is made relative to that."""
        self._texts.add(text)
        if self._folder and f"{text}/".startswith((f"{self._folder}/", self._folder + os.sep)):
            return f"\0{text.removeprefix(self._folder)}"
        return text

    def _in_order(self, members: Iterable[Any]) -> list[Any]:
        """Sort the members of a set in an order that is the same in every process."""
        if not self._is_top:
            return [sorted(it for it in members if type(it) is str)]
        return sorted(members, key=lambda it: _Walk(is_top=False).hash(it).digest())

    def _add_module(self, module: str) -> bool:
        """Count a module among the sources, and tell whether it is the user's own."""
        self._modules.add(module)
        file = getattr(sys.modules.get(module), "__file__", None)
        if (is_custom := sources.is_custom_module(module)) and file and not self._folder:
            self._folder = os.path.dirname(os.path.abspath(file))
        return is_custom

    def _module(self, module: types.ModuleType, names: Iterable[str]) -> list[Any]:
        """Identify a module by its name, and one of the user's also by its values under `names`."""
        if not self._add_module(module.__name__):
            return ["module", module.__name__]
        public = (it for it in names if not it.startswith("__"))
        return ["module", module.__name__, self._values(vars(module), public, ())]

    def _values(
        self, namespace: Mapping[str, Any], names: Iterable[str], attributes: Iterable[str]
    ) -> Any:
        """Return the values under `names`, and the `attributes` of users' modules among them."""
        values, waiting, seen = list[Any](), [(namespace, sorted(names))], set[int]()
        while waiting:
            namespace, names = waiting.pop()
            for name in (it for it in names if it in namespace):
                value = namespace[name]
                if isinstance(value, types.ModuleType):
                    if self._add_module(value.__name__) and id(value) not in seen:
                        seen.add(id(value))
                        waiting.append((vars(value), sorted(attributes)))
                    value = value.__name__
                elif _is_imported(namespace):
                    NAMES_READ.add((namespace["__name__"], name))
                values.append((name, _Fresh(value) if _is_imported(namespace) else value))
        return tuple(values)

    def _class(self, kind: type) -> list[Any]:
        name = ["class", _module_of(kind), kind.__qualname__]
        is_custom = self._add_module(_module_of(kind))
        if kind.__flags__ & _IMMUTABLE or (not is_custom and _is_importable(kind)):
            return name
        members = sorted(it for it in vars(kind).items() if it[0] not in _BOOKKEEPING)
        is_imported = _is_importable(kind) and kind.__module__ != "__main__"
        if is_imported:
            path = kind.__module__, *kind.__qualname__.split(".")
            NAMES_READ.update((*path, it) for it, _ in members if not it.startswith("__"))
        return [*name, type(kind), kind.__bases__, _Fresh(members) if is_imported else members]

    def _function(self, function: types.FunctionType) -> list[Any]:
        code, namespace = function.__code__, function.__globals__
        is_custom = self._add_module(module := str(namespace.get("__name__")))
        name = ["function", module, code.co_qualname]
        if not is_custom and _is_importable(function) and function.__module__ == module:
            return name
        cells = []
        for cell in function.__closure__ or ():
            try:
                cells.append((cell.cell_contents,))
            except ValueError:  # its variable has no value yet
                cells.append(())  # type: ignore[arg-type]
        bound = [function.__defaults__, function.__kwdefaults__, cells]
        if not is_custom:  # such as a lambda, or the wrapper of a decorator
            line = code.co_firstlineno if code.co_name == "<lambda>" else None
            return [*name, line, *bound, vars(function).get("__wrapped__")]
        return [*name, code, *bound, vars(function), *self._read_by(code, namespace)]

    def _read_by(self, code: types.CodeType, namespace: dict[str, Any]) -> list[Any]:
        """Return the globals, the imported values and the environment variables of a function."""
        codes = list(sources.within(code))
        names = {name for it in codes for name in it.co_names}
        texts = {text for it in codes for text in it.co_consts if type(text) is str}
        steps = [step for it in codes for step in dis.get_instructions(it)]
        loaded = {it.argval for it in steps if it.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        if found := (loaded & _RUNS_TEXT) - namespace.keys() | names & _FINDS_CODE:
            raise _UnknownError(f"calls {min(found)} in {code.co_qualname}")
        opens = bool(_lines(steps, {"open"}) - _lines(steps, _WRITING_MODES, "LOAD_CONST"))
        self._reads_files |= (reads := opens or any(map(_READS.fullmatch, names)))
        only_writes = not reads and ("open" in names or any(map(_WRITES.fullmatch, names)))
        (self._written if only_writes else self._not_written).update(texts)
        imported = {}
        for name in sources.imports_in(code, namespace.get("__package__")):
            if name == "__main__" or sources.find_spec(name):
                imported[name] = _imported(name) if self._add_module(name) else name
            elif "." not in name and {"sys", "path"} <= names:
                raise _UnknownError(f"changes sys.path to import {name} in {code.co_qualname}")
        modules = self._values(imported, imported, names | texts)
        variables = sorted(texts & os.environ.keys()) if names & {"environ", "getenv"} else []
        environment = [(it, os.environ[it]) for it in variables]
        return [self._values(namespace, loaded, names | texts), modules, environment]

    def _method(self, method: Any) -> list[Any]:
        """Identify a method. `random.choice` and its like count by name, without a generator."""
        owner, name = method.__self__, getattr(method, "__name__", "")
        if owner is None or isinstance(owner, types.ModuleType):
            self._add_module(module := _module_of(method))
            return ["built-in", module, method.__qualname__]
        module = _module_of(type(owner))
        if getattr(sys.modules.get(module), name, None) is method and not self._add_module(module):
            return ["built-in", module, name]
        return ["method", getattr(method, "__func__", name), owner]

    def _object(self, thing: Any) -> list[Any]:
        kind = type(thing)
        if isinstance(thing, property):
            return [kind, thing.fget, thing.fset, thing.fdel]
        if isinstance(thing, functools.cached_property):
            return [kind, thing.func]
        if isinstance(thing, staticmethod | classmethod):
            return [kind, thing.__func__]
        if isinstance(thing, types.MemberDescriptorType | types.GetSetDescriptorType):
            return ["slot", thing.__name__]
        attributes = getattr(thing, "__dict__", {})
        if "py_func" in attributes and not self._add_module(_module_of(kind)):  # compiled by Numba
            return [kind, thing.py_func]
        if hasattr(kind, "__array__") and hasattr(kind, "detach"):  # its pickle holds addresses
            return [kind, np.asarray(thing.detach().cpu())]
        try:
            reducer = copyreg.dispatch_table.get(kind)
            reduced: Any = reducer(thing) if reducer else thing.__reduce_ex__(4)
        except Exception:  # as each class sees fit
            raise _UnknownError(f"holds a {kind.__module__}.{kind.__qualname__}") from None
        if isinstance(reduced, str):  # the name of a global
            self._add_module(module := _module_of(thing))
            has_custom_state = "__wrapped__" in attributes or self._add_module(_module_of(kind))
            return [kind, module, reduced, attributes if has_custom_state else None]
        make, arguments, state, items, pairs = (*reduced, None, None, None)[:5]
        if type(state) is dict and all(type(it) is str for it in state):
            attributes = {name: it for name, it in attributes.items() if state.get(name) is not it}
            state = sorted(state.items())
        parts = [kind, make, arguments, state, list(items or ()), list(pairs or ())]
        if attributes and self._is_top and self._add_module(_module_of(kind)):  # pickle omits these
            parts += [it for it in sorted(attributes.items()) if _is_readable(it)]
        return parts

    def _files(self) -> list[tuple[str, str]]:
        """If the user's code reads files, those that its strings name count by their content."""
        if not self._reads_files:
            return []
        found, texts = set(), set(filter(_PATH.fullmatch, self._texts))
        for start in {os.getcwd(), self._folder or os.getcwd()}:
            for name in files_named(texts, self._written - self._not_written, start):
                try:
                    content = file_digest(os.path.join(start, name))
                except OSError:
                    raise _UnknownError(f"names the unreadable {os.path.basename(name)}") from None
                found.add((self._text(name), content))
        return sorted(found)


def _lines(steps: list[dis.Instruction], texts: set[str], opname: str = "LOAD_") -> set[int | None]:
    """Return the lines on which one of the texts is loaded, as a name or a constant."""
    loads = (it for it in steps if it.opname.startswith(opname) and type(it.argval) is str)
    return {it.positions.lineno if it.positions else None for it in loads if it.argval in texts}


def _is_readable(thing: Any) -> bool:
    try:
        _Walk(is_top=False).hash(thing)
    except _UnknownError:
        return False
    return True


def _array(array: np.ndarray) -> list[Any]:
    """Identify an array. Records go field by field, since their padding may hold anything."""
    if array.dtype.names:
        return ["records", *((name, array[name]) for name in array.dtype.names)]
    if array.dtype.hasobject:
        return ["array", array.tolist()]
    content = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    return ["array", array.dtype.str, array.shape, content.data]


def _code(code: types.CodeType) -> list[Any]:
    """Identify bytecode, without its file name and line numbers."""
    counts = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount
    flags = code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)
    names = code.co_names, code.co_varnames, code.co_freevars
    return ["code", code.co_code, code.co_exceptiontable, code.co_consts, counts, flags, names]


def _imported(name: str) -> types.ModuleType | str:
    """Import a module now, so that it counts alike before and after a function's first call."""
    try:
        return importlib.import_module(name)
    except Exception as error:  # the function meets it too, and may handle it
        return type(error).__name__


def _module_of(thing: Any) -> str:
    """Return the name of an object's module. What is defined in C may have none."""
    module = getattr(thing, "__module__", None)
    return module if isinstance(module, str) else "builtins"


def _is_imported(namespace: Mapping[str, Any]) -> bool:
    """Tell whether globals are those of a module that a worker imports, and not a script's."""
    return bool(namespace.get("__spec__")) and namespace.get("__name__") != "__main__"


def _is_importable(named: Any) -> bool:
    found: Any = sys.modules.get(_module_of(named))
    for name in named.__qualname__.split("."):
        found = getattr(found, name, None)
    return getattr(found, "__func__", found) is named

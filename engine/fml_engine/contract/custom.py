"""Users' own functions and classes, and the libraries of fml's extras: finding them by name."""

import importlib
import inspect
import os
import re
import site
import sys
import sysconfig
import traceback
from collections.abc import Callable
from types import FrameType
from typing import Any

from fml_engine.contract.errors import InputError, suggest

PACKAGES = "fml", "fml_engine", "fml_search", "fml_datasets"
EXTRAS = {  # as in pyproject.toml, which a checkout on PYTHONPATH has no metadata of
    "dask": ["dask[distributed]>=2025.1"],
    "gdl": ["clingo>=5.8"],
    "gymnasium": ["gymnasium>=1.2"],
    "minari": ["gymnasium>=1.2", "minari[hdf5]>=0.5.4"],
    "minigrid": ["gymnasium>=1.2", "minigrid>=3"],
}
_NAME = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")


class WorkerError(RuntimeError):
    """A user's code failed in another process. The message holds its traceback."""


def is_import_name(text: str) -> bool:
    return bool(_NAME.fullmatch(text))


def import_module(name: str) -> Any:
    """Look in the working folder too, as `python -m` does. Errors in the module are the user's."""
    if "" not in sys.path and os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    importlib.invalidate_caches()
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
    raise InputError(
        f"no module {name!r}; name one in this folder or on PYTHONPATH, without its .py"
    )


def import_named(text: str) -> Any:
    """Return the function or class `module:name`."""
    if not is_import_name(text):
        raise InputError(f"cannot read {text!r}; write it like module:name")
    module, _, path = text.partition(":")
    found = import_module(module)
    for name in path.split("."):
        if not callable(getattr(found, name, None)):
            known = [it for it in dir(found) if it[0] != "_" and callable(getattr(found, it))]
            way_out = suggest(name, known) if known else "define it there"
            raise InputError(f"{text}: no function or class {name!r}; {way_out}")
        found = getattr(found, name)
    return found


def import_name(thing: Any) -> str:
    """Return `module:name` of a function or a class, or else of an object's class."""
    named = thing if hasattr(thing, "__qualname__") else type(thing)
    return f"{named.__module__}:{named.__qualname__}"


def takes(function: Callable[..., Any], keyword: str) -> bool:
    """Tell whether a function has a parameter of this name."""
    try:
        return keyword in inspect.signature(function).parameters
    except ValueError:  # a built-in without a signature
        return False


def passed_users_code(error: BaseException) -> bool:
    """Tell whether an error came through code that is neither fml's nor installed with pip."""
    if isinstance(error, SyntaxError) and os.path.isfile(error.filename or ""):
        return True  # a module that cannot be compiled has no frame
    return any(_is_users(frame) for frame, _ in traceback.walk_tb(error.__traceback__))


def users_traceback(error: BaseException) -> str:
    """Format an error and its causes with the frames of the user's code and of what that called."""
    whole = traceback.TracebackException.from_exception(error)
    pending: list[tuple[Any, Any]] = [(whole, error)]
    for shown, raised in pending:
        frames = (frame for frame, _ in traceback.walk_tb(raised.__traceback__))
        kept, called_by_user = traceback.StackSummary(), False
        for frame, line in zip(frames, shown.stack, strict=False):
            called_by_user = _is_users(frame) or (called_by_user and not _is_ours(frame))
            kept += [line] * called_by_user
        shown.stack = kept
        causes = (shown.__cause__, raised.__cause__), (shown.__context__, raised.__context__)
        pending += [it for it in causes if it[0]]
    return "".join(whole.format())


def _is_ours(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__package__")).partition(".")[0] in PACKAGES


def _is_users(frame: FrameType) -> bool:
    file = frame.f_code.co_filename
    installed = (
        *map(sysconfig.get_path, ("stdlib", "purelib", "platlib")),
        site.getusersitepackages(),
    )
    return (
        not file.startswith((*installed, "<frozen", "<string>"))
        and not _is_ours(frame)
        and (os.path.isabs(file) or frame.f_globals.get("__name__") == "__main__")
    )


def require_extra(module: str, extra: str) -> Any:
    """Import a library that one of fml's extras brings."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        needed = " ".join(f'"{it}"' for it in EXTRAS[extra])
        raise InputError(
            f"{error.name or module} is not installed; run: pip install {needed}"
        ) from None

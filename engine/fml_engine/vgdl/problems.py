"""Errors and warnings, with their places. Loading stops at an error; checking reads on."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Literal, NamedTuple

from fml_engine.contract.errors import InputError

Severity = Literal["error", "warning"]
_LONGEST_MESSAGE = 300


class Problem(NamedTuple):
    file: str
    line: int
    severity: Severity
    message: str
    suggestion: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}; {self.suggestion}"


class VGDLError(InputError):
    """A game or level cannot be played. The one argument is the `Problem`."""


class VGDLWarning(UserWarning):
    """A game or level has an oddity. It plays as it does in the reference engine."""


_log: ContextVar[list[Problem] | None] = ContextVar("log", default=None)


class Place(NamedTuple):
    """A line of a file. Messages about it have the form "what is wrong; the way out"."""

    path: Path
    line: int
    respelling: str = ""  # of a line in py-vgdl's dialect; it replaces every other message

    def error(self, message: str) -> VGDLError:
        return VGDLError(self._problem("error", message))

    def refuse(self, message: str) -> None:
        """Raise an error, or only log it where there is a log."""
        with recovering():
            raise self.error(message)

    def warn(self, message: str) -> None:
        problem, log = self._problem("warning", message), _log.get()
        if log is None:
            warnings.warn(str(problem), VGDLWarning, stacklevel=2)
        else:
            log.append(problem)

    def _problem(self, severity: Severity, message: str) -> Problem:
        what, _, way_out = (self.respelling or message).partition("; ")
        if self.respelling and severity == "error" and _log.get() is None:
            way_out += " (`fml check` respells every line)"
        return Problem(str(self.path), self.line, severity, _shorten(what), _shorten(way_out))


@contextmanager
def logging_to(log: list[Problem] | None) -> Iterator[None]:
    """Add problems to `log`. With None, errors are raised and warnings issued, as by default."""
    token = _log.set(log)
    try:
        yield
    finally:
        _log.reset(token)


@contextmanager
def recovering() -> Iterator[None]:
    """Where there is a log, an error goes into it and ends only this block."""
    try:
        yield
    except VGDLError as error:
        if (log := _log.get()) is None:
            raise
        log.append(error.args[0])


def _shorten(text: str) -> str:
    return f"{text[:100]} ... {text[-100:]}" if len(text) > _LONGEST_MESSAGE else text

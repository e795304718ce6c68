"""Reading files into lines, and lines into a tree."""

import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from fml_engine.contract.errors import InputError
from fml_engine.vgdl.kernels.limits import MAX_LIST

MAX_FILE_BYTES = 200_000
MAX_DEPTH = MAX_LIST
_LONGEST_MESSAGE = 300


class VGDLWarning(UserWarning):
    """A game or level has an oddity. It plays as it does in the reference engine."""


class Place(NamedTuple):
    path: Path
    line: int

    def error(self, message: str) -> InputError:
        return InputError(self._locate(message))

    def warn(self, message: str) -> None:
        warnings.warn(self._locate(message), VGDLWarning, stacklevel=2)

    def _locate(self, message: str) -> str:
        if len(message) > _LONGEST_MESSAGE:
            message = f"{message[:100]} ... {message[-150:]}"
        return f"{self.path}:{self.line}: {message}"


@dataclass
class Line:
    place: Place
    indent: int
    tokens: list[str]
    children: list["Line"] = field(default_factory=list)


def read_lines(path: Path) -> list[str]:
    """Return a file's lines without their endings."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_FILE_BYTES + 1)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Place(path, line).error("this is not UTF-8 text; save the file as UTF-8") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; give a text file that can be read") from None
    if len(text) > MAX_FILE_BYTES:
        raise InputError(f"{path}: too long; keep it within {MAX_FILE_BYTES:,} characters")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise Place(path, line).error("this is not UTF-8 text; save the file as UTF-8")
    return text.removesuffix("\n").split("\n")


def opening_comment(lines: list[str]) -> str:
    """Return the first comment that stands above all code, or ""."""
    for line in map(str.strip, lines):
        if line and not line.startswith("#"):
            break
        if comment := line.strip("#").strip():
            return comment
    return ""


def parse_tree(path: Path, lines: list[str]) -> Line:
    """Return the first line, with the others hung below it by their indentation."""
    ancestors: list[Line] = []
    for number, text in enumerate(lines, start=1):
        code = text.partition("#")[0]
        if not code.strip():
            continue
        line = Line(Place(path, number), len(code) - len(code.lstrip()), code.split())
        if ancestors:
            _attach(line, ancestors)
        ancestors.append(line)
    if not ancestors:
        raise Place(path, 1).error("the file is empty; a game starts with the line BasicGame")
    return ancestors[0]


def _attach(line: Line, ancestors: list[Line]) -> None:
    root = ancestors[0]
    if root.tokens[0] not in ("BasicGame", "GameSpace"):
        raise root.place.error(f"a game starts with BasicGame, not {root.tokens[0]!r}")
    if line.indent <= root.indent:
        raise line.place.error(f"this line is outside the game; indent it below {root.tokens[0]}")
    while ancestors[-1].indent >= line.indent:
        ancestors.pop()
    siblings = ancestors[-1].children
    if siblings and siblings[0].indent != line.indent:
        raise line.place.error(
            f"the indentation is {line.indent}, but {siblings[0].indent} in line "
            f"{siblings[0].place.line}; make them equal (a tab counts as one space)"
        )
    if len(ancestors) > MAX_DEPTH:
        raise line.place.error(f"nested too deeply; use at most {MAX_DEPTH} levels")
    siblings.append(line)

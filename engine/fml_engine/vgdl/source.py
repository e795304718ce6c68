"""Reading files into lines, and lines into a tree."""

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from fml_engine.vgdl.kernels.limits import MAX_LIST
from fml_engine.vgdl.problems import Place

MAX_FILE_BYTES = 200_000
MAX_DEPTH = MAX_LIST
SECTIONS = ("SpriteSet", "InteractionSet", "LevelMapping", "TerminationSet")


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
        raise Place(path, 1).error(f"{error.strerror}; give a text file that can be read") from None
    return _split_lines(path, text)


def string_lines(path: Path, text: str) -> list[str]:
    """Return the lines of a string. One that opens with a line break loses that and its margin."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    return _split_lines(path, textwrap.dedent(text[1:]) if text.startswith("\n") else text)


def _split_lines(path: Path, text: str) -> list[str]:
    if len(text) > MAX_FILE_BYTES:
        raise Place(path, 1).error(f"too long; keep it within {MAX_FILE_BYTES:,} characters")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise Place(path, line).error("this is not UTF-8 text; save the file as UTF-8")
    return text.removesuffix("\n").split("\n")


def parse_tree(path: Path, lines: list[str], respellings: Mapping[int, str] = {}) -> Line:
    """Return the first line, with the others hung below it by their indentation."""
    ancestors: list[Line] = []
    for number, text in enumerate(lines, start=1):
        code = text.partition("#")[0]
        if not code.strip():
            continue
        place = Place(path, number, respellings.get(number, ""))
        line = Line(place, len(code) - len(code.lstrip()), code.split())
        if ancestors:
            _attach(line, ancestors)
        ancestors.append(line)
    if not ancestors:
        raise Place(path, 1).error("the file is empty; a game starts with the line BasicGame")
    return ancestors[0]


def _attach(line: Line, ancestors: list[Line]) -> None:
    root = ancestors[0]
    if root.tokens[0] not in ("BasicGame", "GameSpace"):
        way_out = "name a GDL file NAME.kif" if root.tokens[0][0] in "(;" else "write that"
        way_out = "give a log to `fml fit`" if root.place.path.suffix == ".csv" else way_out
        raise root.place.error(f"a game starts with BasicGame, not {root.tokens[0]!r}; {way_out}")
    if line.indent <= root.indent:
        line.place.refuse(f"this line is outside the game; indent it below {root.tokens[0]}")
        _reattach(line, ancestors)
        return
    while ancestors[-1].indent >= line.indent:
        ancestors.pop()
    siblings = ancestors[-1].children
    if siblings and siblings[0].indent != line.indent:
        line.place.refuse(
            f"the indentation is {line.indent}, but {siblings[0].indent} in line "
            f"{siblings[0].place.line}; make them equal (a tab counts as one space)"
        )
        _reattach(line, ancestors)
        return
    if len(ancestors) > MAX_DEPTH:
        raise line.place.error(f"nested too deeply; use at most {MAX_DEPTH} levels")
    siblings.append(line)


def _reattach(line: Line, ancestors: list[Line]) -> None:
    """Hang a badly indented line where it probably belongs, so that the next ones fit."""
    if line.tokens[0] in SECTIONS:
        del ancestors[1:]
    elif line.indent <= ancestors[0].indent:
        del ancestors[2:]
    parent = ancestors[-1]
    line.indent = parent.children[0].indent if parent.children else parent.indent + 1
    parent.children.append(line)

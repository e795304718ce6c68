"""Read a KIF file into sentences. Letter case is dropped."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from fml_engine.contract.errors import InputError

SUFFIXES = ".kif", ".gdl"
MAX_CHARACTERS = 2_000_000
MAX_DEPTH = 64
IF = "<="

Term = str | tuple["Term", ...]
"""A symbol, a `?variable`, or a symbol followed by one argument or more."""

_TOKEN = re.compile(r"[()]|[^\s()]+")


class GDLError(InputError):
    """Its arguments are the file, the line or 0, the problem and the way out."""

    def __str__(self) -> str:
        file, line, problem, way_out = self.args
        return f"{file}{f':{line}' if line else ''}: {problem}; {way_out}"


class Sentence(NamedTuple):
    line: int
    term: Term


def read_text(path: Path) -> str:
    """A comment may be in any encoding."""
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(MAX_CHARACTERS + 1)
    except OSError as error:
        raise GDLError(path, 0, error.strerror, "give a text file that can be read") from None
    if len(text) > MAX_CHARACTERS:
        raise GDLError(path, 0, "too long", f"keep it within {MAX_CHARACTERS:,} characters")
    return text


def parse(path: Path, text: str) -> list[Sentence]:
    sentences: list[Sentence] = []
    unclosed: list[list[Term]] = []
    start = 0
    for line, token in _tokens(path, text):
        start = start if unclosed else line
        if token == "(":
            unclosed.append([])
            if len(unclosed) > MAX_DEPTH:
                problem = f"brackets are nested over {MAX_DEPTH} deep"
                raise GDLError(path, start, problem, "close them, or use flatter terms")
            continue
        if token == IF and (len(unclosed) != 1 or unclosed[0]):
            if len(unclosed) < 2:
                raise GDLError(path, line, "<= is out of place", "write (<= head conditions...)")
            problem = f"unbalanced brackets: this is still open at the rule on line {line}"
            raise GDLError(path, start, problem, "add the missing )")
        if token == ")" and not unclosed:
            raise GDLError(path, line, "unbalanced brackets: a ) closes nothing", "remove it")
        term = _closed(path, line, unclosed.pop()) if token == ")" else token
        if unclosed:
            unclosed[-1].append(term)
        else:
            sentences.append(Sentence(start, term))
    if unclosed:
        problem = "unbalanced brackets: a ( is never closed"
        raise GDLError(path, start, problem, "add the missing )")
    return sentences


def written(term: Term) -> str:
    return term if isinstance(term, str) else f"({' '.join(map(written, term))})"


def _tokens(path: Path, text: str) -> Iterator[tuple[int, str]]:
    for line, content in enumerate(text.lower().split("\n"), 1):
        for token in _TOKEN.findall(content.partition(";")[0].replace("\ufeff", "")):
            if "\ufffd" in token or not token.isprintable():
                raise GDLError(path, line, "this is not plain UTF-8 text", "save it as such")
            yield line, token


def _closed(path: Path, line: int, items: list[Term]) -> Term:
    if not items or not isinstance(items[0], str) or items[0].startswith("?"):
        found = f"{written(tuple(items)):.60} does not begin with a name"
        raise GDLError(path, line, found, "write (name arguments...), and check the brackets")
    return tuple(items) if items[1:] else items[0]

"""The keywords after an environment's id, as in `FrozenLake-v1,map_name=None,desc=["SF","FG"]`."""

import ast
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from fml_engine.contract.errors import InputError

_WORDS = {"true": True, "false": False, "null": None, "inf": math.inf}  # in any case
_SCALAR = re.compile(r"None|(?i:true|false|null|[-+]?(inf|\.?\d[\d_.]*(e[-+]?\d+)?))")
_CLOSERS = {"[": "]", "(": ")", "{": "}", "'": "'", '"': '"'}
_UNREADABLE = SyntaxError, ValueError, TypeError, RecursionError, MemoryError


def parse_keywords(text: str) -> tuple[str, dict[str, Any]]:
    """Return the id and the keywords. A value is a literal of Python or JSON, or else text."""
    name, *rest = text.split(",")
    pieces, keywords = iter(rest), dict[str, Any]()
    for piece in pieces:
        key, equals, value = piece.partition("=")
        key, value, place = key.strip(), value.lstrip(), f"environment {text!r:.200}"
        if not equals or key in keywords:
            raise InputError(f"{place}: at {piece.strip()!r}, write each option once as name=value")
        try:
            keywords[key] = _enclosed(value, pieces) if value[:1] in _CLOSERS else _plain(value)
        except ValueError:
            raise InputError(
                f"{place}: cannot read {key}; close its brackets and quotes, and give only "
                "numbers and quoted text in them, as in [1,'a']"
            ) from None
    return name.strip(), keywords


def _plain(text: str) -> Any:
    if _SCALAR.fullmatch(text := text.strip()):
        with suppress(*_UNREADABLE):  # such as 1.2.3
            return _literal(text)
    return text


def _enclosed(text: str, pieces: Iterator[str]) -> Any:
    """Read a value in brackets or quotes, which takes as many pieces as it has commas."""
    while True:
        if text.rstrip().endswith(_CLOSERS[text[0]]):
            with suppress(*_UNREADABLE):
                return _literal(text)
        if (piece := next(pieces, None)) is None:
            raise ValueError(text)
        text += f",{piece}"


def _literal(text: str) -> Any:
    return ast.literal_eval(_Words().visit(ast.parse(text, mode="eval")))


class _Words(ast.NodeTransformer):
    """Reads JSON's constants, and other bare words as text, since a shell takes quotes away."""

    def visit_Name(self, node: ast.Name) -> ast.Constant:
        return ast.Constant(_WORDS.get(node.id.lower(), node.id))

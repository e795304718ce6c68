"""Tell a file's decimal mark from its marks for thousands, as in 1.234,5 and 1,234.5."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import pyarrow.compute as pc

_OTHER = {".": ",", ",": "."}
_SPACES = r" '\x{a0}\x{202f}\x{2019}"
_FIRST_CELLS = 100
_SAY_WHICH = "say which mark is decimal with --column decimal=. or --column decimal=,"


class DoubtfulNumber(Exception):
    def __init__(self, cells: Any, cause: str) -> None:
        self.row, self.cause = pc.index(cells, True).as_py(), cause


def _grouped(marks: str, least: int = 1) -> str:
    """Return the pattern of a whole number with at least so many marks for thousands."""
    return rf"[1-9]\d{{0,2}}([{marks}]\d{{3}}){{{least},}}"


def _matching(column: Any, pattern: str) -> Any:
    return pc.match_substring_regex(column, f"^[-+]?({pattern})$").fill_null(False)


def _either(column: Any, mark: str) -> Any:
    """Mark the cells such as 1,234, in which the mark may be decimal or for thousands."""
    return _matching(column, rf"[1-9]\d{{0,2}}[{mark}]\d{{3}}")


def _showing(column: Any, mark: str) -> Any:
    """Mark the cells that make sense only if `mark` is the decimal one."""
    other = _OTHER[mark]
    decimal = rf"(\d*|{_grouped(other + _SPACES)})[{mark}]\d+([eE][-+]?\d+)?|{_grouped(other, 2)}"
    return pc.and_not(_matching(column, decimal), _either(column, mark))


def _any(cells: Any) -> bool:
    return bool(pc.any(cells).as_py())


def signs_of_thousands(column: Any, mark: str) -> int:
    """Count the signs, up to 2, that a column such as 998, 999, 1.000 holds only whole numbers.

    Each marked cell must allow it, and others have no mark. The signs are a final zero, which a
    program that writes 999 would drop from decimals, and sizes that fit better as thousands.
    """
    if _any(_showing(column[:_FIRST_CELLS], mark)) or not _any(pc.match_substring(column, mark)):
        return 0
    marked = column.filter(_either(column, mark))
    bare = column.filter(_matching(column, r"[1-9]\d{0,2}"))
    is_ruled_out = _any(_showing(column, mark)) or _any(_matching(column, r"\d{4,}"))
    if is_ruled_out or not (len(marked) and len(bare)):
        return 0
    least, most = pc.min(_digits(marked)).as_py(), pc.max(_digits(bare)).as_py()
    is_nearer = most >= 100 and least / most < most / (least / 1000)
    return _any(pc.ends_with(marked, "0")) + bool(is_nearer)


def _digits(cells: Any) -> Any:
    return pc.replace_substring_regex(cells, r"\D", "").cast("int64")


class Numerals:
    """Reads the numbers in a file's `columns` of text. One cell can settle the mark for all."""

    def __init__(self, columns: Sequence[Any], separator: str, decimal: str) -> None:
        self._columns, self._separator, self._decimal = columns, separator, decimal

    @cached_property
    def _shown(self) -> set[str]:
        """The marks that some cell shows to be decimal."""
        return {mark for mark in ".," if any(_any(_showing(it, mark)) for it in self._columns)}

    @cached_property
    def _has_commas(self) -> bool:
        return any(_any(_matching(it, r"[\d.]*,[\d.,]+([eE].*)?")) for it in self._columns)

    def plain(self, column: Any) -> Any:
        """Return the cells with decimal points, and without marks for thousands."""
        mark = self._decimal or self._mark_for(column)
        if any(_any(pc.match_substring(column, it)) for it in _OTHER[mark] + " '\xa0\u202f\u2019"):
            marks = _OTHER[mark] + _SPACES
            grouped = _matching(column, rf"{_grouped(marks)}([{mark}]\d*)?")
            if _any(wrong := _showing(column, _OTHER[mark])):
                raise DoubtfulNumber(
                    wrong, f", but the decimal mark is {mark!r}; write all one way"
                )
            column = pc.if_else(
                grouped, pc.replace_substring_regex(column, f"[{marks}]", ""), column
            )
        return pc.replace_substring(column, ",", ".") if mark == "," else column

    def _mark_for(self, column: Any) -> str:
        """Return the file's mark, unless the column itself speaks against that."""
        mark = self._usual_mark(column)
        signs = signs_of_thousands(column, mark)
        if signs > 1 or (signs and mark not in self._shown):
            cause = f", where the mark may be for thousands; {_SAY_WHICH}"
            raise DoubtfulNumber(_either(column, mark), cause)
        return mark

    def _usual_mark(self, column: Any) -> str:
        if self._separator in ("", ","):  # then 3,4 may be a pair
            if not _any(pc.match_substring(column, ",")):
                return "."
            if _any(commas := _showing(column, ",")):
                raise DoubtfulNumber(commas, f", which may be misread; {_SAY_WHICH}")
        elif self._separator != ";" and not self._has_commas:
            return "."
        if len(self._shown) == 2 and _any(points := _showing(column, ".")):
            cause = ", but other numbers have another decimal mark; write all one way"
            raise DoubtfulNumber(points, cause)
        if len(self._shown) == 1:
            return min(self._shown)
        usual = "," if self._separator == ";" or _any(_showing(column, ",")) else "."
        if _any(doubtful := _either(column, _OTHER[usual])):
            raise DoubtfulNumber(doubtful, f", where the mark may be for thousands; {_SAY_WHICH}")
        return usual

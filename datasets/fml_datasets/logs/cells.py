"""A log's columns as numbers, truth values or text. What could be misread is refused."""

import functools
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Collection
from typing import Any, SupportsInt

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fml_datasets.column_names import is_index, option
from fml_datasets.logs.numerals import DoubtfulNumber, Numerals, signs_of_thousands
from fml_datasets.logs.sheets import Sheet
from fml_engine.contract.errors import InputError
from fml_engine.contract.space import MAX_LABELS, MAX_MAGNITUDE

FILL = "; fill it in, or delete the row"
_MISSING = r"(?i)^(|na|n/a|nan|null|#n/a|<na>)$"
_NO_NUMBER = r"(?i)^(none|-|\?)$"  # missing too, among numbers
_NUMBER = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)$"
_LOOKS_NUMERIC = r"^[-+(\x{2212}$€£ ]*\d[\d.,' \x{a0}\x{202f}]*[%$€£) \x{a0}-]*$"
_WITH_UNIT = re.compile(r"[-+]?\d[\d.,]*\s*([^\d\s.,][^\d]{0,7})")
_TRUTHS = {"true": 1, "false": 0}
FLAGS = _TRUTHS | dict.fromkeys(("yes", "t", "y", "x", "wahr"), 1)
FLAGS |= dict.fromkeys(("no", "f", "n", "falsch"), 0)

Reals = NDArray[np.float64]
Mask = NDArray[np.bool_]


def is_text(column: Any) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def _word(name: str) -> str:
    return name.casefold() if len(name) > 1 else name


class Reader:
    """Reads the rows that are not empty. Missing cells become NaN."""

    def __init__(self, sheet: Sheet, decimal: str = "", texts: Collection[int] = ()) -> None:
        """`decimal` is the decimal mark, if known. The columns `texts` tell nothing about that."""
        self.sheet, self._names = sheet, [name.strip() for name in sheet.header]
        self._columns = list(map(self._plain, sheet.header, sheet.columns))
        filled = np.zeros(len(self._columns[0]), bool)
        for index, column in enumerate(self._columns):
            cells = pc.is_valid(column).to_numpy()
            filled |= cells & bool(index or not is_index(sheet.header[0]))
            if index and not sheet.header[index].strip() and cells.any():
                raise sheet.refuse(int(cells.argmax()), f"column {index + 1} has no name; name it")
        named = [it for it in zip(sheet.header, self._columns, strict=True) if it[0].strip()]
        if all(is_text(column) for _, column in named):  # joined files repeat their header
            same = (pc.equal(column, name.strip()).fill_null(False) for name, column in named)
            filled &= ~np.asarray(functools.reduce(pc.and_, same))
        self.rows = np.flatnonzero(filled)
        if not filled.all():
            self._columns = [column.filter(filled) for column in self._columns]
        written = [it for at, it in enumerate(self._columns) if is_text(it) and at not in texts]
        self._numerals = Numerals(written, sheet.separator, decimal)
        self._numbers: dict[
            int, Reals | None
        ] = {}  # from `numbers_if_any`, until `read` takes them

    def _plain(self, name: str, column: Any) -> Any:
        """Return numbers, truth values, lists or trimmed text, with null where missing."""
        if pa.types.is_floating(column.type):
            column = column.cast(pa.float64())
            return pc.if_else(pc.is_nan(column), None, column)
        kinds = pa.types.is_integer, pa.types.is_boolean, pa.types.is_nested
        if any(is_kind(column.type) for is_kind in kinds):
            return column
        try:
            column = pc.utf8_trim_whitespace(column.cast(pa.string()))
        except pa.ArrowException:
            raise InputError(f"{self.sheet.place}: {name!r:.40} is no number or text") from None
        return pc.if_else(pc.equal(column, ""), None, column)

    def name(self, index: int) -> str:
        return self._names[index]

    def column(self, index: int) -> Any:
        return self._columns[index]

    def add(self, name: str, column: Any) -> int:
        """Add a column that is made from others, and return its index."""
        self._names.append(name)
        self._columns.append(self._plain(name, pa.chunked_array([column])))
        return len(self._names) - 1

    def place_of(self, row: SupportsInt) -> str:
        return self.sheet.row_name(int(self.rows[int(row)]))

    def refuse(self, row: SupportsInt, index: int, message: str) -> InputError:
        """Return an error that names a cell and its content, followed by `message`."""
        cell = self._columns[index][int(row)].as_py()
        found = "is empty" if cell is None else f"is {cell!r:.40}"
        return self.sheet.refuse(
            int(self.rows[int(row)]), f"{self.name(index):.40} {found}{message}"
        )

    def numbers_if_any(self, index: int) -> Reals | None:
        """Return a column's numbers, or None if it is text or `read` would refuse it."""
        try:
            self._numbers[index] = self._as_numbers(index)
        except InputError:
            return None
        return self._numbers[index]

    def first_texts(self, index: int, count: int) -> list[str]:
        """Return the first cells that are not empty, or none if the column holds numbers."""
        column = self._columns[index]
        return list(column[: 20 * count].drop_null()[:count].to_pylist()) if is_text(column) else []

    def numbers(self, index: int) -> Reals:
        values, labels = self.read([index])
        if labels:
            raise self.refuse(np.isfinite(values[0]).argmax(), index, "; write a number")
        return values[0]

    def flags(self, index: int) -> Reals:
        (values,), labels = self.read([index])
        if labels:
            known = np.array([*(FLAGS.get(it.lower(), 2) for it in labels), np.nan])
            values = known[np.nan_to_num(values, nan=-1).astype(int)]
        if (wrong := (values != 0) & (values != 1) & ~np.isnan(values)).any():
            way_out = (
                f"write 0 or 1, or true or false, or give {option('sensor', self.name(index))}"
            )
            raise self.refuse(wrong.argmax(), index, f"; {way_out}")
        return values

    def marks(self, index: int) -> Reals:
        """Return `flags`. In a column that never says no, a blank does."""
        values = self.flags(index)
        return values if (values == 0).any() else np.nan_to_num(values)

    def texts(self, index: int) -> list[str]:
        """Return the cells as they are written."""
        return list(self._columns[index].cast(pa.string()).fill_null("").to_pylist())

    def names(self, index: int) -> tuple[NDArray[np.int64], list[str]]:
        """Return `[rows]` of indices (-1 if missing) into the distinct texts, and those texts."""
        column = self._columns[index].cast(pa.string()).combine_chunks().dictionary_encode()
        texts = (unicodedata.normalize("NFC", it) for it in column.dictionary.to_pylist())
        words = pa.array(texts, pa.string())
        if not any(signs_of_thousands(words, it) > 1 for it in ".,"):  # or else 1.000 is not 1
            words = pc.replace_substring_regex(words, r"^(-?\d+)[.,]0+$", r"\1")
        words = pc.if_else(pc.match_substring_regex(words, _MISSING), None, words)
        merged = words.dictionary_encode()
        codes = merged.indices.take(column.indices).fill_null(-1)
        return codes.to_numpy().astype(np.int64), merged.dictionary.to_pylist()

    def words(self, indices: list[int]) -> tuple[list[NDArray[np.int64]], list[str]]:
        """Return the `names` of several columns, with the commonest spelling of each word.

        The case of a single letter counts, as in chess pieces.
        """
        named, counts = list(map(self.names, indices)), Counter[str]()
        for codes, names in named:
            counts.update(dict(zip(names, np.bincount(codes + 1)[1:].tolist(), strict=True)))
        spellings = {_word(name): name for name, _ in reversed(counts.most_common())}
        if merged := [it for it in counts if spellings[_word(it)] != it]:
            listed = ", ".join(f"{it!r:.40} as {spellings[_word(it)]!r:.40}" for it in merged[:5])
            warnings.warn(
                f"{self.sheet.place}: in {self.name(indices[0])!r:.40}, read {listed}", stacklevel=1
            )
        places = {
            word: place for place, word in enumerate(sorted(spellings, key=spellings.__getitem__))
        }
        coded = [
            np.array([*(places[_word(it)] for it in names), -1])[codes] for codes, names in named
        ]
        return coded, sorted(spellings.values())

    def read(self, indices: list[int]) -> tuple[list[Reals], tuple[str, ...]]:
        """Return `[rows]` for each column of one sensor, and the labels that they index if text."""
        numeric = [it for it in map(self._as_numbers, indices) if it is not None]
        if len(numeric) == len(indices):
            for index, values in zip(indices, numeric, strict=True):
                if (huge := abs(values) >= MAX_MAGNITUDE).any():
                    raise self.refuse(huge.argmax(), index, f"; keep it below {MAX_MAGNITUDE:g}")
            return numeric, ()
        coded, labels = self.words(indices)
        units = [_WITH_UNIT.fullmatch(name) for name in labels]
        if len(units) > 2 and all(units) and len({it[1] for it in units if it}) == 1:
            raise self.refuse(coded[0].argmax(), indices[0], "; write numbers without units")
        if len(labels) > MAX_LABELS:
            name = self.name(indices[0])
            raise InputError(
                f"{self.sheet.place}: {name!r} holds {len(labels):,} different texts, where a "
                f"sensor may have {MAX_LABELS:,}; split it, or give {option('ignore', name)}"
            )
        return [np.where(codes < 0, np.nan, codes) for codes in coded], tuple(labels)

    def _as_numbers(self, index: int) -> Reals | None:
        """Return a column's numbers, or None if it is text."""
        if index in self._numbers:
            return self._numbers.pop(index)
        column = self._columns[index]
        if is_text(column):
            try:
                column = self._numerals.plain(column)
                column = column.cast(pa.float64())
            except DoubtfulNumber as doubt:
                raise self.refuse(doubt.row, index, doubt.cause) from None
            except pa.ArrowInvalid:
                column = self._cell_by_cell(index, column)
        if column is None:
            return None
        return np.asarray(column.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))

    def _cell_by_cell(self, index: int, column: Any) -> Any:
        """Return the numbers of a text column that fails to cast, or None if it has none."""

        def matching(pattern: str) -> Mask:
            return np.asarray(pc.match_substring_regex(column, pattern).fill_null(False))

        missing = matching(_MISSING) | np.asarray(pc.is_null(column))
        numbers, truths = matching(_NUMBER), matching(r"(?i)^(true|false)$")
        words = ~(missing | numbers | truths)
        if (styled := words & matching(_LOOKS_NUMERIC)).any():
            way_out = "write plain numbers without units"
            raise self.refuse(styled.argmax(), index, f", which may be misread; {way_out}")
        if words.any() and not numbers.any():
            return None
        if (words := words & ~matching(_NO_NUMBER)).any():
            odd, others = (words, "numbers") if words.sum() <= numbers.sum() else (numbers, "text")
            raise self.refuse(odd.argmax(), index, f", among {others}; give the column one type")
        digits = pc.if_else(truths, pc.if_else(matching("(?i)^t"), "1", "0"), column)
        return pc.if_else(numbers | truths, digits, None)

"""Parse a column whose cells are arrays: lists, or text as NumPy, PyTorch, Python or JSON print it.

Text is split at its brackets and commas by Arrow, a whole column at a time. Nothing is evaluated.
"""

import math
import re
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fml_datasets.logs.cells import Mask, Reader, Reals, is_text

_NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
_CALL = r"((np|numpy|torch)\.\w+|[aA]rray|tensor)\("
_ARRAY = re.compile(rf"(?s)(?!\([^,\[]*\)$)({_CALL}|[\[({{]).*(\d|[Tt]rue|[Ff]alse).*[\])}}]")
_BARE = re.compile(rf"(?=.*(\..*\.|\s-|,-)){_NUMBER}([,\s]+{_NUMBER})+")  # no thousands, then
_OF_A_STATE = re.compile(
    r"""(?s)(array\()?[\[(]+['"].*[\])]|(?!\d{1,3}(,\d{3})+$)-?\d+(, ?-?\d+)+"""
)
_KEY = r"""['"]([^'"]*)['"]\s*:"""
_WRAPPERS = {
    r"(?s)^\((.*),\s*\{.*\}\s*\)$": r"(\1)",  # the info that Gymnasium's reset returns
    r",\s*(dtype|device|shape|grad_fn|requires_grad)=(\([^)]*\)|[^,)]*)": "",
    _CALL: "(",
    r"np\.(True|False)_": r"\1",
    _KEY: "",
}
_NOTHING = pa.array(["none", "null", "nan", "[]"])
_FIRST_CELLS = 20
_USUAL = 0.9  # if so many cells have one shape, the others are faults
_NARROWEST, _MOST_SYMBOLS, _LEAST_BOARDS = 6, 6, 20
_ROWS_AT_ONCE = 50_000


class ArrayCells(NamedTuple):
    items: Any  # [filled rows * size] of numbers or texts, cell after cell
    filled: Mask  # [rows]
    shape: tuple[int, ...]  # of a cell, without its axes of length 1
    keys: list[str]  # of the items, if the cells are dictionaries

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def numbers(self) -> Reals:
        """Return `[filled rows, size]`."""
        return np.asarray(self.items.to_numpy(zero_copy_only=False)).reshape(-1, self.size)

    def spread(self, values: Any, stride: int = 1, offset: int = 0) -> Any:
        """Return `[rows]`, with null for an empty cell. `values` has `stride` for each other."""
        places = (np.cumsum(self.filled) - 1) * stride + offset
        return values.take(pa.array(places, mask=~self.filled))

    def item(self, place: int) -> Any:
        """Return the column of one item of each cell."""
        return self.spread(self.items, self.size, place)


def parse_boards(reader: Reader, indices: list[int]) -> dict[int, ArrayCells]:
    """Split texts such as "..X.O...." and "000120000" into their characters, if all are such."""
    firsts = set(reader.first_texts(indices[0], 50 * _FIRST_CELLS))
    symbols, (width, *others) = set("".join(firsts)), {len(it) for it in firsts} or {0}
    is_number = all(re.fullmatch(r"(?!0\d)[-+\d.,e]*\d", it) for it in firsts)
    if (
        others
        or is_number
        or width < _NARROWEST
        or len(symbols) > _MOST_SYMBOLS
        or symbols & set("[(")
    ):
        return {}
    if len(firsts) < _LEAST_BOARDS and not all(map(str.isdigit, firsts)):
        return {}
    boards = {}
    for index in indices:
        column = _without_blanks(reader.column(index).cast(pa.string()))
        if (row := pc.index(pc.not_equal(pc.utf8_length(column), width), True).as_py()) >= 0:
            raise reader.refuse(row, index, _unusable(reader, index))
        characters = np.array(column.drop_null().to_pylist(), f"U{width}").view("U1")
        boards[index] = ArrayCells(
            pa.array(characters), np.asarray(pc.is_valid(column)), (width,), []
        )
    return boards


def parse_arrays(
    reader: Reader, index: int, *, expected: bool = False, of_state: bool = False
) -> ArrayCells | None:
    """Return None if the cells are no arrays, or texts of so many lengths that they are words.

    Where arrays are `expected`, a plain number is one with a single item. The whole state may also
    be a list of words, or a pair such as `3,4`.
    """
    column = reader.column(index)
    if pa.types.is_nested(column.type):
        return _of_lists(reader, index, column)
    if not is_text(column) and not expected:
        return None
    column = column.cast(pa.string())
    firsts = _without_blanks(column[: 50 * _FIRST_CELLS]).drop_null()[:_FIRST_CELLS].to_pylist()
    arrays = [it for it in firsts if _ARRAY.fullmatch(it) or _BARE.fullmatch(it)]
    has_pairs = of_state and reader.sheet.separator in ("", ",")
    if expected or (has_pairs and all(map(_OF_A_STATE.fullmatch, firsts))):
        arrays = firsts
    if not arrays or any(re.match(r"[^\W\d]", it) for it in set(firsts) - set(arrays)):
        return None
    return _of_texts(reader, index, _without_blanks(column), arrays[0])


def _without_blanks(column: Any) -> Any:
    starts = pc.ascii_lower(pc.utf8_slice_codeunits(column, 0, 5))
    return pc.if_else(pc.is_in(starts, _NOTHING), None, column)


def _of_lists(reader: Reader, index: int, column: Any) -> ArrayCells:
    filled, shape = np.asarray(pc.is_valid(column)), list[int]()
    rows, items = np.flatnonzero(filled), column.drop_null()
    while pa.types.is_nested(items.type):
        if not hasattr(items.type, "value_type") or not len(items):
            raise reader.refuse(filled.argmax(), index, _unusable(reader, index))
        lengths = pc.list_value_length(items).fill_null(0).to_numpy()
        if (odd := (lengths != (usual := np.bincount(lengths).argmax())) | (lengths == 0)).any():
            row = rows[odd.argmax() // math.prod(shape)]
            raise reader.refuse(row, index, _unusable(reader, index))
        items, shape = pc.list_flatten(items), [*shape, int(usual)]
    items = items if is_text(items) else items.cast(pa.float64(), safe=False)
    return ArrayCells(items.combine_chunks(), filled, tuple(it for it in shape if it > 1), [])


def _unusable(reader: Reader, index: int) -> str:
    way_out = f"give all one shape, or leave it out with --column ignore={reader.name(index):.40}"
    return f", of another shape than in other rows; {way_out}"


def _of_texts(reader: Reader, index: int, column: Any, first: str) -> ArrayCells | None:
    filled = np.asarray(pc.is_valid(column))
    rows, column = np.flatnonzero(filled), column.drop_null()
    if (row := pc.index(pc.match_substring(column, "..."), True).as_py()) >= 0:
        message = ", which was shortened with ... as it was printed; save its tolist()"
        raise reader.refuse(rows[row], index, message)
    starts = range(0, len(column), _ROWS_AT_ONCE)
    parts = [_split(column[at : at + _ROWS_AT_ONCE].combine_chunks()) for at in starts]
    lengths = np.concatenate([it[1] for it in parts])
    size = int(np.bincount(lengths).argmax())
    if (odd := lengths != size).mean() > 1 - _USUAL and odd.sum() > 1:
        return None
    usual = column[int(odd.argmin())].as_py()
    shape, keys = _shape_of(_unwrapped(pa.array([usual]))[0].as_py(), size), re.findall(_KEY, usual)
    if len(shape) > 1:
        odd |= pc.count_substring(column, "]").to_numpy() != usual.count("]")
    if first[0] in "[({" and size > 1:  # a row that was cut off
        odd |= ~np.asarray(pc.match_substring_regex(column, r"[\])}]$"))
    if keys := keys if usual[0] == "{" else []:
        in_order = ".*".join(rf"""['"]{re.escape(key)}['"]""" for key in keys)
        odd |= ~np.asarray(pc.match_substring_regex(column, f"(?s){in_order}"))
    if odd.any() or not size:
        raise reader.refuse(rows[odd.argmax()], index, _unusable(reader, index))
    kind = pa.string() if any(is_text(it[0]) for it in parts) else pa.float64()
    items = pa.concat_arrays([it[0].cast(kind) for it in parts])
    return ArrayCells(items, filled, shape, keys if len(keys) == size else [])


def _unwrapped(cells: Any) -> Any:
    """Leave only the brackets and the items."""
    if any(pc.any(pc.match_substring(cells, it)).as_py() for it in ("(", "{", "np.")):
        for pattern, replacement in _WRAPPERS.items():
            cells = pc.replace_substring_regex(cells, pattern, replacement)
    return cells


def _split(cells: Any) -> tuple[Any, np.ndarray]:
    """Return the items of all cells, as numbers if all are such, and how many each cell has."""
    cells = _unwrapped(cells)
    has_words = re.search("""['"],|, ?['"]""", cells[0].as_py())  # which may hold spaces
    for mark in "[](){}" if has_words else "[](){},":
        cells = pc.replace_substring(cells, mark, " ")
    cells = pc.ascii_trim_whitespace(cells)
    lists = pc.split_pattern(cells, ",") if has_words else pc.ascii_split_whitespace(cells)
    items, lengths = lists.flatten(), lists.value_lengths().to_numpy()
    try:
        return items.cast(pa.float64()), lengths
    except pa.ArrowInvalid:
        items = pc.ascii_trim(items, "'\" \n")
        items = pc.if_else(pc.equal(items, ""), "blank", items)
    lower = pc.ascii_lower(items)
    digits = pc.if_else(
        pc.equal(lower, "true"), "1", pc.if_else(pc.equal(lower, "false"), "0", items)
    )
    are_numbers = pc.all(pc.match_substring_regex(digits, f"^{_NUMBER}$")).as_py()
    return digits.cast(pa.float64()) if are_numbers else items, lengths


def _shape_of(text: str, size: int) -> tuple[int, ...]:
    """Return the shape of nested brackets that hold `size` items. Uneven ones make a vector."""
    lengths: dict[int, set[int]] = {}  # by depth
    counts = [0]  # of the children of each open bracket
    for token in re.findall(r"[\[\](){}]|[^\s,\[\](){}]+", text):
        if token in "])}" and counts[1:]:
            lengths.setdefault(len(counts), set()).add(counts.pop())
        else:
            counts[-1] += 1
            counts += [0] if token in "[({" else []
    shape = [max(lengths[depth]) for depth in sorted(lengths)]
    is_even = math.prod(shape) == size and "{" not in text
    return tuple(it for it in (shape if is_even else [size]) if it > 1)

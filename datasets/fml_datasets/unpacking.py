"""Bound the unpacked size of a Parquet file before it is read, against decompression bombs."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

MAX_BYTES = 2**31
TOO_LARGE = f"over {MAX_BYTES:,} bytes unpacked"
_VALUE_BYTES = 8


def is_too_large(source: Any) -> bool:
    """Tell whether a file, given as a path or a buffer, would unpack to over `MAX_BYTES`.

    Each value counts 8 bytes, and each text its length too. Where the metadata leave that open,
    the text columns are read, without expanding their dictionaries.
    """
    metadata = pq.read_metadata(source)
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    chunks = [group.column(index) for group in groups for index in range(group.num_columns)]
    size = sum(_VALUE_BYTES * it.num_values + it.total_uncompressed_size for it in chunks)
    texts = [it for it in chunks if it.physical_type == "BYTE_ARRAY" and it.has_dictionary_page]
    at_worst = size + sum(it.num_values * it.total_uncompressed_size for it in texts)
    if size > MAX_BYTES or at_worst <= MAX_BYTES:
        return bool(size > MAX_BYTES)
    unreadable = {it.path_in_schema for it in chunks if "DELTA" in "".join(it.encodings)}
    paths = sorted({it.path_in_schema for it in texts} - unreadable)
    table = pq.ParquetFile(source, read_dictionary=paths).read(paths)
    size += sum(_text_bytes(chunk) for column in table.columns for chunk in column.chunks)
    return bool(size > MAX_BYTES)


def _text_bytes(array: Any) -> int:
    if pa.types.is_dictionary(array.type):
        return int(pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0)
    if pa.types.is_struct(array.type):
        return sum(map(_text_bytes, array.flatten()))
    return _text_bytes(array.values) if pa.types.is_nested(array.type) else 0

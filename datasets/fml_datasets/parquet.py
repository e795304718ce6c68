"""Episodes of any kind as a Parquet file with one row a frame."""

import io
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from fml_datasets.episode import Episode
from fml_datasets.kinds import FORMATS, codec_of
from fml_datasets.unpacking import TOO_LARGE, is_too_large
from fml_engine.contract.errors import InputError


def encode(episodes: Sequence[Episode], first_number: int) -> bytes:
    """Return a Parquet file of the episodes, numbered from `first_number`."""
    table, file = codec_of(episodes[0].kind).to_table(episodes, first_number), io.BytesIO()
    pq.write_table(table, file, compression="zstd", write_statistics=False)
    if is_too_large(file):  # it could not be opened again
        raise InputError(f"an episode would be {TOO_LARGE}; record shorter ones")
    return file.getvalue()


def decode(content: bytes, place: object) -> list[Episode]:
    """Return the validated episodes of a Parquet file; errors name `place`."""
    try:
        file = pq.ParquetFile(io.BytesIO(content))
        if is_too_large(io.BytesIO(content)):
            raise ValueError(TOO_LARGE)
        columns = file.schema_arrow.names
        codecs = (codec_of(kind) for kind, it in FORMATS.items() if it.marker_column in columns)
        if (codec := next(codecs, None)) is None:
            raise ValueError("the column of states is missing")
        table = file.read().cast(codec.schema_for(columns))
        ticks = table["tick"].to_numpy()
        starts = [*np.flatnonzero(ticks == 0), len(table)]
        if starts[0] != 0 or (np.diff(ticks)[ticks[1:] != 0] != 1).any():
            raise ValueError("ticks are missing")
        return codec.from_table(table, starts)
    except (pa.ArrowException, OSError, ValueError, TypeError) as error:
        cause = str(error).partition("\n")[0]
        way_out = "restore it from a copy or collect again"
        raise InputError(f"{place}: damaged transitions ({cause}); {way_out}") from None


def release_memory() -> None:
    """Hand back what Arrow has kept of decoded tables, which is more than their episodes take."""
    pa.default_memory_pool().release_unused()

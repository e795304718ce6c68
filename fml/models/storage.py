"""The model file: a zip of `model.json`, the training transitions as Parquet, and their digest."""

import hashlib
import io
import zipfile
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import msgspec

from fml.models.core.protocols import Dynamics
from fml.models.core.table import Tree
from fml.models.representations import STORED
from fml_datasets import parquet
from fml_datasets.dataset import Dataset
from fml_datasets.folder import pack
from fml_engine.contract.errors import InputError
from fml_engine.contract.files import decode_stored, require_writable, write_atomically

VERSION = 1
MAX_UNPACKED_BYTES = 2**30
S = TypeVar("S")
_DIGEST = "sha256"
_DAMAGE = zipfile.BadZipFile, zlib.error, EOFError, KeyError, OSError, RuntimeError, ValueError
_WAY_OUT = "restore it, or delete it and fit again"


class _Description(msgspec.Struct):
    """The content of `model.json`."""

    format: str
    version: int
    learner: str
    representation: str = msgspec.field(name="sensors")
    representation_version: int = msgspec.field(name="sensors_version")
    transitions: list[str]  # the Parquet members
    fitted: msgspec.Raw  # a `_Fitted`, which only the current representation can read
    settings: dict[str, str | int] = {}  # of the learner


class _Fitted(msgspec.Struct, Generic[S]):
    schema: S
    trees: list[Tree]


class Stored(NamedTuple):
    learner: str
    settings: dict[str, str | int]
    dynamics: Dynamics | None  # None if an older version of its representation made it
    data: Dataset


def write_model(
    path: Path, learner: str, settings: dict[str, str | int], dynamics: Dynamics, overwrite: bool
) -> None:
    require_writable(path, overwrite)
    parts = {f"frames/{part.file}": content for part, content in pack(dynamics.data.episodes)}
    fitted = msgspec.Raw(msgspec.json.encode(_Fitted(dynamics.schema, dynamics.trees)))
    representation = next(it for it in STORED if isinstance(dynamics.schema, it.schema_type))
    made_by = learner, representation.name, representation.version
    description = _Description("fml-model", VERSION, *made_by, list(parts), fitted, settings)
    members, file = {"model.json": msgspec.json.encode(description), **parts}, io.BytesIO()
    members[_DIGEST] = digest_of(members.values())
    if sum(map(len, members.values())) > MAX_UNPACKED_BYTES:  # it could not be opened again
        raise InputError(f"{path}: would be over {MAX_UNPACKED_BYTES:,} bytes; fit on less data")
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    write_atomically(path, file.getvalue())


def read_model(content: bytes, path: Path) -> Stored:
    """Check and decode the content of a model file. `path` is for messages."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise zipfile.BadZipFile(f"over {MAX_UNPACKED_BYTES:,} bytes unpacked")
            text = _member(archive, "model.json")
            stored = decode_stored(text, _Description, "model", VERSION, path)
            if not 0 < len(set(stored.transitions)) == len(stored.transitions):
                raise zipfile.BadZipFile("it lists no transitions, or some twice")
            parts = [_member(archive, name) for name in stored.transitions]
            is_intact = _member(archive, _DIGEST) == digest_of([text, *parts])
        representation = {it.name: it for it in STORED}.get(stored.representation)
        if representation is None or stored.representation_version > representation.version:
            raise InputError(
                f"{path}: made with sensors {stored.representation!r} version "
                f"{stored.representation_version}, which this fml lacks; upgrade fml"
            )
        if not is_intact:
            raise ValueError("it was changed after it was saved")
        current = stored.representation_version == representation.version
        layout: Any = _Fitted[representation.schema_type]  # type: ignore[name-defined]
        fitted = msgspec.json.decode(stored.fitted, type=layout) if current else None
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{path}: not a model, or a damaged one ({error}); {_WAY_OUT}") from None
    data = Dataset(episode for part in parts for episode in parquet.decode(part, path))
    if not len(data):
        raise InputError(f"{path}: damaged model (it has no transitions); {_WAY_OUT}")
    if fitted and (problem := representation.first_problem(fitted.schema, fitted.trees)):
        raise InputError(f"{path}: damaged model ({problem}); {_WAY_OUT}")
    dynamics = representation.load(fitted.schema, fitted.trees, data) if fitted else None
    return Stored(stored.learner, stored.settings, dynamics, data)


def digest_of(members: Iterable[bytes]) -> bytes:
    """Return the SHA-256 of the description and the transitions, one after another."""
    digest = hashlib.sha256()
    for member in members:
        digest.update(member)
    return digest.hexdigest().encode()


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """Unpack no more than the archive states; `ZipFile` cannot hold other methods to that."""
    about = archive.getinfo(name)
    if about.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile(f"{name} is packed by another method than Deflate")
    with archive.open(about) as member:
        return member.read(about.file_size + 1)

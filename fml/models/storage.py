"""The model file: a zip of `model.json` and the training transitions as Parquet."""

import io
import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple

import msgspec

from fml.models.objects.schema import SENSORS, SENSORS_VERSION, Schema
from fml.models.objects.state import Runtime
from fml.models.objects.validation import first_problem
from fml.models.table import Tree
from fml_datasets import parquet
from fml_datasets.dataset import Dataset
from fml_datasets.folder import pack
from fml_engine.contract.errors import InputError
from fml_engine.contract.files import decode_stored, require_writable, write_atomically

VERSION = 1
MAX_UNPACKED_BYTES = 2**30
_WAY_OUT = "restore it, or delete it and fit again"


class _Description(msgspec.Struct):
    format: str
    version: int
    learner: str
    sensors: str
    sensors_version: int
    transitions: list[str]  # the Parquet members
    fitted: msgspec.Raw  # a `_Fitted`, if the sensors are the ones that we have
    settings: dict[str, str | int] = {}  # of the learner


class _Fitted(msgspec.Struct):
    schema: Schema
    trees: list[Tree]


class Stored(NamedTuple):
    learner: str
    settings: dict[str, str | int]
    runtime: Runtime | None  # if it was made with the sensors that we have
    data: Dataset


def write_model(path: Path, stored: Stored, overwrite: bool) -> None:
    learner, settings, runtime, data = stored
    assert runtime
    require_writable(path, overwrite)
    parts = {f"frames/{part.file}": content for part, content in pack(data.episodes)}
    fitted = msgspec.Raw(msgspec.json.encode(_Fitted(runtime.schema, runtime.trees)))
    sensors = SENSORS, SENSORS_VERSION
    description = _Description(
        "fml-model", VERSION, learner, *sensors, list(parts), fitted, settings
    )
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in {"model.json": msgspec.json.encode(description), **parts}.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    write_atomically(path, file.getvalue())


def read_model(path: Path) -> Stored:
    if not path.is_file():
        found_there = "a folder" if path.is_dir() else "no such file"
        raise InputError(f"{path}: {found_there}; give a model that `fml fit` or `save` wrote")
    content = path.read_bytes()
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise zipfile.BadZipFile(f"over {MAX_UNPACKED_BYTES:,} bytes unpacked")
            found = decode_stored(archive.read("model.json"), _Description, "model", VERSION, path)
            parts = [archive.read(name) for name in found.transitions]
        if found.sensors != SENSORS or found.sensors_version > SENSORS_VERSION:
            raise InputError(
                f"{path}: made with sensors {found.sensors!r} version {found.sensors_version}, "
                "which this fml lacks; upgrade fml"
            )
        current = found.sensors_version == SENSORS_VERSION
        fitted = msgspec.json.decode(found.fitted, type=_Fitted) if current else None
    except InputError:
        raise
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        OSError,
        RuntimeError,
        ValueError,
    ) as error:
        raise InputError(f"{path}: not a model, or a damaged one ({error}); {_WAY_OUT}") from None
    data = Dataset(episode for part in parts for episode in parquet.decode(part, path))
    if fitted and (problem := first_problem(fitted.schema, fitted.trees)):
        raise InputError(f"{path}: damaged model ({problem}); {_WAY_OUT}")
    runtime = Runtime(fitted.schema, fitted.trees) if fitted else None
    return Stored(found.learner, found.settings, runtime, data)

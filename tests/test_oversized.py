"""Input past a limit of size or nesting is refused in one line, under a cap of 2 GB of memory."""

import gzip
import hashlib
import io
import json
import shutil
import struct
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fml
from fml.games.registry import find_game
from fml_datasets import unpacking
from support.paths import FIXTURES
from support.processes import in_new_process

FIT = "fit {} --out a.fml"
MEGABYTE = b" " * 2**20


def huge(path):
    with path.open("wb") as file:
        file.truncate(3 * 2**30)  # which takes no room on disk


def text(content):
    return lambda path: path.write_text(content)


def gzip_bomb(path):
    path.write_bytes(gzip.compress(MEGABYTE) * 4_000)


def many_values(path):
    zeros = pa.table(dict.fromkeys(("episode", "action", "x"), np.zeros(10**7, np.int8)))
    with pq.ParquetWriter(path, zeros.schema) as writer:
        for _ in range(10):
            writer.write_table(zeros)


def repeated_text(path, times=10_000):
    words = pa.DictionaryArray.from_arrays(np.zeros(times, np.int32), [MEGABYTE.decode()])
    sprites = pa.ListArray.from_arrays([0, times], pa.StructArray.from_arrays([words], ["type"]))
    pq.write_table(pa.table({"set": sprites}), path, store_schema=False)


def as_dataset(make):
    def write(path):
        shutil.copytree(FIXTURES / "dataset-1", path)
        (part,), manifest = path.glob("frames/*"), json.loads((path / "manifest.json").read_text())
        make(part)
        manifest["parts"][0]["sha256"] = hashlib.sha256(part.read_bytes()).hexdigest()
        (path / "manifest.json").write_text(json.dumps(manifest))

    return write


def zip_bomb(stated, method=zipfile.ZIP_DEFLATED, megabytes=1_100):
    def write(path):
        file = io.BytesIO()
        with (
            zipfile.ZipFile(file, "w", method, compresslevel=1) as archive,
            archive.open("model.json", "w") as member,
        ):
            for _ in range(megabytes):
                member.write(MEGABYTE)
        content = bytearray(file.getvalue())
        struct.pack_into("<I", content, content.rindex(b"PK\1\2") + 24, stated)
        path.write_bytes(content)

    return write


def huge_level(path):
    shutil.copy(find_game("crates"), path)
    huge(path.with_stem(f"{path.stem}_lvl0"))


def huge_manifest(path):
    path.mkdir()
    huge(path / "manifest.json")


NESTED_TYPES = "BasicGame\n SpriteSet\n" + "".join(f"{' ' * n}t{n} >\n" for n in range(2, 500))
CARDS = f"cards evaluate {find_game('duel')}/replays.jsonl --table {{}}"
REPLAYS = f"cards evaluate {{}} --table {find_game('duel')}/cards.csv"
CASES = {  # by file name: what writes it, the command, and part of the message
    "huge.txt": (huge, "play {}", "too long"),
    "level.txt": (huge_level, "play {}", "too long"),
    "deep.txt": (text(NESTED_TYPES), "play {}", "nested too deeply"),
    "huge.kif": (huge, "play {}", "too long"),
    "deep.kif": (text("(a " * 500_000), "play {}", "64"),
    "huge.toml": (huge, "compare {}", "over 1,048,576 bytes"),
    "deep.toml": (text("games = " + "[" * 500_000), "compare {}", "correct the TOML"),
    "bomb.jsonl.gz": (gzip_bomb, FIT, "over 134,217,728 characters"),
    "deep.jsonl": (text('{"x":' + "[" * 10**6 + "\n{}"), FIT, "mend the line"),
    "huge.csv": (huge, FIT, "over 2,147,483,648 bytes"),
    "values.parquet": (many_values, FIT, "bytes unpacked"),
    "text.parquet": (repeated_text, FIT, "bytes unpacked"),
    "bomb": (as_dataset(repeated_text), FIT, "bytes unpacked"),
    "manifest": (huge_manifest, FIT, "over 1,073,741,824 bytes"),
    "huge.fml": (huge, "explain {}", "over 1,073,741,824 bytes"),
    "bomb.fml": (zip_bomb(3 * 2**30, megabytes=1), "explain {}", "bytes unpacked"),
    "lying.fml": (zip_bomb(100), "explain {}", "CRC"),
    "bzip.fml": (zip_bomb(100, zipfile.ZIP_BZIP2, 1), "explain {}", "Deflate"),
    "cards.csv": (huge, CARDS, "over 2,147,483,648 bytes"),
    "replays.jsonl": (huge, REPLAYS, "268,435,456 bytes"),
    "agent.json": (huge, "play crates --planner hyper,tuned={}", "64 MB"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_it_is_refused_under_the_cap(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write, line, message = CASES[name]
    write(tmp_path / name)
    child = in_new_process(*line.format(name).split(), memory=2 * 10**9)
    (said,) = child.communicate()[1].splitlines()
    assert child.returncode == 2
    assert Path(name).stem in said
    assert message in said


def test_repeated_text_counts_each_time(tmp_path):
    for times, expected in (2_000, False), (2_100, True):
        repeated_text(tmp_path / "a.parquet", times)
        assert unpacking.is_too_large(tmp_path / "a.parquet") == expected


def test_what_could_not_be_opened_again_is_not_written(tmp_path, monkeypatch):
    data = fml.load_dataset(FIXTURES / "dataset-1")
    monkeypatch.setattr(unpacking, "MAX_BYTES", 10_000)
    with pytest.raises(fml.InputError, match="record shorter ones"):
        data.save(tmp_path)
    assert list(tmp_path.glob("frames/*")) == []

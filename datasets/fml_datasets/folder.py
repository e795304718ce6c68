"""A dataset on disk: Parquet parts under `frames/`, and a manifest that lists them.

The manifest is replaced atomically, and only after the parts that it lists are in place.
"""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from fml_datasets import parquet
from fml_datasets.episode import Episode
from fml_engine.contract.errors import InputError
from fml_engine.contract.files import decode_stored, is_vacant, locked, write_atomically

MANIFEST = "manifest.json"
VERSION = 1
_PART_NAME = r"^\d{7}-[0-9a-f]{8}\.parquet$"
_PART_ROWS = 2_000_000  # frames and changed sprites, after which a part takes no further episode
_LOOSE_PARTS = 32  # this many parts of single episodes are merged into one


class Part(msgspec.Struct):
    file: Annotated[str, msgspec.Meta(pattern=_PART_NAME)]
    episodes: int
    transitions: int
    sha256: str


class Collection(msgspec.Struct):
    """What a collection needs in order to resume."""

    settings: dict[str, Any]
    memory: dict[str, list[int]]


class Manifest(msgspec.Struct):
    format: str = "fml-dataset"
    version: int = VERSION
    observation: Literal["objects"] = "objects"
    players: Literal[1] = 1
    parts: list[Part] = []
    collection: Collection | None = None


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    return decode_stored(path.read_bytes(), Manifest, "dataset", VERSION, path)


def read_episodes(folder: Path, parts: Sequence[Part]) -> list[Episode]:
    episodes = []
    for part in parts:
        path = folder / "frames" / part.file
        content = path.read_bytes() if path.is_file() else None
        if content is None or hashlib.sha256(content).hexdigest() != part.sha256:
            raise InputError(
                f"{path}: {'missing' if content is None else 'cut off or changed'}; "
                f"restore it, or delete {folder} and collect again"
            )
        episodes += parquet.decode(content, path)
    return episodes


def pack(episodes: Sequence[Episode], number: int = 0) -> Iterator[tuple[Part, bytes]]:
    """Encode episodes, numbered from `number`, as Parquet files of a bounded size."""
    start = rows = 0
    for end, episode in enumerate(episodes, 1):
        rows += len(episode.frames) + len(episode.changed)
        if rows >= _PART_ROWS or end == len(episodes):
            batch = episodes[start:end]
            content = parquet.encode(batch, number + start)
            digest = hashlib.sha256(content).hexdigest()
            name = f"{number + start:07}-{digest[:8]}.parquet"
            yield Part(name, len(batch), sum(map(len, batch)), digest), content
            start, rows = end, 0


class FolderWriter:
    """Every call leaves a whole dataset behind. Get one from `writing`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._loose: list[Episode] = []  # the episodes of the last parts, one in each
        if (folder / MANIFEST).is_file():
            self.manifest = read_manifest(folder)
        else:
            self._commit(Manifest())

    def add(self, episode: Episode, collection: Collection) -> None:
        """Store one more episode at once, with what the collection needs to go on after it."""
        self.replace_from(len(self.manifest.parts), [episode], collection)
        self._loose.append(episode)
        if len(self._loose) == _LOOSE_PARTS:
            loose, self._loose = self._loose, []
            self.replace_from(len(self.manifest.parts) - len(loose), loose, collection)

    def replace_from(
        self, index: int, episodes: Sequence[Episode], collection: Collection | None = None
    ) -> None:
        """Keep the first `index` parts, and put the episodes in place of the others."""
        parts = self.manifest.parts[:index]
        for part, content in pack(episodes, sum(part.episodes for part in parts)):
            write_atomically(self.folder / "frames" / part.file, content)
            parts.append(part)
        self._commit(Manifest(parts=parts, collection=collection))

    def _commit(self, manifest: Manifest) -> None:
        write_atomically(self.folder / MANIFEST, msgspec.json.format(msgspec.json.encode(manifest)))
        self.manifest = manifest
        listed = {part.file for part in manifest.parts}
        for path in self.folder.glob("frames/*.parquet"):
            if path.name not in listed and re.match(_PART_NAME, path.name):
                path.unlink()


@contextmanager
def writing(folder: Path) -> Iterator[FolderWriter]:
    """Open a dataset for writing, or start one in a folder that is missing or empty."""
    if folder.is_dir() and not is_vacant(folder) and not (folder / MANIFEST).is_file():
        raise InputError(f"{folder}: holds other files and no dataset; choose another folder")
    with locked(folder):
        yield FolderWriter(folder)

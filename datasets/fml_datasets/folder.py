"""A dataset on disk: Parquet parts under `frames/`, and a manifest that lists them.

The manifest is replaced atomically, and only after the parts that it lists are in place.
"""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import msgspec

from fml_datasets import parquet
from fml_datasets.episode import Episode
from fml_datasets.kinds import FORMATS
from fml_engine.contract.errors import InputError
from fml_engine.contract.files import (
    decode_stored,
    is_vacant,
    locked,
    read_stored,
    write_atomically,
)

MANIFEST = "manifest.json"
VERSION = 1
_PART_NAME = r"^\d{7}-[0-9a-f]{8}\.parquet$"
_PART_SIZE = 2_000_000  # the sum of `Episode.size` after which a part takes no further episode
_MOST_UNMERGED = 32  # this many small parts are merged into one


class Part(msgspec.Struct):
    """One Parquet file, named by the number of its first episode and by its digest."""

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
    observation: str = "objects"  # the `manifest_name` of its kind
    players: Annotated[int, msgspec.Meta(ge=1)] = 1  # the most of any episode
    parts: list[Part] = []
    collection: Collection | None = None


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    manifest = decode_stored(read_stored(path), Manifest, "dataset", VERSION, path)
    if all(it.manifest_name != manifest.observation for it in FORMATS.values()):
        raise InputError(f"{path}: damaged dataset (unknown kind of observation); restore it")
    return manifest


def read_episodes(folder: Path, parts: Sequence[Part]) -> list[Episode]:
    """Return the episodes of the parts, each of which must match its entry in the manifest."""
    episodes: list[Episode] = []
    for part in parts:
        path = folder / "frames" / part.file
        content = read_stored(path) if path.is_file() else None
        if content is None or hashlib.sha256(content).hexdigest() != part.sha256:
            raise InputError(
                f"{path}: {'missing' if content is None else 'cut off or changed'}; "
                f"restore it, or delete {folder} and collect again"
            )
        decoded = parquet.decode(content, path)
        counts = len(episodes), len(decoded), sum(map(len, decoded))
        if counts != (int(part.file[:7]), part.episodes, part.transitions):
            raise InputError(f"{folder / MANIFEST}: does not match {path.name}; restore it")
        episodes += decoded
    parquet.release_memory()
    return episodes


def pack(episodes: Sequence[Episode], number: int = 0) -> Iterator[tuple[Part, bytes]]:
    """Encode episodes, numbered from `number`, as Parquet files of a bounded size."""
    start = size = 0
    for end, episode in enumerate(episodes, 1):
        size += episode.size
        if size >= _PART_SIZE or end == len(episodes):
            batch = episodes[start:end]
            content = parquet.encode(batch, number + start)
            digest = hashlib.sha256(content).hexdigest()
            name = f"{number + start:07}-{digest[:8]}.parquet"
            yield Part(name, len(batch), sum(map(len, batch)), digest), content
            start, size = end, 0


class FolderWriter:
    """Every call leaves a valid dataset on disk. Get one from `writing`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._merged_parts = 0  # the parts that come before those of `_unmerged`
        self._unmerged: list[Episode] = []
        if (folder / MANIFEST).is_file():
            self.manifest = read_manifest(folder)
        else:
            self._commit(Manifest())

    def add(self, episodes: Sequence[Episode], collection: Collection) -> None:
        """Store episodes as a new part, with the state from which the collection can resume."""
        if not self._unmerged:
            self._merged_parts = len(self.manifest.parts)
        self.replace_from(len(self.manifest.parts), episodes, collection)
        self._unmerged += episodes
        if len(self.manifest.parts) - self._merged_parts >= _MOST_UNMERGED:
            unmerged, self._unmerged = self._unmerged, []
            self.replace_from(self._merged_parts, unmerged, collection)

    def replace_from(
        self, index: int, episodes: Sequence[Episode], collection: Collection | None = None
    ) -> None:
        """Keep the first `index` parts, and put the episodes in place of the others."""
        parts, kind = self.manifest.parts[:index], self.manifest.observation
        if episodes:
            kind = FORMATS[episodes[0].kind].manifest_name
        if parts and kind != self.manifest.observation:
            raise InputError(f"{self.folder}: holds another kind of world; choose another folder")
        for part, content in pack(episodes, sum(part.episodes for part in parts)):
            write_atomically(self.folder / "frames" / part.file, content)
            parts.append(part)
        players = max([self.manifest.players if index else 1, *(it.players for it in episodes)])
        self._commit(
            Manifest(observation=kind, players=players, parts=parts, collection=collection)
        )

    def _commit(self, manifest: Manifest) -> None:
        content = msgspec.json.encode(manifest, order="deterministic")
        write_atomically(self.folder / MANIFEST, msgspec.json.format(content))
        self.manifest = manifest
        self.delete_unlisted_parts()

    def delete_unlisted_parts(self) -> None:
        """They were replaced, or written by a process that was killed before it listed them."""
        listed = {part.file for part in self.manifest.parts}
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

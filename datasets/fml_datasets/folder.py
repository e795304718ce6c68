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
from fml_datasets.dataset import AnyEpisode
from fml_datasets.fluents.episode import FluentEpisode
from fml_datasets.objects.episode import ObjectEpisode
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
_Shown = Literal["objects", "readings", "fluents"]
_SHOWN: dict[type, _Shown] = {ObjectEpisode: "objects", FluentEpisode: "fluents"}
_PART_ROWS = 2_000_000  # frames and changed sprites, after which a part takes no further episode
_LOOSE_PARTS = 32  # this many small parts are merged into one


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
    observation: _Shown = "objects"
    players: Annotated[int, msgspec.Meta(ge=1)] = 1  # the most of any episode
    parts: list[Part] = []
    collection: Collection | None = None


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    return decode_stored(read_stored(path), Manifest, "dataset", VERSION, path)


def read_episodes(folder: Path, parts: Sequence[Part]) -> list[AnyEpisode]:
    episodes: list[AnyEpisode] = []
    for part in parts:
        path = folder / "frames" / part.file
        content = read_stored(path) if path.is_file() else None
        if content is None or hashlib.sha256(content).hexdigest() != part.sha256:
            raise InputError(
                f"{path}: {'missing' if content is None else 'cut off or changed'}; "
                f"restore it, or delete {folder} and collect again"
            )
        own = parquet.decode(content, path)
        found = len(episodes), len(own), sum(map(len, own))
        if found != (int(part.file[:7]), part.episodes, part.transitions):
            raise InputError(f"{folder / MANIFEST}: does not match {path.name}; restore it")
        episodes += own
    return episodes


def pack(episodes: Sequence[AnyEpisode], number: int = 0) -> Iterator[tuple[Part, bytes]]:
    """Encode episodes, numbered from `number`, as Parquet files of a bounded size."""
    start = rows = 0
    for end, episode in enumerate(episodes, 1):
        rows += episode.size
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
        self._firm = 0  # parts before those of the loose episodes
        self._loose: list[AnyEpisode] = []
        if (folder / MANIFEST).is_file():
            self.manifest = read_manifest(folder)
        else:
            self._commit(Manifest())

    def add(self, episodes: Sequence[AnyEpisode], collection: Collection) -> None:
        """Store more episodes at once, with what the collection needs to go on after them."""
        self._firm = self._firm if self._loose else len(self.manifest.parts)
        self.replace_from(len(self.manifest.parts), episodes, collection)
        self._loose += episodes
        if len(self.manifest.parts) - self._firm >= _LOOSE_PARTS:
            loose, self._loose = self._loose, []
            self.replace_from(self._firm, loose, collection)

    def replace_from(
        self, index: int, episodes: Sequence[AnyEpisode], collection: Collection | None = None
    ) -> None:
        """Keep the first `index` parts, and put the episodes in place of the others."""
        parts, shown = self.manifest.parts[:index], self.manifest.observation
        if episodes:
            shown = _SHOWN.get(type(episodes[0]), "readings")
        if parts and shown != self.manifest.observation:
            raise InputError(f"{self.folder}: holds another kind of world; choose another folder")
        for part, content in pack(episodes, sum(part.episodes for part in parts)):
            write_atomically(self.folder / "frames" / part.file, content)
            parts.append(part)
        seats = [len(it.turns[0].roles) for it in episodes if isinstance(it, FluentEpisode)]
        players = max([self.manifest.players if index else 1, *seats])
        self._commit(
            Manifest(observation=shown, players=players, parts=parts, collection=collection)
        )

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

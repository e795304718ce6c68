"""A VGDL game: a description file and the level files beside it."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Self

import numpy as np

from fml_engine.contract.compiled.header import copy_used
from fml_engine.contract.errors import InputError, require_count
from fml_engine.contract.files import opening_comment
from fml_engine.contract.observation import ACTIONS
from fml_engine.contract.state import Game
from fml_engine.vgdl import analysis
from fml_engine.vgdl.building import Built, build_level
from fml_engine.vgdl.description import parse_description
from fml_engine.vgdl.layout import parse_layout
from fml_engine.vgdl.parameter_set import file_and_settings, read_with_settings
from fml_engine.vgdl.problems import Place
from fml_engine.vgdl.source import read_lines, string_lines
from fml_engine.vgdl.state import Labels, VGDLState

LEVEL_FILE = re.compile(r"(.+)_lvl([0-9]{1,9})\.txt")
_SEED_MASK = (1 << 48) - 1


class VGDLGame(Game):
    """Reads and checks all its files at once, and builds each level when it is first played."""

    def __init__(
        self, name: str, path: Path, lines: list[str], levels: Iterable[tuple[int, Path, list[str]]]
    ) -> None:
        """Paths only name the places of problems. A level is its number, its path and its rows."""
        self.name, self.description = name, opening_comment(lines, "#")
        self.rules = parse_description(path, lines)
        self._layouts = {}
        digest = hashlib.sha256(repr(lines).encode())
        for level, level_path, rows in levels:
            self._layouts[level] = parse_layout(self.rules, level_path, rows)
            digest.update(repr((level, rows)).encode())
        analysis.check_types(self.rules, self._layouts.values())
        self.levels, self.digest = tuple(self._layouts), digest.hexdigest()
        self._built: dict[int, tuple[Labels, Built]] = {}

    @classmethod
    def from_file(cls, path: Path) -> Self:
        """Settings at the end of the path, such as `,SPEED=2`, become part of the name."""
        path, settings = file_and_settings(path)
        lines = read_with_settings(path, settings)
        return cls(path.stem + settings, path, lines, _read_levels(path))

    @classmethod
    def from_strings(cls, name: str, rules: str, levels: Sequence[str]) -> Self:
        path = Path(f"<{name}>")
        paths = [Path(f"<{name} level {level}>") for level in range(len(levels))]
        rows = map(string_lines, paths, levels)
        return cls(name, path, string_lines(path, rules), zip(count(), paths, rows, strict=False))

    def __repr__(self) -> str:
        return f"VGDLGame({self.name!r}, levels={list(self.levels)})"

    def __getstate__(self) -> dict[str, object]:
        """A copy, here or in another process, leaves out the built levels: megabytes each."""
        return self.__dict__ | {"_built": {}}

    def reset(self, level: int = 0, seed: int = 0) -> VGDLState:
        """Return the state before the first tick. A seed plays as it does in GVGAI."""
        level = require_count("level", level, least=0)
        seed = require_count("seed", seed, -(2**63), 2**64)
        if level not in self._layouts:
            choices = ", ".join(map(str, self.levels))
            raise InputError(f"{self.name} has no level {level}; choose from {choices}")
        # Threads that race here build the same thing, and all go on with the first one's.
        labels, built = self._built.get(level) or self._built.setdefault(level, self._build(level))
        buffer = np.empty(built.buffer_size, np.uint8)
        copy_used(built.context, built.start, buffer, seed & _SEED_MASK)
        return VGDLState(labels, built.context, buffer)

    def _build(self, level: int) -> tuple[Labels, Built]:
        rules, layout = self.rules, self._layouts[level]
        types = rules.sprites.types
        labels = Labels(
            place=rules.place,
            type_names=tuple(stype.name for stype in types),
            categories=analysis.categories(rules),
            actions=tuple(
                tuple(ACTIONS[a] for a in stype.sprite_class.actions) if stype.is_avatar else ()
                for stype in types
            ),
            resource_names=tuple(types[number].name for number in rules.resources),
            width=layout.columns * layout.block,
            height=layout.rows * layout.block,
            block=layout.block,
        )
        return labels, build_level(rules, layout)


def _read_levels(path: Path) -> Iterator[tuple[int, Path, list[str]]]:
    for level, level_path in find_levels(path).items():
        yield level, level_path, read_lines(level_path)


def find_levels(path: Path) -> dict[int, Path]:
    levels: dict[int, Path] = {}
    for other in sorted(path.parent.glob("*_lvl*.txt")):
        match = LEVEL_FILE.fullmatch(other.name)
        if match and match[1] == path.stem:
            first = levels.setdefault(int(match[2]), other)
            if first != other:
                Place(other, 1).refuse(f"the same level as {first.name}; rename one of them")
    if not levels:
        Place(path, 1).refuse(f"the game has no levels; put {path.stem}_lvl0.txt beside it")
    return dict(sorted(levels.items()))

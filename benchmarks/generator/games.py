"""The game of a seed."""

import warnings
from pathlib import Path
from random import Random
from typing import NamedTuple

import fml
from fml_engine.contract.files import require_writable, write_atomically
from fml_engine.contract.state import Game
from fml_engine.vgdl.problems import VGDLError, VGDLWarning
from generator.composing import compose
from generator.mutating import mutate, parents

PREFIX = "generated-"
MUTATED_SHARE = 0.5  # of all seeds; fewer of these games are kept than of the composed ones


class Generated(NamedTuple):
    name: str
    rules: str
    levels: list[str]
    parent: Path | None  # the game that it is a mutation of

    def game(self) -> Game:
        with warnings.catch_warnings(action="ignore", category=VGDLWarning):  # a parent's oddities
            return fml.parse_game(self.rules, self.levels, name=self.name)

    def write(self, folder: Path, overwrite: bool) -> Path:
        """Write the files that are missing or differ, and return the description's path."""
        texts = {f"{self.name}_lvl{k}.txt": level for k, level in enumerate(self.levels)}
        for name, text in (texts | {f"{self.name}.txt": self.rules}).items():
            if not (folder / name).is_file() or (folder / name).read_text() != text:
                require_writable(folder / name, overwrite, "--overwrite")
                write_atomically(folder / name, text.encode())
        return folder / f"{self.name}.txt"


def is_mutated(seed: int) -> bool:
    return Random(f"source {seed}").random() < MUTATED_SHARE


def generate(seed: int, reference: Path) -> Generated:
    """Return a seed's game. Only a mutated one reads the games in `reference`."""
    rng, name = Random(seed), f"{PREFIX}{seed}"
    if not is_mutated(seed):
        script, levels = compose(rng)
        return Generated(name, script.text(rng), levels, None)
    while True:
        parent = rng.choice(parents(reference))
        script, levels = mutate(rng, parent)
        generated = Generated(name, script.text(rng), levels, parent)
        try:
            generated.game()
        except VGDLError:  # the changes broke a rule of the language, so draw others
            continue
        return generated

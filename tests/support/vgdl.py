"""Tiny VGDL games, written in the test that plays them."""

import numpy as np

from fml_engine.contract.compiled.facts import FACTS
from support.episodes import digest

WALLS = "avatar wall > stepBack"
SECTIONS = "SpriteSet", "InteractionSet", "LevelMapping", "TerminationSet"


def walled(*rows):
    """Return a level with a wall round the rows, which are separated by slashes."""
    edge = "w" * (len(rows[0]) + 2)
    return "/".join([edge, *(f"w{row}w" for row in rows), edge])


def description(root, sections):
    """Return a game's text, from the parameters of its root and the lines of each of `SECTIONS`."""
    text = [f"BasicGame {root}".strip()]
    for name, lines in zip(SECTIONS, sections, strict=True):
        text += [f"  {name}", *(f"    {line}" for line in lines)]
    return "\n".join(text)


def write_files(path, text, levels):
    """Write a description to `path` and its levels beside it, and return `path`."""
    path.write_text(text, encoding="utf-8")
    for number, level in enumerate(levels):
        path.with_stem(f"{path.stem}_lvl{number}").write_text(level, encoding="utf-8")
    return path


class Board:
    """A state, with short ways to play and inspect it. A cell is 10 pixels wide."""

    def __init__(self, state):
        self.state = state

    def play(self, actions):
        """Play N, U, L, D, R and S (for USE), one for each letter."""
        names = {"N": "NIL", "U": "UP", "L": "LEFT", "D": "DOWN", "R": "RIGHT", "S": "USE"}
        for letter in actions:
            self.state.step(names[letter])
        return self

    @property
    def seen(self):
        return self.state.observe(hidden=True)

    @property
    def facts(self):
        buffer = np.zeros(FACTS.itemsize, np.uint8)
        self.state.interface.describe(self.state.context, self.state.buffer, buffer)
        return buffer.view(FACTS)[0]

    @property
    def digest(self):
        return digest(self.state)

    def fields(self, name, *fields):
        seen = self.seen
        rows = seen.objects[seen.objects["type"] == seen.type_names.index(name)]
        return rows[list(fields)].tolist()

    def at(self, name):
        """Return the positions of a type's sprites, in pixels, oldest first."""
        return self.fields(name, "x", "y")

    def facing(self, name):
        return self.fields(name, "ox", "oy")

    def track(self, name, actions):
        """Play, and return where the oldest sprite of a type is after each tick."""
        return [self.play(letter).at(name)[0] for letter in actions]

    def counts(self, name, actions):
        return [len(self.play(letter).at(name)) for letter in actions]

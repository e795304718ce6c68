"""Tiny games, written in the test that plays them."""

import itertools

import numpy as np
import pytest

import fml
from fml_engine.contract.compiled.facts import FACTS
from support.paths import WASPS

BLOCK = 10


class Board:
    """A state, with the questions that tests ask of it. A cell is 10 pixels wide."""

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
        return self.state.interface.hash(self.state.context, self.state.buffer)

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


@pytest.fixture
def write_game(tmp_path):
    """Return a function that saves a description and its levels, and returns the game's path."""
    numbers = itertools.count()

    def write(text, *levels):
        folder = tmp_path / str(next(numbers))
        folder.mkdir()
        (folder / "game.txt").write_text(text, encoding="utf-8")
        for number, level in enumerate(levels):
            (folder / f"game_lvl{number}.txt").write_text(level, encoding="utf-8")
        return folder / "game.txt"

    return write


@pytest.fixture
def board(write_game):
    """Return a function that starts a game.

    Lines are separated by "; ", and the rows of the level by "/". A type whose name is one letter
    is placed by that letter, and "." is an empty cell.
    """

    def start(level, sprites="", rules="", endings="", *, mapping="", root="", seed=0):
        names = [line.split()[0] for line in sprites.split("; ") if line]
        legend = [". >", *(f"{name} > {name}" for name in names if len(name) == 1), mapping]
        sections = {
            "SpriteSet": sprites,
            "InteractionSet": rules,
            "LevelMapping": "; ".join(legend),
            "TerminationSet": endings,
        }
        lines = [f"BasicGame square_size={BLOCK} {root}"]
        for header, body in sections.items():
            lines += [f"  {header}", *(f"    {line}" for line in body.split("; "))]
        path = write_game("\n".join(lines), level.replace("/", "\n"))
        return Board(fml.load_game(path).reset(seed=seed))

    return start


@pytest.fixture(scope="session")
def watch():
    """Return a function that wraps a state in a `Board`."""
    return Board


@pytest.fixture(scope="session")
def wasps():
    """The path of a game that uses a little of everything."""
    return WASPS


@pytest.fixture(scope="session")
def reference_games(shared):
    """The paths of all games in the reference material."""
    paths = sorted((shared / "vgdl" / "games").glob("*.txt"))
    games = [path for path in paths if "_lvl" not in path.stem]
    assert len(games) >= 122
    return games

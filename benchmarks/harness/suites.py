"""The GVGAI games, the generated games, and their suites."""

import os
from collections.abc import Iterable
from pathlib import Path

import fml
from fml_engine.contract.state import Game
from harness import paths

TRAINING_LEVELS, TEST_LEVELS = [0, 1, 2], [3, 4]


def offer_reference_games() -> None:
    """Let fml find the reference's games by name. Without them, it takes those of `fml fetch`."""
    if (folder := paths.reference("vgdl") / "games").is_dir():
        os.environ["FML_GAMES"] = str(folder)


def games_of(names: Iterable[str]) -> list[str]:
    """Return the names of games, with any suites spelled out."""
    from fml.games.gvgai import catalogue
    from generator import selection

    suites = {**catalogue.suites(), **selection.kept()}
    return [game for name in names for game in suites.get(name, [name])]


def game_file(name: str) -> Path:
    """Return the path of a game's description. A generated game is first written to `out/`."""
    from fml.games.registry import find_game
    from generator import selection

    if selection.is_generated(name):
        generated = selection.checked(name, paths.reference("vgdl"))
        return generated.write(paths.REPOSITORY / "out" / "generated", overwrite=True)
    return find_game(name)


def load(name: str) -> Game:
    return fml.load_game(game_file(name))

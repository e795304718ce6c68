"""Describe and check the files of a game, for `fml games` and `fml check`."""

from pathlib import Path

from fml.games.registry import is_duel, is_gdl, load_game
from fml_engine.contract.errors import InputError
from fml_engine.contract.files import opening_comment
from fml_engine.gdl.description import Description
from fml_engine.gdl.game import first_problem
from fml_engine.vgdl.checking import find_problems
from fml_engine.vgdl.game import find_levels
from fml_engine.vgdl.problems import Problem
from fml_engine.vgdl.source import read_lines


def problems_of(path: Path) -> list[Problem]:
    """Return all problems of a VGDL game, or the first of a GDL game. A duel raises its first."""
    if is_duel(path):
        load_game(path)
        return []
    if not is_gdl(path):
        return find_problems(path)
    if not (error := first_problem(path)):
        return []
    _, line, problem, way_out = error.args
    return [Problem(str(path), line or 1, "error", problem, way_out)]


def outline_of(path: Path) -> tuple[int, str]:
    """Return the number of levels and the description, or 0 and why the game cannot be read."""
    try:
        if is_gdl(path):
            description = Description.read(path)
            return len(description.roles), description.comment
        if is_duel(path):
            duel = load_game(path)
            return len(duel.levels), duel.description
        return len(find_levels(path)), opening_comment(read_lines(path), "#")
    except InputError as error:
        return 0, str(error)

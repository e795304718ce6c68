"""Describe and check the files of a game, for `fml games` and `fml check`."""

from pathlib import Path

from fml.games.registry import is_duel, is_gdl, load_game
from fml_engine.contract.errors import InputError
from fml_engine.contract.files import opening_comment
from fml_engine.gdl.description import Description
from fml_engine.gdl.game import first_problem, warnings_of
from fml_engine.gdl.kif import GDLError
from fml_engine.vgdl.checking import find_problems
from fml_engine.vgdl.game import find_levels
from fml_engine.vgdl.parameter_set import file_and_settings
from fml_engine.vgdl.problems import Problem, Severity
from fml_engine.vgdl.source import read_lines


def problems_of(path: Path) -> list[Problem]:
    """Return a game's problems. Of its errors, GDL gives the first, and a duel raises it."""
    if is_duel(path):
        load_game(path)
        return []
    if not is_gdl(path):
        return find_problems(path)
    found = [_problem("warning", it) for it in warnings_of(path)]
    if error := first_problem(path):
        found.append(_problem("error", error))
    return sorted(found, key=lambda it: it.line)


def _problem(severity: Severity, error: GDLError) -> Problem:
    path, line, problem, way_out = error.args
    return Problem(str(path), line or 1, severity, problem, way_out)


def outline_of(path: Path) -> tuple[int, str]:
    """Return the number of levels and the description, or 0 and why the game cannot be read."""
    try:
        if is_gdl(path):
            description = Description.read(path)
            return len(description.roles), description.comment
        if is_duel(path):
            duel = load_game(path)
            return len(duel.levels), duel.description
        file, _ = file_and_settings(path)
        return len(find_levels(file)), opening_comment(read_lines(file), "#")
    except InputError as error:
        return 0, str(error)

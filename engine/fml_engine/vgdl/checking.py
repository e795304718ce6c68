"""Finding every problem of a game, where loading stops at the first error."""

import warnings
from pathlib import Path

from fml_engine.vgdl import analysis
from fml_engine.vgdl.description import Description, parse_description
from fml_engine.vgdl.game import find_levels
from fml_engine.vgdl.layout import Layout, parse_layout
from fml_engine.vgdl.parameter_set import file_and_settings, read_with_settings
from fml_engine.vgdl.problems import Problem, VGDLError, VGDLWarning, logging_to, recovering
from fml_engine.vgdl.source import read_lines


def find_problems(path: Path) -> list[Problem]:
    """Return the problems of a description and its levels, in the order of files and lines."""
    log: list[Problem] = []
    path, settings = file_and_settings(path)
    with logging_to(log), recovering():
        levels = find_levels(path)
        game = parse_description(path, read_with_settings(path, settings))
        layouts = []
        for level_path in levels.values():
            with recovering():
                layouts.append(parse_layout(game, level_path, read_lines(level_path)))
        _check_types_in_play(game, layouts)
        log += _problems_out_of_play(game)
    errors = [problem for problem in log if problem.severity == "error"]
    distinct = dict.fromkeys(it for it in log if not _echoes(it, errors))
    return sorted(distinct, key=lambda problem: (problem.file, problem.line))


def _check_types_in_play(game: Description, layouts: list[Layout]) -> None:
    """The analysis stops at a broken type, so it is run again with a stand-in for each."""
    while True:
        try:
            with warnings.catch_warnings(action="ignore", category=VGDLWarning):
                return analysis.check_types(game, layouts)
        except VGDLError as error:
            game.sprites.require(next(it for it in game.sprites.types if it.problem is error))


def _problems_out_of_play(game: Description) -> list[Problem]:
    log: list[Problem] = []
    with logging_to(log):
        for stype in game.sprites.types:
            if not stype.descendants:
                game.sprites.require(stype)
    return [
        it._replace(severity="warning", message=f"{it.message} (it is never made)") for it in log
    ]


def _echoes(problem: Problem, errors: list[Problem]) -> bool:
    """Tell whether a warning only repeats an error of its line."""
    return problem.severity == "warning" and any(
        (problem.file, problem.line) == (error.file, error.line)
        and problem.message.startswith(error.message)
        for error in errors
    )

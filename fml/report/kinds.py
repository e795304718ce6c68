"""The one table that says how each kind of observation is shown."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from fml.models.model import Model
from fml.report.searches import board_states, fluent_states
from fml.report.sections import array_sections, object_sections
from fml.results.run import Results
from fml_engine.contract.observation import Kind, Observation
from fml_engine.contract.state import Game


class View(NamedTuple):
    """Both functions return a template's variables, with those for its scripts under "data"."""

    held_out: str  # what a run's test has and its training lacks: "levels" or "seeds"
    sections: Callable[[Results, Game, Model], dict[str, Any]]  # for `report.html`
    states: Callable[[Iterable[Observation]], dict[str, Any]]  # of an episode, for `search.html`


VIEWS: dict[Kind, View] = {
    "objects": View("levels", object_sections, board_states),
    "arrays": View("seeds", array_sections, board_states),
    "fluents": View("seeds", array_sections, fluent_states),
}

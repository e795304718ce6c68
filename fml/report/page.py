"""Fill a template, and put its styles, scripts and data inside it."""

import base64
import gzip
from importlib.resources import files

import jinja2
import msgspec

from fml.agents.result import DIFFERENT_SEARCHES, Result, moves_by_algorithm, searches_differ
from fml.evaluation.metrics import HORIZON
from fml.models.model import Model
from fml.report import formats
from fml.report.graphs import lay_out
from fml.report.kinds import VIEWS
from fml.report.networks import network_view
from fml.report.returns import return_tables
from fml.report.searches import Watched
from fml.results.run import Results
from fml_engine.contract.state import Game


def render_report(results: Results, game: Game, model: Model) -> str:
    """Return one HTML page that needs no other file and no network. The run must be complete."""
    assert results.summary is not None
    rules, view, returns = model.explain(), VIEWS[model.data_.kind], results.summary.returns
    return template("report.html").render(
        view.sections(results, game, model),
        settings=results.settings,
        summary=results.summary,
        tables=returns and return_tables({game.name: returns}, False),
        training=results.training,
        transitions=results.training_transitions,
        algorithms={agent: moves_by_algorithm(played) for agent, played in results.played.items()},
        different_searches=DIFFERENT_SEARCHES if searches_differ(results.played) else None,
        horizon=HORIZON,
        rules=rules.splitlines(),
        graph=lay_out(rules.graph),
        network=network_view(model),
        held_out=view.held_out,
    )


def render_searches(watched: Watched, result: Result, game: Game, learned: bool) -> str:
    """Return a page, as self-contained as the report, with the search behind each move."""
    view = VIEWS[next(result.observations(game)).kind]
    states = view.states(result.observations(game))
    searches = {"actions": result.actions, "calls": watched.calls, "trees": watched.log.trees}
    return template("search.html").render(
        states,
        data=searches | states["data"],
        game=game.name,
        planner=watched.planner,
        learned=learned,
        result=result,
    )


def template(name: str) -> jinja2.Template:
    """Return a template, which escapes every value unless it is marked `safe`."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= formats.FILTERS | {"pack": _pack}
    environment.globals["static"] = _static
    return environment.get_template(name)


def _static(name: str) -> str:
    return (files(__package__) / "static" / name).read_text(encoding="utf-8")


def _pack(data: object) -> str:
    """Return gzipped JSON in base 64, in which no name can be taken for markup."""
    packed = gzip.compress(msgspec.json.encode(data), compresslevel=4, mtime=0)
    return base64.b64encode(packed).decode()

"""Fill a template, and put its styles, scripts and data inside it."""

import base64
import gzip
from importlib.resources import files
from typing import Any

import jinja2
import msgspec

from fml.agents.play import Result, mean_returns, moves_by_algorithm
from fml.collecting.collect import replay
from fml.evaluation.metrics import HORIZON, Evaluation
from fml.models.model import Model
from fml.report import formats
from fml.report.examples import close_up
from fml.report.graphs import lay_out
from fml.report.looks import replay_looks
from fml.report.replays import choose_episodes, record_replay
from fml.report.searches import Watched, record_boards
from fml.results.run import Results
from fml_datasets.dataset import shows_objects
from fml_datasets.objects.episode import visible_types
from fml_engine.contract.rendering.arrays import as_objects
from fml_engine.contract.rendering.looks import looks_of
from fml_engine.contract.state import Game


def render_report(results: Results, game: Game, model: Model) -> str:
    """Return one HTML page that needs no other file and no network. The run must be complete."""
    assert results.summary is not None
    template, rules = environment().get_template("report.html"), model.explain()
    common = {
        "settings": results.settings,
        "summary": results.summary,
        "training": results.training,
        "transitions": results.training_transitions,
        "algorithms": {name: moves_by_algorithm(own) for name, own in results.played.items()},
        "horizon": HORIZON,
        "rules": rules.splitlines(),
        "graph": lay_out(rules.graph),
        "held_out": "levels" if shows_objects(model.data_) else "seeds",
    }
    if not isinstance(results.summary.evaluation, Evaluation):
        return template.render(common, returns=mean_returns(results.played))
    shown, planner = choose_episodes(results.played["learned"]), results.settings.planner
    episodes: list[Any] = [replay(game, it.level, it.seed, it.actions, planner) for it in shown]
    examples = [it.example for it in results.summary.evaluation.error_kinds]
    lead_ups: list[Any] = [replay(game, it.level, it.seed, it.actions, "random") for it in examples]
    looks = replay_looks([*episodes, *lead_ups], visible_types(model.data_.episodes))
    names = list(looks)
    replays = [record_replay(model, episode, names) for episode in episodes]
    return template.render(
        common,
        shown=shown,
        looks=looks,
        close_ups=[close_up(model, *pair, looks) for pair in zip(examples, lead_ups, strict=True)],
        packed=_pack({"looks": list(looks.values()), "replays": replays}),
    )


def render_searches(watched: Watched, result: Result, game: Game, learned: bool) -> str:
    """Return a page, as self-contained as the report, with the search behind each move."""
    seen, template = next(result.observations(game)), environment().get_template("search.html")
    data = {"actions": result.actions, "calls": watched.calls, "trees": watched.log.trees}
    common = {"game": game.name, "planner": watched.planner, "learned": learned, "result": result}
    if seen.turn:
        turns = [it.turn for it in result.observations(game) if it.turn]
        data["fluents"] = [it.fluents for it in turns]
        data["actions"] = [", ".join(it.moves) for it in turns[1:]]
        return template.render(common, turn=seen.turn, packed=_pack(data))
    start = as_objects(seen)
    looks = looks_of(start)
    boards = record_boards(map(as_objects, result.observations(game)), list(looks))
    drawn = {kind for board in boards for kind in board.changed[1]}
    return template.render(
        common,
        turn=None,
        start=start,
        boards=len(boards),
        legend=[look for kind, look in enumerate(looks.values()) if kind in drawn],
        packed=_pack(data | {"looks": list(looks.values()), "boards": boards}),
    )


def environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= formats.FILTERS
    environment.globals["static"] = _static
    return environment


def _static(name: str) -> str:
    return (files(__package__) / "static" / name).read_text(encoding="utf-8")


def _pack(data: object) -> str:
    """Return gzipped JSON in base 64, in which no name can be taken for markup."""
    packed = gzip.compress(msgspec.json.encode(data), compresslevel=4, mtime=0)
    return base64.b64encode(packed).decode()

"""Fill the template, and put its styles, scripts and replays inside it."""

import base64
import gzip
from importlib.resources import files

import jinja2
import msgspec

from fml.collecting.collect import replay
from fml.evaluation.figures import HORIZON
from fml.experiment.results import Results
from fml.models.model import Model
from fml.report import formats
from fml.report.looks import replay_looks
from fml.report.replays import choose_episodes, record_replay
from fml_engine.contract.state import Game


def render_report(results: Results, game: Game, model: Model) -> str:
    """Return one HTML page that needs no other file and no network. The run must be complete."""
    assert results.summary is not None
    shown = choose_episodes(results.played["learned"])
    episodes = [replay(game, it.level, it.seed, it.actions, "mcts") for it in shown]
    looks = replay_looks(episodes, model.data_.visible_types())
    names = list(looks)
    replays = [record_replay(model, episode, names) for episode in episodes]
    template = environment().get_template("report.html")
    return template.render(
        settings=results.settings,
        summary=results.summary,
        horizon=HORIZON,
        shown=shown,
        looks=looks,
        packed=_pack({"looks": list(looks.values()), "replays": replays}),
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

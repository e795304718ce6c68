"""The report of a log: predicted against real trajectories, the rules, and where data is thin."""

import base64

from fml.evaluation.metrics import HORIZON, ArrayEvaluation
from fml.models.model import Model
from fml.report.coverage import coverage_of
from fml.report.graphs import lay_out
from fml.report.networks import network_view
from fml.report.page import template
from fml.report.plots import Plot
from fml.report.trajectories import trajectories_of
from fml_datasets.arrays.episode import joint_space
from fml_datasets.dataset import Dataset


def render_log_report(model: Model, test: Dataset, evaluation: ArrayEvaluation) -> str:
    """Return one HTML page that needs no other file and no network."""
    rules, train = model.explain(), model.data_
    return template("log.html").render(
        name=", ".join(train.games),
        learner=model.learner,
        train=train,
        space=joint_space(train.episodes),
        evaluation=evaluation,
        tested_on="that the model never saw",
        horizon=HORIZON,
        rules=rules.splitlines(),
        graph=lay_out(rules.graph),
        network=network_view(model),
        trajectories=trajectories_of(model, test),
        coverage=coverage_of(model, test),
        svg=_data_url,
    )


def _data_url(plot: Plot) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(plot.render('svg')).decode()}"

"""The files that a run on a game and a run on a log both leave."""

from functools import cached_property
from pathlib import Path

from fml.models.learners.registry import load_model
from fml.models.model import Model


class RunFolder:
    """Gives the model and the report in the folder `path`."""

    path: Path

    @cached_property
    def model(self) -> Model:
        return load_model(self.path / "model.fml")

    @property
    def report(self) -> Path:
        return self.path / "report.html"

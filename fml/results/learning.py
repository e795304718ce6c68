"""The content of `learning.json`: how agents did in one game, learning it level after level."""

from collections.abc import Iterable
from itertools import accumulate
from pathlib import Path
from statistics import median

import msgspec

from fml.agents.learning.discoveries import Discovery
from fml.agents.policies import Memory
from fml.agents.result import Result
from fml.common.intervals import Estimate, mean_of
from fml_engine.contract.files import decode_stored, read_stored, write_atomically

VERSION = 1
BASELINES = "true", "random"


class LearningSettings(msgspec.Struct):
    """What all the runs of a folder share."""

    fml_version: str
    fml_code: str
    game: str
    digest: str
    levels: list[int]
    steps: int
    planner: str
    calls: int | None
    ms: float | None
    own_code: str | None  # the fingerprint of a user's planner or heuristic


class LearningRun(msgspec.Struct):
    """One agent under one seed. An episode that it gave up, or that was cut, has no outcome."""

    agent: str
    seed: int
    own_code: str | None = None  # the fingerprint of the agent's options, model and code
    played: list[Result] = []
    discoveries: list[Discovery] = []
    finished: bool = False
    is_cut: bool = False  # its steps ran out in the middle of the last episode
    number: int | None = None  # among those that leave a dataset and a model, from 1
    memory: Memory = {}  # of a `LearningAgent`, until it has finished

    @property
    def steps(self) -> int:
        return sum(it.ticks for it in self.played)

    def folder(self, out: Path) -> Path:
        """Return where its dataset and its model are, if it leaves any."""
        return out if self.number == 1 else out / "runs" / str(self.number)

    @property
    def whole_episodes(self) -> list[Result]:
        """All but one that the steps cut, unless there is no other."""
        return self.played[: -1 if self.is_cut and self.played[1:] else None]

    @property
    def won_at(self) -> list[int]:
        """The steps, over all episodes, at which it first won each level."""
        ends, firsts = accumulate(it.ticks for it in self.played), dict[int, int]()
        for end, result in zip(ends, self.played, strict=True):
            if result.won:
                firsts.setdefault(result.level, end)
        return list(firsts.values())


class LearningResults(msgspec.Struct, kw_only=True):
    format: str = "fml-learning"
    version: int = VERSION
    settings: LearningSettings
    runs: list[LearningRun] = []

    def save(self, path: Path) -> None:
        write_atomically(path, msgspec.json.encode(self, order="deterministic"))


class Standing(msgspec.Struct):
    """One agent's runs, in one game or in several."""

    runs: int
    levels_won: Estimate  # a run's mean
    first_win: float | None  # the median of the steps; None if most runs never won
    steps: float  # a run's mean
    last_return: float  # the mean of each run's last three whole episodes


def standings(runs: Iterable[LearningRun]) -> dict[str, Standing]:
    """Summarise runs by agent, with the baselines last."""
    by_agent: dict[str, list[LearningRun]] = {}
    for run in sorted(runs, key=lambda it: it.agent in BASELINES):
        by_agent.setdefault(run.agent, []).append(run)
    counts = [len(run.won_at) for group in by_agent.values() for run in group]
    return {agent: _standing(group, counts) for agent, group in by_agent.items()}


def _standing(runs: list[LearningRun], all_counts: list[int]) -> Standing:
    first_win = median(min(run.won_at, default=float("inf")) for run in runs)
    lasts = [it.score for run in runs for it in run.whole_episodes[-3:]]
    return Standing(
        runs=len(runs),
        levels_won=mean_of([len(run.won_at) for run in runs], all_counts),
        first_win=None if first_win == float("inf") else first_win,
        steps=sum(run.steps for run in runs) / len(runs),
        last_return=sum(lasts) / len(lasts),
    )


def read_learning(path: Path) -> LearningResults:
    return decode_stored(read_stored(path), LearningResults, "learning", VERSION, path)

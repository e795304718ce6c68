"""The content of a run's `results.json`, and the retention of a learned model."""

from collections.abc import Mapping, Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np

from fml.agents.result import Result
from fml.common.intervals import Estimate
from fml.evaluation.metrics import read_evaluation
from fml.results.returns import Returns, rank_by_return
from fml.results.tally import AgentSummary, retention_of, summarise_agent
from fml_engine.contract.files import decode_stored, read_stored, write_atomically

VERSION = 2
AGENTS = ("learned", "true", "random")


class Settings(msgspec.Struct):
    """All that decides a run's results."""

    fml_version: str
    game: str
    digest: str
    train_levels: list[int]
    test_levels: list[int]
    steps: int
    policy: str
    learner: str
    planner: str
    calls: int | None
    ms: float | None
    episodes: int  # for each agent and test level
    seed: int
    planner_options: dict[str, Any] = {}  # all of them, resolved, but for the budget
    minutes: float | None = None  # for collecting and fitting; `steps` is then an upper limit
    fml_code: str | None = None  # the digest of fml's source; version 1 has none
    # The fingerprint of a user's policy, planner and heuristic.
    custom_code: str | None = msgspec.field(default=None, name="own_code")


class Training(msgspec.Struct):
    """The data and the time that a run with `minutes` used for its model."""

    transitions: int
    episodes: int
    seconds: float  # of wall time, without compilation


class PlaySummary(msgspec.Struct):
    """How the agents did, in one game or in several taken together."""

    agents: dict[str, AgentSummary]  # by the names of `AGENTS`
    retention: Estimate  # the win rates' ratio: learned / true
    retention_over_random: Estimate  # (learned - random) / (true - random)


class RunSummary(PlaySummary):
    evaluation: Any  # on random play, but its endings on the true-model agent's episodes
    no_true_agent: str | None = None  # why there is none
    returns: Returns | None = None  # if no episode was won

    def __post_init__(self) -> None:
        if not isinstance(self.evaluation, msgspec.Struct):
            self.evaluation = read_evaluation(self.evaluation)


class Results(msgspec.Struct, kw_only=True):
    format: str = "fml-results"
    version: int = VERSION
    players: Literal[1] = 1
    settings: Settings
    training: Training | None = None  # if the settings have minutes
    summary: RunSummary | None = None  # None until the run is complete
    played: dict[str, list[Result]] = {}  # by agent

    @property
    def training_transitions(self) -> int:
        return self.training.transitions if self.training else self.settings.steps

    def save(self, path: Path) -> None:
        write_atomically(path, msgspec.json.encode(self))


def summarise_play(games: Sequence[Mapping[str, Sequence[Result]]]) -> PlaySummary:
    """Summarise the agents that played in all the games. Each game has its episodes by agent."""
    names = [name for name in AGENTS if all(name in game for game in games)]
    agents = {name: summarise_agent(*(game[name] for game in games)) for name in names}
    if "true" not in agents:
        return PlaySummary(agents, Estimate(None, None, None, 0), Estimate(None, None, None, 0))
    trial = attrgetter("level", "seed")
    won = [[it.won for game in games for it in sorted(game[name], key=trial)] for name in AGENTS]
    wins = np.array(won, float)
    numbers = np.repeat(np.arange(len(games)), [len(game["learned"]) for game in games])
    return PlaySummary(agents, retention_of(wins[:2], numbers), retention_of(wins, numbers))


def returns_of(played: Mapping[str, Sequence[Result]]) -> Returns | None:
    """Rank one game's agents by return, unless an episode was won."""
    if any(it.won for results in played.values() for it in results):
        return None
    scores = {name: {(it.level, it.seed): it.score for it in played[name]} for name in played}
    return rank_by_return(scores, {"learned": ("true", "random")})


def read_results(path: Path) -> Results:
    return decode_stored(read_stored(path), Results, "results", VERSION, path)

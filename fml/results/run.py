"""The content of a run's `results.json`, and the retention of a learned model."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec

from fml.agents.result import Result
from fml.common.intervals import Estimate, retention
from fml.evaluation.metrics import ArrayEvaluation, Evaluation, read_evaluation
from fml.results.tally import AgentSummary, summarise_agent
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

    def __post_init__(self) -> None:
        if not isinstance(self.evaluation, Evaluation | ArrayEvaluation):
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


def summarise_play(games: Sequence[Mapping[str, Sequence[Result]]]) -> PlaySummary:
    """Summarise the agents that played in all the games. Each game has its episodes by agent.

    The intervals take the games as the independent cases, or the trials if there is one game.
    """
    names = [name for name in AGENTS if all(name in game for game in games)]
    agents = {name: summarise_agent(*(game[name] for game in games)) for name in names}
    if "true" not in agents:
        return PlaySummary(agents, Estimate(None, None, None, 0), Estimate(None, None, None, 0))

    def cases(agent: str) -> list[Sequence[Result]]:
        if len(games) > 1:
            return [game[agent] for game in games]
        return [[it] for it in sorted(games[0][agent], key=lambda it: (it.level, it.seed))]

    learned, true, random = ([sum(it.won for it in case) for case in cases(it)] for it in AGENTS)
    counts = [len(case) for case in cases("learned")]
    return PlaySummary(
        agents, retention(learned, true, counts), retention(learned, true, counts, random)
    )


def read_results(path: Path) -> Results:
    return decode_stored(read_stored(path), Results, "results", VERSION, path)


def write_results(path: Path, results: Results) -> None:
    write_atomically(path, msgspec.json.encode(results))

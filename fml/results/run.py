"""The content of `results.json`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec

from fml.agents.play import Result
from fml.common.intervals import Estimate, proportion, retention, win_rate
from fml.evaluation.metrics import ArrayEvaluation, Evaluation, read_evaluation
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
    own_code: str | None = None  # the fingerprint of a user's policy, planner and heuristic


class Training(msgspec.Struct):
    """What a run made of its minutes."""

    transitions: int
    episodes: int
    seconds: float  # of wall time, without compilation


class AgentSummary(msgspec.Struct):
    wins: int
    episodes: int
    mean_score: float
    mean_ticks: float
    win_rate: Estimate
    illegal_moves: int | None = None  # that it chose, if it had to predict the legal ones
    algorithms: dict[str, int] | None = None  # the moves that each search made, if MCTS handed over


class Summary(msgspec.Struct):
    agents: dict[str, AgentSummary]  # by the names of `AGENTS`
    retention: Estimate
    retention_over_random: Estimate
    evaluation: Any  # on random play, but its endings on the true-model agent's episodes
    no_true_agent: str | None = None  # why there is none

    def __post_init__(self) -> None:
        if not isinstance(self.evaluation, Evaluation | ArrayEvaluation):
            self.evaluation = read_evaluation(self.evaluation)


class Pooled(msgspec.Struct):
    """The episodes of several games, taken together."""

    agents: dict[str, AgentSummary]
    retention: Estimate
    retention_over_random: Estimate


class Results(msgspec.Struct, kw_only=True):
    format: str = "fml-results"
    version: int = VERSION
    players: Literal[1] = 1
    settings: Settings
    training: Training | None = None  # if the settings have minutes
    summary: Summary | None = None  # until the run is complete
    played: dict[str, list[Result]] = {}  # by agent

    @property
    def training_transitions(self) -> int:
        return self.training.transitions if self.training else self.settings.steps


def summarise_agent(played: Sequence[Result]) -> AgentSummary:
    wins, count = sum(result.won for result in played), len(played)
    score, ticks = sum(it.score for it in played), sum(it.ticks for it in played)
    means = score / count, ticks / count
    counts = _illegal_moves(played), _algorithms(played)
    return AgentSummary(wins, count, *means, proportion(wins, count), *counts)


def _illegal_moves(parts: Sequence[Result | AgentSummary]) -> int | None:
    counts = [it.illegal_moves for it in parts if it.illegal_moves is not None]
    return sum(counts) if counts else None


def _algorithms(parts: Sequence[Result | AgentSummary]) -> dict[str, int] | None:
    return dict(sum((Counter(it.algorithms) for it in parts), Counter())) or None


def summarise(
    played: dict[str, list[Result]],
    evaluation: Evaluation | ArrayEvaluation,
    no_true_agent: str | None = None,
) -> Summary:
    agents = {name: summarise_agent(played[name]) for name in AGENTS if name in played}
    runs = {name: sorted(played[name], key=lambda it: (it.level, it.seed)) for name in agents}
    wins = {name: [int(it.won) for it in own] for name, own in runs.items()}
    retentions = _retentions(wins, [1] * len(wins["learned"]))
    return Summary(agents, *retentions, evaluation, no_true_agent)


def pool(summaries: Sequence[Summary]) -> Pooled:
    shared = (name for name in AGENTS if all(name in it.agents for it in summaries))
    agents = {name: pool_agent([it.agents[name] for it in summaries]) for name in shared}
    if len(summaries) == 1:
        return Pooled(agents, summaries[0].retention, summaries[0].retention_over_random)
    wins = {name: [it.agents[name].wins for it in summaries] for name in agents}
    return Pooled(agents, *_retentions(wins, [it.agents["learned"].episodes for it in summaries]))


def pool_agent(parts: Sequence[AgentSummary]) -> AgentSummary:
    wins, count = sum(it.wins for it in parts), sum(it.episodes for it in parts)
    score = sum(it.mean_score * it.episodes for it in parts)
    ticks = sum(it.mean_ticks * it.episodes for it in parts)
    means = score / count, ticks / count
    rate = win_rate([it.wins for it in parts], [it.episodes for it in parts])
    return AgentSummary(wins, count, *means, rate, _illegal_moves(parts), _algorithms(parts))


def _retentions(wins: dict[str, list[int]], counts: list[int]) -> tuple[Estimate, Estimate]:
    """The lists have a number for each run of one game, or for each of several games."""
    if "true" not in wins:
        return Estimate(None, None, None, 0), Estimate(None, None, None, 0)
    learned, true, random = (wins[name] for name in AGENTS)
    return retention(learned, true, counts), retention(learned, true, counts, random)


def read_results(path: Path) -> Results:
    return decode_stored(read_stored(path), Results, "results", VERSION, path)


def write_results(path: Path, results: Results) -> None:
    write_atomically(path, msgspec.json.encode(results))

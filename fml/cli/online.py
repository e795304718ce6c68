"""`fml play --learn`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from fml.agents.online import OnlineLearner
from fml.agents.result import Result
from fml.cli.console import print_json, progress_bars, say
from fml.cli.options import require_writable
from fml.cli.records import played_record
from fml.cli.tables import print_agents, print_algorithms, print_table
from fml.experiments.episodes import Job
from fml.models.model import Model
from fml.results.tally import summarise_agent
from fml_engine.contract.state import Game
from fml_search.planner import Planner


class Learned(NamedTuple):
    result: Result
    refits: int


def play_learning(
    game: Game,
    model: Model,
    jobs: Sequence[Job],
    planner_for: Callable[[int], Planner],
    save_as: Path | None,
    overwrite: bool,
) -> list[Learned]:
    """Play the jobs in their order."""
    learner = OnlineLearner(model)
    played: list[Learned] = []
    with progress_bars() as stages:
        progress = stages("Playing and learning")
        for job in jobs:
            progress(len(played), len(jobs))
            earlier = learner.refits
            result = learner.play(game, planner_for(job.seed), job.level, job.seed)
            played.append(Learned(result, learner.refits - earlier))
        if save_as:
            model.update(learner.played, progress=stages("Fitting"))
            require_writable(save_as, overwrite)  # again, since playing can take minutes
            model.save(save_as, overwrite=overwrite)
            say(f"Saved {save_as}")
    return played


def print_learning(
    game: str, frozen: Sequence[Result], learning: Sequence[Learned], json: bool
) -> None:
    results = [it.result for it in learning]
    summary = summarise_agent(results)
    # Each episode is played on what the earlier ones taught, so together they are one case.
    summary.win_rate = replace(summary.win_rate, low=None, high=None)
    if json:
        record = played_record(game, "learning", results)
        record["win_rate"] = summary.win_rate
        for episode, it in zip(record["played"], learning, strict=True):
            episode["refits"] = it.refits
        record["refits"] = sum(it.refits for it in learning)
        print_json(record | {"frozen": played_record(game, "frozen", frozen)})
        return
    twins = {(it.level, it.seed): it for it in frozen}
    rows = (
        (it.level, it.seed, _in_brief(twins[it.level, it.seed]), _in_brief(it), refits)
        for it, refits in learning
    )
    print_table(("level", "seed", "frozen", "learning", "refits"), rows)
    print_agents({"frozen": summarise_agent(frozen), "learning": summary})
    print_algorithms("frozen", frozen)
    print_algorithms("learning", results)


def _in_brief(result: Result) -> str:
    return f"{result.outcome or 'none'}, score {result.score:g}, tick {result.ticks}"

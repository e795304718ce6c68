"""A run's tables in the terminal."""

from fml.agents.result import mean_returns
from fml.cli.console import output
from fml.cli.predictions import print_evaluation, print_readings
from fml.cli.tables import levels_text, print_agents, print_algorithms, print_choices, print_table
from fml.common.intervals import Estimate, score_text
from fml.evaluation.metrics import Evaluation
from fml.report.formats import budget
from fml.results.run import PlaySummary, Results, RunSummary
from fml.results.tally import AgentSummary


def print_run(results: Results, by_seeds: bool) -> None:
    settings, summary, training = results.settings, results.summary, results.training
    assert summary is not None
    took = f" in {training.seconds:.1f} seconds" if training else ""
    planner = settings.planner
    if settings.calls or settings.ms:
        planner += f" at {budget(settings.calls, settings.ms)} a move"
    trained, tested = map(levels_text, (settings.train_levels, settings.test_levels))
    trained, tested = ("training seeds", "held-out seeds") if by_seeds else (trained, tested)
    transitions = f"{results.training_transitions:,} transitions"
    output.print(f"{settings.game}: fitted on {transitions} of {trained}{took}\n")
    if isinstance(summary.evaluation, Evaluation):
        print_evaluation(summary.evaluation, "the true agent")
    else:
        print_readings(summary.evaluation)
    output.print(f"Play on {tested}, {planner}")
    print_choices(results.played["learned"])
    has_outcomes = summary.agents["learned"].illegal_moves is not None
    if by_seeds and not has_outcomes and not any(it.wins for it in summary.agents.values()):
        rows = (
            (name, it.count, _mean_return(it), f"{summary.agents[name].mean_ticks:.0f}")
            for name, it in mean_returns(results.played).items()
        )
        print_table(("agent", "episodes", "mean return (95%)", "mean ticks"), rows)
        output.print("No episode was won; --win says which endings count.")
    else:
        _print_play(summary)
    for name, played in results.played.items():
        print_algorithms(name, played)


def _mean_return(mean: Estimate) -> str:
    value, *bounds = (score_text(it) for it in (mean.value, mean.low, mean.high) if it is not None)
    return f"{value} ({' to '.join(bounds) or 'no interval'})"


def print_pooled(summaries: dict[str, RunSummary], pooled: PlaySummary) -> None:
    def cell(it: AgentSummary) -> str:
        return f"{it.wins} of {it.episodes}, score {score_text(it.mean_score or 0)}"

    print_table(
        ("game", *pooled.agents, "retention (95%)"),
        (
            (name, *(cell(run.agents[it]) for it in pooled.agents), run.retention)
            for name, run in summaries.items()
        ),
    )
    output.print("All games, pooled; the intervals count each game once")
    _print_play(pooled)


def _print_play(summary: PlaySummary) -> None:
    print_agents(summary.agents)
    output.print(f"Retention {summary.retention}; over random {summary.retention_over_random}")

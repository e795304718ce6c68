"""Results as tables for the terminal."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.table import Table

from fml.cli.console import output
from fml.estimates import Estimate, mean_of
from fml.evaluation.figures import (
    Calibration,
    ErrorKind,
    Evaluation,
    Figure,
    ReadingsEvaluation,
    Size,
)
from fml.experiment.results import AgentSummary, Pooled, Results, Summary
from fml.playing import Result
from fml.report.formats import budget

_TYPES_SHOWN = 5
NO_OUTCOMES = "No episode was won or lost, so go by the score. (For gym: games, see --win.)"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(*header, box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(*map(str, row))
    for column in table.columns:
        column.overflow = "fold"
    output.print(table)


def print_agents(agents: dict[str, AgentSummary]) -> None:
    print_table(
        ("agent", "wins", "win rate (95%)", "mean score", "mean ticks"),
        (
            (
                name,
                f"{it.wins} of {it.episodes}",
                it.win_rate,
                f"{it.mean_score:.1f}",
                f"{it.mean_ticks:.0f}",
            )
            for name, it in agents.items()
        ),
    )
    for name, it in agents.items():
        if it.illegal_moves is not None:
            print_illegal(name, it.illegal_moves)


def print_illegal(agent: str, count: int) -> None:
    replaced = ", each replaced by a random legal one" * bool(count)
    output.print(f"{agent} chose {counted(count, 'illegal move')}{replaced}", soft_wrap=True)


def print_choices(played: Iterable[Result], heading: str = "Level") -> None:
    """Of a hyper-agent: for each level, the first of each configuration."""
    told = {(it.level, it.choice.partition(" ")[0]): it for it in [*played][::-1] if it.choice}
    for _, it in sorted(told.items(), key=lambda item: item[0]):
        output.print(f"{heading} {it.level}: played with {it.choice}", soft_wrap=True)


def print_evaluation(evaluation: Evaluation, endings_on: str) -> None:
    output.print(
        f"Predictions of {evaluation.transitions:,} transitions "
        f"in {counted(evaluation.episodes, 'episode')} of {levels_text(evaluation.levels)}"
    )
    exact_at = evaluation.exact_at or {10: evaluation.exact_at_10}
    figures = {
        "exact": evaluation.exact,
        **{f"exact at {k}": figure for k, figure in exact_at.items() if k > 1},
        "sensor accuracy": evaluation.sensor_accuracy,
        "object accuracy": evaluation.object_accuracy,
        "change F1": evaluation.change_f1,
    }
    rows: list[Sequence[object]] = [
        (name, it.model, it.nothing_changes) for name, it in figures.items()
    ]
    if evaluation.ceiling:
        rows.append(("its ceiling", evaluation.ceiling, ""))
    print_table(("figure", "model (95%)", "nothing changes"), rows)
    print_table(
        (f"endings of {endings_on}", "precision", "recall"),
        (
            (name, _detected(it.precision), _detected(it.recall))
            for name, it in (("win", evaluation.endings.win), ("loss", evaluation.endings.loss))
        ),
    )
    counts = [(it.name, it.wrong) for it in evaluation.types[:_TYPES_SHOWN]]
    counts += [("the score", evaluation.wrong_score), ("the resources", evaluation.wrong_resources)]
    counts += [("the outcome", evaluation.wrong_outcome)]
    if wrong := [f"{name} {count:,}" for name, count in counts if count]:
        output.print(f"Transitions wrong about: {', '.join(wrong)}\n")
    if evaluation.unseen_types:
        output.print(f"Types that training never saw: {', '.join(evaluation.unseen_types)}\n")


def print_readings(evaluation: ReadingsEvaluation) -> None:
    transitions, episodes = evaluation.transitions, counted(evaluation.episodes, "episode")
    output.print(f"Predictions of {transitions:,} transitions in {episodes}")
    figures: dict[str, Figure | Size | None] = {
        "exact": evaluation.exact,
        "exact at 10": evaluation.exact_at_10,
        "cell accuracy": evaluation.cell_accuracy,
        "next fluents": evaluation.fluents,
        "legal moves": evaluation.legal_moves,
        "goals": evaluation.goals,
    }
    for it in evaluation.sensors:
        figures |= {f"{it.name}: exact": it.exact, f"{it.name}: mean error": it.error}
        figures |= {f"{it.name}: mean error at 10": it.error_at_10}
    figures["the reward's mean error"] = evaluation.reward
    rows = (
        (name, *(f"{n:.3g}" if isinstance(n, float) else n for n in (it.model, it.nothing_changes)))
        for name, it in figures.items()
        if it
    )
    print_table(("figure", "model (95%)", "nothing changes"), rows)
    found = evaluation.termination
    output.print(
        f"Endings: precision {_detected(found.precision)}, recall {_detected(found.recall)}\n"
    )


def print_diagnosis(evaluation: Evaluation) -> None:
    if evaluation.calibration and evaluation.calibration.groups:
        _print_calibration(evaluation.calibration)
    if evaluation.error_kinds:
        header = "commonest errors", "transitions", "by chance", "example"
        print_table(header, map(_error_row, evaluation.error_kinds))


def _print_calibration(calibration: Calibration) -> None:
    print_table(
        ("predicted probability", "observed frequency (95%)", "changes"),
        ((f"{it.predicted:.3f}", it.observed, it.observed.count) for it in calibration.groups),
    )


def _error_row(error: ErrorKind) -> Sequence[object]:
    example = error.example
    when = f"level {example.level}, tick {len(example.actions)}, {example.actions[-1]}"
    return (
        f"{error.type}: {error.kind}" if error.type else error.kind,
        f"{error.transitions:,}",
        f"{error.by_chance} of {error.checked}",
        f"{when}: {example.real}; predicted: {example.predicted}",
    )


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
        returns = {name: mean_of([it.score for it in own]) for name, own in results.played.items()}
        rows = (
            (name, it.count, it, f"{summary.agents[name].mean_ticks:.0f}")
            for name, it in returns.items()
        )
        print_table(("agent", "episodes", "mean return (95%)", "mean ticks"), rows)
        output.print("No episode was won; --win says which endings count.")
    else:
        _print_play(summary)


def print_pooled(summaries: dict[str, Summary], pooled: Pooled) -> None:
    def cell(it: AgentSummary) -> str:
        return f"{it.wins} of {it.episodes}, score {it.mean_score:.1f}"

    print_table(
        ("game", *pooled.agents, "retention (95%)"),
        (
            (name, *(cell(run.agents[it]) for it in pooled.agents), run.retention)
            for name, run in summaries.items()
        ),
    )
    output.print("All games, pooled")
    _print_play(pooled)


def _print_play(summary: Summary | Pooled) -> None:
    print_agents(summary.agents)
    output.print(f"Retention {summary.retention}; over random {summary.retention_over_random}")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def levels_text(levels: Sequence[int]) -> str:
    return f"level{'s' * (len(levels) > 1)} {', '.join(map(str, levels))}"


def _detected(share: Estimate) -> str:
    if share.value is None:
        return "no case"
    return f"{round(share.value * share.count)}/{share.count} ({share.low:.2f} to {share.high:.2f})"

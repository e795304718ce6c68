"""An evaluation's tables in the terminal."""

from collections.abc import Sequence
from functools import singledispatch

from fml.cli.console import levels_text, output, print_table
from fml.common.intervals import Estimate
from fml.common.labels import counted
from fml.evaluation import metrics

_TYPES_SHOWN = 5


@singledispatch
def print_evaluation(evaluation: object, endings_on: str, diagnose: bool) -> None:
    """Print the figures of any kind of evaluation, each of which registers its function below.

    `endings_on` names the episodes on which the endings were scored. `diagnose` adds details.
    """
    raise NotImplementedError(type(evaluation))


@print_evaluation.register
def _print_objects(evaluation: metrics.Evaluation, endings_on: str, diagnose: bool) -> None:
    output.print(
        f"Predictions of {evaluation.transitions:,} transitions "
        f"in {counted(evaluation.episodes, 'episode')} of {levels_text(evaluation.levels)}"
    )
    figures = {
        "exact": evaluation.exact,
        **{f"exact at {k}": figure for k, figure in evaluation.exact_at.items() if k > 1},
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
    endings = {"win": evaluation.endings.win, "loss": evaluation.endings.loss}
    rows = [(name, _detected(it.precision), _detected(it.recall)) for name, it in endings.items()]
    print_table((f"endings of {endings_on}", "precision", "recall"), rows)
    counts = [(it.name, it.wrong) for it in evaluation.types[:_TYPES_SHOWN]]
    counts += [("the score", evaluation.wrong_score), ("the resources", evaluation.wrong_resources)]
    counts += [("the outcome", evaluation.wrong_outcome)]
    if wrong := [f"{name} {count:,}" for name, count in counts if count]:
        output.print(f"Transitions wrong about: {', '.join(wrong)}\n")
    if evaluation.unseen_types:
        output.print(f"Types that training never saw: {', '.join(evaluation.unseen_types)}\n")
    if diagnose:
        _print_diagnosis(evaluation)


@print_evaluation.register
def _print_arrays(evaluation: metrics.ArrayEvaluation, endings_on: str, diagnose: bool) -> None:
    transitions, episodes = evaluation.transitions, counted(evaluation.episodes, "episode")
    output.print(f"Predictions of {transitions:,} transitions in {episodes}")
    figures: dict[str, metrics.Metric | metrics.MeanAbsoluteError | None] = {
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
    endings = evaluation.endings.any
    output.print(
        f"Endings: precision {_detected(endings.precision)}, recall {_detected(endings.recall)}\n"
    )


def _print_diagnosis(evaluation: metrics.Evaluation) -> None:
    if groups := evaluation.calibration.groups:
        rows = ((f"{it.predicted:.3f}", it.observed, it.observed.count) for it in groups)
        print_table(("predicted probability", "observed frequency (95%)", "changes"), rows)
    if evaluation.error_kinds:
        header = "commonest errors", "transitions", "by chance", "example"
        print_table(header, map(_error_row, evaluation.error_kinds))


def _error_row(error: metrics.ErrorKind) -> Sequence[object]:
    example = error.example
    when = f"level {example.level}, tick {len(example.actions)}, {example.actions[-1]}"
    return (
        f"{error.type}: {error.kind}" if error.type else error.kind,
        f"{error.transitions:,}",
        f"{error.by_chance} of {error.checked}",
        f"{when}: {example.real}; predicted: {example.predicted}",
    )


def _detected(share: Estimate) -> str:
    if share.value is None:
        return "no case"
    return f"{round(share.value * share.count)}/{share.count} ({share.low:.2f} to {share.high:.2f})"

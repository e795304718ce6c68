"""Name the cause of each lost episode."""

import functools
from collections.abc import Iterator, Sequence

from fml.agents.result import Result
from fml.diagnosis.blame import Blamed, blame
from fml.diagnosis.errors import Examiner
from fml.diagnosis.findings import Cause, Loss, Mistake
from fml.diagnosis.kinds import examiner_for
from fml.diagnosis.tracing import Trace
from fml.models.custom import AnyModel
from fml_engine.contract.state import Game

_MOST_DIFFERENCES = 5


def has_outcomes(game: Game, played: Sequence[Result]) -> bool:
    """Tell whether an episode that was not won counts as lost. Some environments know neither."""
    return not game.is_environment or any(it.outcome for it in played)


def explain_losses(
    model: AnyModel, game: Game, lost: Sequence[Result], true: Sequence[Result]
) -> Iterator[Loss]:
    """Yield the cause of each of `lost`. `true` has the true-model agent's episodes, if any."""
    examiner = examiner_for(model, game)
    trace_of_win = functools.cache(lambda index: Trace(model, game, examiner, true[index]))
    for result in lost:
        rivals = {it.seed: index for index, it in enumerate(true) if it.level == result.level}
        wins = {seed: index for seed, index in rivals.items() if true[index].won}
        win = trace_of_win(wins.get(result.seed, min(wins.values()))) if wins else None
        trace = Trace(model, game, examiner, result)
        if blamed := blame(trace, win, can_be_won=bool(wins) or not rivals):
            cause, explanation, mistake = _examined(model, examiner, blamed)
        else:
            cause, explanation, mistake = "failed search", _failed_search(trace, win), None
        yield Loss(
            level=result.level,
            seed=result.seed,
            outcome=result.outcome,
            ticks=result.ticks,
            cause=cause,
            explanation=explanation,
            wrong_predictions=len(trace.wrong),
            true_agent_won=result.seed in wins if result.seed in rivals else None,
            mistake=mistake,
        )


def _examined(model: AnyModel, examiner: Examiner, blamed: Blamed) -> tuple[Cause, str, Mistake]:
    trace, wrong, errors, why = blamed
    state, step = trace.at(wrong.tick)
    cause: Cause = "wrong rule"
    if not len(model.data_):
        explanation = "The model is wrong here, and has no training data to look for a gap in."
    elif missing := examiner.missing(step, errors):
        cause, explanation = missing[0], f"Training never saw {missing[1]}."
    else:
        explanation = (
            "The model is wrong here, though training saw such cases. "
            "Something hidden, or a new combination, may decide it."
        )
    shown = errors[:_MOST_DIFFERENCES]
    mistake = Mistake(
        agent="true" if trace.result.won else "learned",
        seed=trace.result.seed,
        tick=wrong.tick,
        action=wrong.action,
        mattered=why,
        differences=[it.words for it in shown],
        rules=examiner.rules(state, step, shown),
        board=examiner.board(step.before),
    )
    return cause, explanation, mistake


def _failed_search(lost: Trace, win: Trace | None) -> str:
    luck = " The game has chance, so luck may have a part." if lost.has_chance else ""
    if not win:
        return f"No wrong prediction was found to matter, and the search found no win.{luck}"
    words = "No wrong prediction was found to matter"
    if win.wins_in_the_model:
        seed = "" if win.result.seed == lost.result.seed else f" of seed {win.result.seed}"
        words += (
            f", and the true-model agent's {win.result.ticks:,} actions{seed} win in the model too"
        )
    return f"{words}, so the search is likely to have failed.{luck}"

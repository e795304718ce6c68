"""Choose the wrong prediction that best explains a loss."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple

from fml.diagnosis.errors import ENDING, Concern, Error
from fml.diagnosis.tracing import Trace, WrongStep

_LAST_TICKS = 3  # before a loss, in which an error may have left no way out
_FEWEST_REPEATS = 5  # of one error from one position, for the agent to count as stuck
_STUCK_SHARE = 0.05  # and the least share of the episode's ticks


class Blamed(NamedTuple):
    trace: Trace
    step: WrongStep
    errors: list[Error]  # those of the step that mattered
    why: str


def blame(lost: Trace, win: Trace | None, can_be_won: bool) -> Blamed | None:
    """Return the wrong step that mattered most, or None if none did.

    `win` is one of the true-model agent on the same level. If that agent only lost there, the
    level is not known to be one that `can_be_won`, and an error needs a visible consequence.
    """
    return next(_candidates(lost, win, can_be_won), None)


def _candidates(lost: Trace, win: Trace | None, can_be_won: bool) -> Iterator[Blamed]:
    """Yield wrong steps, those with the plainest consequences first."""
    if not lost.ran_out_of_time:
        for step in reversed(lost.wrong):
            if step.tick > lost.result.ticks - _LAST_TICKS and step.concern >= Concern.PUSH:
                when = "there" if step.tick == lost.result.ticks else "just after it"
                yield _blamed(lost, step, f"The episode ended {when}.")
    yield from _stuck(lost, near_avatar=True)
    for step in lost.wrong:
        if any(it.topic == ENDING and it.words.predicted == "win" for it in step.errors):
            yield _blamed(lost, step, "The model promised a win that did not come.")
    if win and win.breaking:
        yield _blamed(win, win.breaking, "It breaks that win in the model.")
    yield from _stuck(lost, near_avatar=False)
    if can_be_won:
        if lost.dead_end:
            yield _blamed(lost, lost.dead_end, "After it, the model holds no way to win.")
        # If the model holds a way to win, the agent failed to find it or was led off it.
        least = Concern.PUSH if win and win.wins_in_the_model else Concern.TOUCH
        traces = [lost, win] if win and not win.wins_in_the_model else [lost]
        for concern in Concern.PUSH, least:
            for trace in traces:
                for step in (it for it in trace.wrong if it.concern >= concern):
                    yield _blamed(trace, step, "It is the first that concerns the agent directly.")


def _blamed(trace: Trace, step: WrongStep, why: str) -> Blamed:
    return Blamed(trace, step, [it for it in step.errors if it.concern] or step.errors, why)


def _stuck(lost: Trace, near_avatar: bool) -> Iterator[Blamed]:
    """Yield the first step of the error that was repeated most from one position, if often.

    Away from the avatar, only a change that the agent may have waited for in vain counts.
    """
    repeats: defaultdict[tuple[Hashable, Error], list[WrongStep]] = defaultdict(list)
    for step in lost.wrong:
        for error in step.errors:
            if error.concern if near_avatar else error.is_false_change:
                repeats[step.position, error].append(step)
    if not repeats:
        return
    (_, error), steps = max(repeats.items(), key=lambda item: len(item[1]))
    if len(steps) >= max(_FEWEST_REPEATS, _STUCK_SHARE * lost.result.ticks):
        why = f"The agent was stuck: it met this error {len(steps):,} times from one position."
        blamed = _blamed(lost, steps[0], why)
        yield blamed if near_avatar else blamed._replace(errors=[error])

"""Follow a model along an episode that was played, and find its wrong predictions."""

from collections import Counter
from collections.abc import Hashable
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from fml.agents.result import Result
from fml.collecting.collect import replay
from fml.diagnosis.chance import ChanceFilter, has_chance
from fml.diagnosis.errors import ENDING, Concern, Error, Examiner, Step
from fml.models.core.state import AnyModelState
from fml.models.custom import AnyModel
from fml.models.following import following
from fml_engine.contract.state import Game
from fml_search.mcts.planner import MCTS

_TRIED_OF_A_KIND = 3  # wrong steps with the same subjects, whose consequences are played out
_MOST_SEARCHED, _SEARCHED_TICKS = 5, 200  # wrong steps after which a win is sought, and how long


class WrongStep(NamedTuple):
    tick: int  # that the action led to
    action: str
    position: Hashable  # before it
    errors: list[Error]  # those that concern the avatar most come first

    @property
    def concern(self) -> Concern:
        return self.errors[0].concern


class Trace:
    """An episode's wrong steps. Each tick is predicted from the real one before it."""

    def __init__(self, model: AnyModel, game: Game, examiner: Examiner, result: Result) -> None:
        self.result, self._model, self._examiner = result, model, examiner
        played = result.level, result.seed, result.actions
        episode: Any = replay(game, *played, "diagnose")  # of the examiner's kind
        self._episode = episode
        self.has_chance = has_chance(game, *played)
        self.ran_out_of_time = examiner.ran_out_of_time(game, self._episode)
        self.wrong: list[WrongStep] = []
        self._course: list[Hashable] = [None]  # by tick
        compare, chance = examiner.comparing(self._episode), ChanceFilter(result.seed)
        for state, before, after in following(model, self._episode):
            comparison, position = compare(before, after), examiner.position(before)
            errors = comparison.errors(state.predict(after.last_action))
            if after.done and self.ran_out_of_time:
                errors = [it for it in errors if it.topic != ENDING]
            if self.has_chance:
                errors = chance.wrong(errors, state, comparison, position, after)
            if errors:
                errors.sort(key=lambda it: -it.concern)
                self.wrong.append(WrongStep(after.tick, after.last_action, position, errors))
            self._course.append(examiner.course(after))

    def at(self, tick: int) -> tuple[AnyModelState, Step]:
        """Return the model's state before the step that led to a tick, and that step."""
        state, before, after = next(islice(following(self._model, self._episode), tick - 1, None))
        return state, Step(before, after, state.predict(after.last_action))

    @cached_property
    def wins_in_the_model(self) -> bool:
        """Whether the episode's actions win in the model too, without chance or correction."""
        return not self.has_chance and self._wins(self.at(1)[0], 0)

    @cached_property
    def breaking(self) -> WrongStep | None:
        """The first wrong step for which the actions of this win fail in the model.

        Under chance no sequence of actions is sure to win, so only the step itself is looked at.
        """
        off_course = next((it for it in self.wrong if it.concern == Concern.COURSE), None)
        if self.has_chance or not self.wrong:
            return off_course
        wrong, tried = {it.tick: it for it in self.wrong}, Counter[Hashable]()
        for state, _, after in following(self._model, self._episode):
            if not (step := wrong.get(after.tick)):
                continue
            tried[kind := frozenset(it.words.subject for it in step.errors)] += 1
            if tried[kind] > _TRIED_OF_A_KIND and step.concern < Concern.COURSE:
                continue
            if self._wins(state, step.tick - 1):
                return None
            corrected = state.copy()
            corrected.follow(step.action, after)
            if step.concern == Concern.COURSE or self._diverts(state, corrected, step.tick):
                return step
        return None

    @cached_property
    def dead_end(self) -> WrongStep | None:
        """The first wrong step with a win in the model as it was predicted, and none as it went."""
        if self.has_chance:
            return None
        wrong = {it.tick: it for it in self.wrong[:_MOST_SEARCHED]}
        steps = following(self._model, self._episode)
        for state, _, after in islice(steps, max(wrong, default=0)):
            if (step := wrong.get(after.tick)) and not after.done:
                expected, corrected = state.copy(), state.copy()
                expected.step(step.action)
                corrected.follow(step.action, after)
                if _search_wins(expected) and not _search_wins(corrected):
                    return step
        return None

    def _wins(self, state: AnyModelState, tick: int) -> bool:
        """Tell whether the remaining actions win from the model's state of a tick."""
        end = state.predict(*self.result.actions[tick:])
        return end.outcome == "win" or (self.ran_out_of_time and not end.done)

    def _diverts(self, state: AnyModelState, corrected: AnyModelState, tick: int) -> bool:
        """Tell whether the model leaves the real course later on, unless a tick is corrected."""
        actions, course = self.result.actions, self._examiner.course
        ahead = (tick + 2**power for power in range(len(actions).bit_length() + 1))
        return any(
            course(state.predict(*actions[tick - 1 : end]))
            != self._course[end]
            == course(corrected.predict(*actions[tick:end]))
            for end in sorted({min(it, len(actions)) for it in ahead} - {tick})
        )


def _search_wins(state: AnyModelState) -> bool:
    """Let the default planner play on in a model's state, and tell whether it wins there."""
    planner = MCTS()
    for _ in range(_SEARCHED_TICKS):
        if state.observe().done:
            break
        state.step(planner.act(state))
    return state.observe().outcome == "win"

"""Play an episode of a world of objects by one aim at a time, and turn to the next when it is dry.

* `WIN` plans in the model, if that knows a win.
* `TRY` plans in it with every untried thing as a win, unless the model expects it to be fatal.
* `RETRY` adds what was tried only with other things on the board, and reducing any type.
* `DARE` adds the fatal things.
* `COVER` walks to unvisited cells without planning, which finds what the model cannot expect.

An aim is dry when the search has run out of positions, or when it has gained and found nothing for
a while. A discovery starts again from the first aim. Legal actions that were never played go before
all of these.
"""

import enum
from collections.abc import Mapping

from fml.agents.learning.experience import Budget, Experience
from fml.agents.learning.following import Follower
from fml.agents.learning.strategy import restart
from fml.agents.policies import Policy, Start
from fml.models.following import samples
from fml.models.objects.compiled.codes import Seeking
from fml.models.objects.curiosity import Curiosity
from fml.models.objects.state import ObjectState
from fml.models.views import grid_state, object_view
from fml_engine.contract.observation import ACTIONS, Observation
from fml_search.base import Planner

_SAMPLES = 4  # of a step, to tell whether it is safe


class Aim(enum.Enum):
    """The value says what is sought."""

    WIN = Seeking.NOTHING
    TRY = Seeking.UNTRIED
    RETRY = Seeking.UNTRIED_HERE
    DARE = Seeking.FATAL
    COVER = None


class AimingPolicy(Policy):
    """`patience` has the aims in order, each with the ticks that it may pass without progress.

    The agent gives up a puzzle in which every aim is dry. Elsewhere it starts over with twice the
    patience, since to survive may be the way to win. In `experience.memory`, "tried" has the counts
    of `Curiosity`, and "played" the actions that have been.
    """

    thorough = False  # see `Curiosity`

    def __init__(
        self,
        start: Start,
        experience: Experience,
        planner: Planner,
        budget: Budget,
        patience: Mapping[Aim, float],
        coverage: Policy,
    ) -> None:
        super().__init__(start)
        self._experience, self._planner, self._budget = experience, planner, budget
        self._patience, self._level = dict(patience), start.level
        self._coverage, self._names = (
            coverage,
            start.first.space.actions if start.first.space else ACTIONS,
        )
        self._played = experience.memory.setdefault("played", [])
        self._follower = Follower(experience, start.first, start.rng.getrandbits(32))
        self._curiosity: Curiosity | None = None
        self._watch(experience.memory.get("tried", []))
        self.discoveries, self._has_run_out = 0, False
        self._start_over()

    def act(self) -> str:
        seen, state, self.has_planned = self._seen, self._follower.state, False
        if untried := [it for it in seen.actions if self._names.index(it) not in self._played]:
            return self._rng.choice(untried)
        if state is None or self._aim is Aim.COVER:
            return self._safely(self._coverage.act())
        action, self.has_planned = self._plan(), True
        self._has_run_out = getattr(self._planner, "exhausted", False)
        self._is_puzzle = self._has_run_out or getattr(self._planner, "waiting", False)
        if self._has_run_out and "NIL" in self._names:
            return self._safely("NIL")
        return action

    def see(self, after: Observation) -> None:
        gained, self._seen = after.score > self._seen.score, after
        if (number := self._names.index(after.last_action)) not in self._played:
            self._played.append(number)
        self._coverage.see(after)
        self._follower.follow(after)
        found, advanced = self._curiosity.news() if self._curiosity else (False, False)
        is_revised = self._follower.revise(self._budget)
        if is_revised:
            self._watch(self._curiosity.tried if self._curiosity else [])
            self._follower.finish_revision()
            found |= bool(self._curiosity and self._curiosity.news()[0])
        self.discoveries += found
        if gained or advanced:
            self._progress_at = after.tick
        if found:
            self._start_over()
        elif self._has_run_out or after.tick - self._progress_at >= self._patience[self._aim]:
            self._turn_to_next()
        elif is_revised or (advanced and self._aim in (Aim.RETRY, Aim.DARE)):
            self._take(self._aim)

    def remember(self) -> None:
        if self._curiosity:
            self._experience.memory["tried"] = self._curiosity.tried

    def _plan(self) -> str:
        assert self._follower.state
        return self._planner.act(self._follower.state)

    def _safely(self, action: str) -> str:
        """Return an action, or another if the model expects it to be fatal."""
        state, legal = self._follower.state, self._seen.actions
        if state is None:
            return action
        waiting = ["NIL"] * ("NIL" in self._names)
        for candidate in (action, *waiting, *self._rng.sample(legal, len(legal))):
            drawn = samples(grid_state(state), candidate, _SAMPLES, self._rng.getrandbits(32))
            if all(it.outcome != "loss" for it in drawn):
                return candidate
        return action

    def _watch(self, tried: list[int]) -> None:
        """Count what the follower's state tries, if it is one that can."""
        self._curiosity = None
        followed = self._follower.state
        if followed is not None and isinstance(state := grid_state(followed), ObjectState):
            salts = self._level, self._experience.steps.bit_length()
            self._curiosity = Curiosity(state, tried, self.thorough, salts)

    def _start_over(self) -> None:
        view = object_view(self._experience.model)
        model = view.model if view else self._experience.model
        knows_a_win = model is not None and getattr(model.dynamics_, "knows_a_win", True)
        self._progress_at, self._is_puzzle = self._seen.tick, False
        self._take(next(it for it in self._patience if knows_a_win or it is not Aim.WIN))

    def _turn_to_next(self) -> None:
        aims = list(self._patience)
        if self._aim is not aims[-1]:
            self._progress_at = self._seen.tick
            self._take(aims[aims.index(self._aim) + 1])
            return
        self.gives_up = self._is_puzzle or self.thorough
        self._patience = {aim: 2 * ticks for aim, ticks in self._patience.items()}
        self._start_over()

    def _take(self, aim: Aim) -> None:
        self._aim, self._has_run_out = aim, False
        if self._curiosity:
            self._curiosity.seek(aim.value or Seeking.NOTHING)
        restart(self._planner, self._rng.getrandbits(32))

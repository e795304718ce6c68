"""What an agent has seen, and the model that it keeps of that.

After a surprise the model is repaired. It is fitted anew when repairs no longer do, and whenever
the data has doubled. Both are paid from a credit that grows with each tick, so that a game which
never stops surprising is still played at a steady pace. Costs are estimates from the size of the
data, so results do not depend on the machine's speed.
"""

import copy
from typing import NamedTuple

from fml.agents.policies import Memory
from fml.models.core.protocols import Dynamics, Repairer
from fml.models.model import Model
from fml.models.objects.state import ObjectDynamics
from fml.models.views import object_view
from fml_datasets.dataset import Dataset
from fml_datasets.episode import Episode, Recorder
from fml_datasets.kinds import first_steps

_GROWTH = 2  # of the data, from one fit to the next


class Cost(NamedTuple):
    """An amount of work that grows with the steps, in about milliseconds."""

    fixed: float
    per_step: float

    def at(self, steps: int) -> int:
        return round(self.fixed + self.per_step * steps)


class Budget(NamedTuple):
    credit: Cost  # by the steps that were played
    fit: Cost  # by the steps of the data, as is a repair
    repair: Cost


class Experience:
    """The given data, the episodes that were played, and the one that is being recorded.

    `memory` has what is needed besides those to `resume`. Under "fits" are the steps of the last
    fit and of each repair since, and under "work" the credit spent and whether a surprise waits.
    """

    def __init__(self, learner: Model, given: Dataset, memory: Memory) -> None:
        self.model: Model | None = None
        self.given, self.episodes, self.memory = given, list[Episode](), memory
        self.recorder: Recorder | None = None
        self.steps = self._given_steps = len(given)
        self.refits = 0
        self._learner, self._is_repairable = learner, False
        self._repairer: Repairer | None = None
        if learner.is_fitted and learner.data_ is given:
            self._adopt(copy.copy(learner.dynamics_))
            self.refits = 0

    @property
    def data(self) -> Dataset:
        current = [self.recorder.finish()] if self.recorder else []
        return self.given + Dataset(it for it in (*self.episodes, *current) if len(it))

    @property
    def fitted_steps(self) -> int:
        """The steps of the last fit, without the repairs since."""
        return self.memory.get("fits", [self._given_steps if self.model else 0])[0]

    def note_surprise(self) -> None:
        self.memory.setdefault("work", [0, 0])[1] = 1

    def revise(self, budget: Budget) -> bool:
        """Repair the model or fit it anew, if that is due and paid for. Tell whether it was."""
        work, refits = self.memory.setdefault("work", [0, 0]), self.refits

        def pays(cost: Cost) -> bool:
            played, given = self.steps - self._given_steps, self._given_steps
            credit = budget.credit.at(played) + 2 * budget.fit.at(given)
            if is_affordable := work[0] + cost.at(self.steps) <= credit:
                work[0] += cost.at(self.steps)
            return is_affordable

        def fit_is_due() -> bool:
            is_outgrown = bool(self._repairer and self._repairer.outgrown)
            is_beyond_repair = is_outgrown or bool(work[1] and not self._is_repairable)
            return is_beyond_repair or self.steps >= max(1, _GROWTH * self.fitted_steps)

        fits_first = fit_is_due() and pays(budget.fit)
        if not fits_first and work[1] and self._is_repairable and pays(budget.repair):
            self._repair(self.data)
        if fits_first or (fit_is_due() and pays(budget.fit)):
            self.fit()
        if self.refits > refits:
            work[1] = 0
        return self.refits > refits

    def fit(self, data: Dataset | None = None) -> None:
        """Fit the model anew, whatever that costs; by default on all that was seen."""
        data = self.data if data is None else data
        self._repairer = self._repairer or self._learner.repairer(data.kind)
        self._adopt(self._repairer.fit(data))
        self.memory["fits"], self._is_repairable = [len(data)], True

    def resume(self, episodes: list[Episode]) -> None:
        """Take over the episodes that `memory` is of, and repeat the last fit and its repairs."""
        self.episodes = episodes
        self.steps += sum(map(len, episodes))
        for number, steps in enumerate(self.memory.pop("fits", [])):
            data = self.given + Dataset(first_steps(episodes, steps - self._given_steps))
            self._repair(data) if number else self.fit(data)

    def _repair(self, data: Dataset) -> None:
        assert self._repairer
        self.memory["fits"].append(len(data))
        if dynamics := self._repairer.repair(data):
            self._adopt(dynamics)
        self._is_repairable = dynamics is not None

    def _adopt(self, dynamics: Dynamics) -> None:
        self.model = copy.copy(self._learner)
        self.model.dynamics_ = dynamics
        view = object_view(self.model)
        if isinstance(objects := view.model.dynamics_ if view else dynamics, ObjectDynamics):
            objects.expects_unseen_types = True
        self.refits += 1

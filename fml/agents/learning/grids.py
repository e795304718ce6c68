"""The strategies for values, grids and screens, which pass an episode on to those of two kinds.

Those of objects seek the contacts that were never tried. They play where an avatar is tracked, and
there is an outcome to play for, nothing moves by itself, or no gain is known yet. Otherwise those
of arrays do, which play for the return.
"""

from collections.abc import Callable

from fml.agents.learning.arrays import CollectingArrays, WinningArrays
from fml.agents.learning.experience import Experience
from fml.agents.learning.objects import CollectingObjects, WinningObjects
from fml.agents.learning.strategy import Strategy
from fml.agents.policies import Policy, Start
from fml.models.views import object_view
from fml_datasets.arrays.episode import ArrayEpisode
from fml_search.base import Planner


class _Choosing(Strategy):
    of_arrays: type[CollectingArrays | WinningArrays]
    of_objects: Callable[..., Strategy]

    def __init__(self, experience: Experience, planner: Planner) -> None:
        super().__init__(experience, planner)
        self._arrays = self.of_arrays(experience, planner)
        self._objects = self.of_objects(experience, planner, self._arrays.explorer)

    def begin(self, start: Start) -> Policy:
        self._arrays.prepare(start)
        self._chosen = self._objects if self._seeks_contacts() else self._arrays
        return self._chosen.begin(start)

    def end(self, episode: ArrayEpisode) -> None:
        self._chosen.end(episode)

    def _seeks_contacts(self) -> bool:
        view, episodes = object_view(self._experience.model), self._experience.data.episodes
        if not view or all(it.category != "avatar" for it in view.tracking.types):
            return False
        has_outcomes = any(view.tracking.shown_outcomes) or view.tracking.paying_endings_win
        is_puzzle = all(it.category != "npc" for it in view.tracking.types)
        return has_outcomes or is_puzzle or all((it.rewards <= 0).all() for it in episodes)


class Winning(_Choosing):
    of_arrays, of_objects = WinningArrays, WinningObjects


class Collecting(_Choosing):
    of_arrays, of_objects = CollectingArrays, CollectingObjects

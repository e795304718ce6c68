"""Until a grid or a screen has shown any gain, let its planner seek the contacts never tried."""

from fml.agents.learning.experience import Experience
from fml.models.core.state import AnyModelState
from fml.models.objects.compiled.codes import Seeking
from fml.models.objects.curiosity import Curiosity
from fml.models.screens.state import ScreenState
from fml.models.tracked.state import TrackedState


class ContactSeeker:
    """Serves one episode. In `experience.memory`, "tried" has the counts of `Curiosity`."""

    def __init__(self, experience: Experience) -> None:
        self._experience = experience
        self._curiosity: Curiosity | None = None

    def watch(self, state: AnyModelState | None) -> None:
        """Take over a new state, if it tracks objects."""
        self.remember()
        inner = state.inner if isinstance(state, ScreenState) else state
        if not isinstance(inner, TrackedState) or not inner.header.no_known_win:
            return
        if all((it.rewards <= 0).all() for it in self._experience.data.episodes):
            tried, inner.has_outcomes = self._experience.memory.get("tried", []), True
            self._curiosity = Curiosity(inner, tried, False, (0, 0))
            self._curiosity.seek(Seeking.UNTRIED_HERE)

    def remember(self) -> None:
        if self._curiosity:
            self._experience.memory["tried"], self._curiosity = self._curiosity.tried, None

"""`fml.LearningAgent`, and the same agent as the default policy of `collect`."""

import copy
import dataclasses
import random
import zlib
from collections.abc import Sequence
from typing import Any, NamedTuple

from fml.agents.learning import grids
from fml.agents.learning.experience import Experience
from fml.agents.learning.objects import CollectingObjects, WinningObjects
from fml.agents.learning.strategy import Strategy
from fml.agents.policies import Explorer, Memory, Policy, Start
from fml.agents.registry import as_planner, make_planner
from fml.common.defaults import PLANNER
from fml.models.learners.registry import make_learner
from fml.models.model import Model
from fml_datasets.dataset import Dataset
from fml_datasets.episode import Episode, Origin
from fml_datasets.kinds import recorder_of
from fml_engine.contract.errors import InputError, require_kind
from fml_engine.contract.observation import Kind, Observation
from fml_engine.contract.seeds import derive_seed, require_seed
from fml_search.base import Planner
from fml_search.mcts.planner import MCTS

POLICY = "learning"  # of its episodes


class _Strategies(NamedTuple):
    winning: type[Strategy]
    collecting: type[Strategy]
    calls: int  # a move, when collecting


_STRATEGIES: dict[Kind, _Strategies] = {
    "objects": _Strategies(WinningObjects, CollectingObjects, 120),
    "arrays": _Strategies(grids.Winning, grids.Collecting, 300),
}


class LearningAgent:
    """Learns a game from observations while it plays, and plans in what it has learned.

    It plans towards what it has not tried, and towards a win once it knows one. It repairs its
    model after each surprise, and keeps it from level to level.

    It starts from nothing, from a fitted `model`, from `data`, or from both. The `learner` is a
    name such as "rules", or an unfitted model; by default that of `model`, or trees. The `planner`
    is a name, which gets the budget `calls` or `ms`, or a planner with its own.
    """

    def __init__(
        self,
        *,
        model: Model | None = None,
        data: Dataset | None = None,
        learner: str | Model | None = None,
        planner: Any = PLANNER,
        calls: int | None = None,
        ms: float | None = None,
        seed: int = 0,
    ) -> None:
        self.seed = require_seed(seed)
        if isinstance(planner, str):
            self.planner: Planner = make_planner(planner, calls=calls, ms=ms, seed=seed)
        elif calls is None and ms is None:
            self.planner = as_planner(planner, seed)
        else:
            raise InputError("the planner has its own budget; leave out calls and ms, or name one")
        self._learner, given = _starting_point(model, data, learner)
        self._experience = Experience(self._learner, given, {})
        self._strategy: Strategy | None = None
        self._policy: Policy | None = None
        self._seen, self._kind = Observation(), given.kind if given.episodes else None
        self._fitted = model if model and given is model.data_ and learner is None else None
        self._levels: dict[int, int] = {}  # by a hash of the first observation

    def __repr__(self) -> str:
        return f"<LearningAgent with {self._experience.steps:,} transitions>"

    @property
    def data(self) -> Dataset:
        """The given transitions and all that it has seen, the running episode included."""
        return self._experience.data

    @property
    def model(self) -> Model:
        """A fit on `data`. Reading it takes that fit's time, and changes nothing in its play."""
        if not self._experience.steps:
            raise InputError("the agent has seen no transition yet; call act and follow first")
        if not self._fitted or len(self._fitted.data_) != self._experience.steps:
            self._fitted = copy.copy(self._learner).fit(self.data)
        return self._fitted

    @property
    def planning_model(self) -> Model | None:
        """The model that it plans in, as of the last repair. None until there is one."""
        return self._experience.model

    @property
    def refits(self) -> int:
        """How often that model has been repaired or fitted anew."""
        return self._experience.refits

    @property
    def gives_up(self) -> bool:
        """It sees no way on in this episode, and would rather start the level again."""
        return bool(self._policy and self._policy.gives_up)

    @property
    def algorithm(self) -> str | None:
        """The search that chose the last action; None if none did, or the planner names none."""
        has_planned = self._policy and self._policy.has_planned
        return getattr(self.planner, "algorithm", None) if has_planned else None

    @property
    def memory(self) -> Memory:
        """Between episodes, all that `resume` needs besides them."""
        return self._experience.memory

    def act(self, seen: Observation) -> str:
        """Return the action to play. An observation that no `follow` led to begins an episode."""
        way_out = "what state.observe() returns, or let fml.learn run this agent"
        require_kind("seen", seen, Observation, way_out)
        if seen.done:
            raise InputError("the episode is over; reset the game, and pass its first observation")
        if seen.tick and self._policy and seen.tick != self._seen.tick:
            raise InputError(
                f"the agent last saw tick {self._seen.tick}, and is given tick {seen.tick}; "
                "call follow(action, seen) after each step"
            )
        if not self._policy or (not seen.tick and seen is not self._seen):
            self.begin(seen)
        assert self._policy
        return self._policy.act()

    def follow(self, action: str, seen: Observation) -> None:
        """Learn from what the game showed after `action`."""
        require_kind("seen", seen, Observation, "what state.observe() returns")
        experience = self._experience
        if not (self._policy and experience.recorder):
            raise InputError("no episode has begun; call act(seen) with its first observation")
        if seen.tick != self._seen.tick + 1:
            raise InputError(
                f"tick {seen.tick} does not follow tick {self._seen.tick}; pass each step in turn"
            )
        if action != seen.last_action and action in self._seen.actions:
            raise InputError(
                f"the observation follows {seen.last_action!r}, not {action!r}; "
                "pass the action that was played"
            )
        self._seen = seen = _as_a_player_sees(seen)
        experience.recorder.add(seen)
        experience.steps += 1
        self._policy.see(seen)
        if seen.done:
            self.end()

    def begin(self, first: Observation, origin: Origin | None = None) -> None:
        """Start an episode. Its `origin` is only stored with it."""
        if first.kind not in _STRATEGIES:
            raise InputError("a model of a GDL game does not learn in play; collect more and refit")
        if self._kind not in (None, first.kind):
            raise InputError(f"the agent has seen {self._kind}, not {first.kind}; make another")
        self.end()
        experience, first = self._experience, _as_a_player_sees(first)
        level = zlib.crc32(repr(first.objects[["type", "x", "y"]].tolist()).encode())
        number = self._levels.setdefault(level, len(self._levels))
        board = first.width, first.height, first.block_size
        recorder = recorder_of(
            origin or Origin("an unnamed game", "", number, 0, POLICY, *board), [first]
        )
        rng = random.Random(derive_seed(self.seed, "episode", experience.steps))
        make, self._kind = _STRATEGIES[first.kind].winning, first.kind
        self._strategy = self._strategy or make(experience, self.planner)
        self._policy = self._strategy.begin(Start(level, rng, first, 0, recorder))
        self._seen, experience.recorder = first, recorder

    def end(self) -> None:
        """Finish the running episode, if there is one."""
        if self._strategy and self._policy:
            _finish(self._experience, self._strategy)
        self._policy = None

    def resume(self, episodes: Sequence[Episode], memory: Memory) -> None:
        """Go on from where an agent with the same arguments was after these episodes."""
        self._experience.memory.update(copy.deepcopy(memory))
        self._experience.resume(list(episodes))


class LearningExplorer(Explorer, Policy):
    """The agent as it collects: it wants varied data more than wins, and spends less on a move."""

    def __init__(self, memory: Memory) -> None:
        self._experience = Experience(make_learner("tree"), Dataset(), memory)
        self._strategy: Strategy | None = None

    def begin(self, start: Start, earlier: Sequence[Episode]) -> Policy:
        if not self._strategy:
            self._experience.resume(list(earlier))
            _, make, calls = _STRATEGIES[start.first.kind]
            self._strategy = make(self._experience, MCTS(calls=calls))
        self._policy = self._strategy.begin(start)
        self._experience.recorder = start.recorder
        self.limit, self.gives_up = self._policy.limit, False
        return self

    def act(self) -> str:
        return self._policy.act()

    def see(self, after: Observation) -> None:
        self._experience.steps += 1
        self._policy.see(after)
        self.gives_up = self._policy.gives_up

    def end(self) -> None:
        assert self._strategy
        _finish(self._experience, self._strategy)


def _finish(experience: Experience, strategy: Strategy) -> None:
    assert experience.recorder
    episode, experience.recorder = experience.recorder.finish(), None
    if len(episode):
        experience.episodes.append(episode)
        strategy.end(episode)


def _starting_point(
    model: Model | None, data: Dataset | None, learner: str | Model | None
) -> tuple[Model, Dataset]:
    """Return what fits the agent's models, which may be fitted itself, and the given data."""
    if model is not None:
        require_kind("model", model, Model, "a fitted one, or what fml.load_model returns")
    if data is not None:
        require_kind("data", data, Dataset, "what fml.collect or fml.load_dataset returns")
    given = Dataset() if model is None else model.dynamics_.data
    given = given if data is None else given + data
    if isinstance(learner, str):
        return make_learner(learner), given
    if learner is not None:
        require_kind("learner", learner, Model, 'a name such as "rules", or fml.RuleModel()')
    return copy.copy(learner or model) or make_learner("tree"), given


def _as_a_player_sees(seen: Observation) -> Observation:
    if not seen.objects["hidden"].any():
        return seen
    return dataclasses.replace(seen, objects=seen.objects.compress(~seen.objects["hidden"]))

"""The planner that picks another before its first move."""

from typing import TYPE_CHECKING, Any

from fml.agents.hyper.features import feature_names, observation_features, probe_features
from fml_engine.contract.errors import InputError, suggest
from fml_engine.contract.files import PathLike, as_path
from fml_engine.contract.observation import Observation
from fml_engine.contract.options import parse_options
from fml_engine.contract.seeds import derive_seed, require_seed
from fml_engine.contract.state import StateLike, as_observation, require_state
from fml_search.base import ActionStatistics, Branch, require_budget
from fml_search.registry import SINGLE_PLAYER
from fml_search.searcher import Searcher
from fml_search.timer import time_had_ns

if TYPE_CHECKING:
    from fml.agents.hyper.tuned import Choice, TunedSelector

_LEAST_SHARE = 0.1  # of the first move's time, for the search


class HyperAgent:
    """Reads a level's features before the first move, and lets the planner that they suggest play.

    `tuned` is a file from `fml tune`; by default the one that comes with fml. `choice` tells what
    it chose and why. Its probe of the model is charged to the first move.
    """

    name = "hyper"

    def __init__(
        self,
        tuned: "PathLike | TunedSelector | None" = None,
        *,
        calls: int | None = None,
        ms: float | None = None,
        seed: int = 0,
        **options: Any,
    ) -> None:
        from fml.agents.hyper.tuned import TunedSelector, read_tuned, shipped  # loads scikit-learn

        digest = options.pop("digest", None)  # `settings` has it, so that a changed file is noticed
        if options:
            option = next(iter(options))
            raise InputError(f"unknown option {option!r}; hyper takes only calls, ms or tuned")
        (self.calls, self.ms), self.seed = require_budget(calls, ms), require_seed(seed)
        self._file: dict[str, str] = {}  # for `settings`
        if tuned is None or isinstance(tuned, TunedSelector):
            self.tuned = tuned or shipped()
        else:
            self.tuned, self._file["tuned"] = read_tuned(as_path(str(tuned))), str(tuned)
            require_playable(self.tuned, tuned)
        if digest not in (None, self.tuned.digest):
            raise InputError(f"{tuned or 'the shipped hyper-agent'} has changed since; start anew")
        self.tuned.choose({})  # fits the selector now, and not in the first move
        self.reset()

    def __repr__(self) -> str:
        budget = f"calls={self.calls}" if self.ms is None else f"ms={self.ms}"
        return f"HyperAgent({budget}, seed={self.seed})"

    @property
    def settings(self) -> dict[str, Any]:
        return {"calls": self.calls, "ms": self.ms, "digest": self.tuned.digest, **self._file}

    @property
    def root_statistics(self) -> dict[str, ActionStatistics]:
        return self._planner.root_statistics if self._planner else {}

    def last_search(self, depth: int) -> list[Branch]:
        return self._planner.last_search(depth) if self._planner else []

    def reset(self) -> None:
        self.choice: Choice | None = None
        self.calls_used = self._tick = 0
        self._planner: Searcher[Any] | None = None

    def act(self, state: StateLike) -> str:
        seen = as_observation(require_state(state).observe())
        if self._planner is None or seen.tick < self._tick:
            return self._first_move(state, seen)
        action, self._tick = self._planner.act(state), seen.tick
        self.calls_used = self._planner.calls_used
        return action

    def _first_move(self, state: StateLike, seen: Observation) -> str:
        """Choose the planner, and let it move with the budget that the probe has left."""
        start, probed, self.choice = time_had_ns(), 0, self.tuned.fallback()
        if len(seen.objects):
            features, probed = probe_features(state, self.calls, derive_seed(self.seed, "probe"))
            self.choice = self.tuned.choose(observation_features(seen) | features)
        planner = self._planner = _searcher(self.choice.planner, self.calls, self.ms, self.seed)
        if self.calls is not None:
            planner.calls = self.calls - probed
        if self.ms is not None:
            planner.ms = max(self.ms - (time_had_ns() - start) / 1e6, _LEAST_SHARE * self.ms)
        try:
            action = planner.act(state)
        finally:
            planner.calls, planner.ms = self.calls, self.ms
        self.calls_used, self._tick = probed + planner.calls_used, seen.tick
        return action


def _searcher(
    text: str, calls: int | None = None, ms: float | None = None, seed: int = 0
) -> Searcher[Any]:
    """Make a planner that a file names: only fml's searches, so that no file imports any code."""
    name, options = parse_options(text, "planner")
    if name.lower() not in SINGLE_PLAYER or options.keys() & {"calls", "ms", "heuristic"}:
        raise InputError(f"{text!r} is not one of fml's searches without a budget or a heuristic")
    planner = SINGLE_PLAYER.make(text, calls=calls, ms=ms, seed=seed)
    assert isinstance(planner, Searcher)
    return planner


def require_playable(tuned: "TunedSelector", place: object) -> None:
    """Refuse a selector whose configurations are no planners, or whose features need the rules."""
    try:
        for text in tuned.configs.values():
            _searcher(text)
    except InputError as error:
        raise InputError(f"{place}: {error}; tune it on configs that are planners") from None
    for name in tuned.feature_names:
        if name not in (known := feature_names()):
            way_out = f"tune it on those of `fml features`; {suggest(name, known)}"
            raise InputError(f"{place}: the feature {name!r} cannot be had in play; {way_out}")

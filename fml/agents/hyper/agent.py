"""The planner that picks another before its first move."""

from typing import TYPE_CHECKING, Any

from fml.agents.hyper.choice import Choice
from fml.agents.hyper.features import (
    Features,
    budget_in_calls,
    feature_names,
    kind_of,
    observation_features,
)
from fml.agents.hyper.model_features import model_features
from fml.agents.hyper.portfolios import searcher
from fml.agents.hyper.probe import PROBE_FEATURES, probe_features
from fml.agents.hyper.trials import MAX_TRIALS, run_trials
from fml.common.defaults import PLANNER
from fml_engine.contract.errors import InputError, require_count, suggest
from fml_engine.contract.files import PathLike, as_path
from fml_engine.contract.multiplayer.seat import Seat
from fml_engine.contract.observation import Observation
from fml_engine.contract.seeds import derive_seed, require_seed
from fml_engine.contract.state import StateLike, as_observation, require_state
from fml_search.base import ActionStatistics, Branch, require_budget
from fml_search.searcher import Searcher
from fml_search.timer import time_had_ns

if TYPE_CHECKING:
    from fml.agents.hyper.tuned import TunedSelector

_LEAST_SHARE = 0.1  # of the first move's time, for the search


class HyperAgent:
    """Reads a level's features before the first move, and lets the planner that they suggest play.

    `tuned` is a file from `fml tune`; by default the one that comes with fml. `choice` tells what
    it chose and why. Its probe of the model comes out of the first move's budget.

    With `trials`, up to so many episodes inside the model decide among the three most promising
    planners. They come on top of the first move's budget, and are counted in its `calls_used`.
    """

    name = "hyper"

    def __init__(
        self,
        tuned: "PathLike | TunedSelector | None" = None,
        *,
        calls: int | None = None,
        ms: float | None = None,
        seed: int = 0,
        trials: int = 0,
        **options: Any,
    ) -> None:
        from fml.agents.hyper.tuned import TunedSelector, read_tuned, shipped  # loads scikit-learn

        digest = options.pop("digest", None)  # `settings` has it, so that a changed file is noticed
        if options:
            way_out = "hyper takes only calls, ms, tuned or trials"
            raise InputError(f"unknown option {next(iter(options))!r}; {way_out}")
        self.trials = require_count("trials", trials, 0, MAX_TRIALS)
        (self.calls, self.ms), self.seed = require_budget(calls, ms), require_seed(seed)
        self._file: dict[str, str] = {}  # for `settings`
        if tuned is None or isinstance(tuned, TunedSelector):
            self.tuned = tuned or shipped()
        else:
            self.tuned, self._file["tuned"] = read_tuned(as_path(str(tuned))), str(tuned)
            require_playable(self.tuned, tuned)
        if digest not in (None, self.tuned.digest):
            raise InputError(f"{tuned or 'the shipped hyper-agent'} has changed since; start anew")
        for predictor in self.tuned.predictors.values():
            predictor.choose({})  # fits it now, and not in the first move
        self.reset()

    def __repr__(self) -> str:
        budget = f"calls={self.calls}" if self.ms is None else f"ms={self.ms}"
        return f"HyperAgent({budget}, seed={self.seed})"

    @property
    def settings(self) -> dict[str, Any]:
        budget = {"calls": self.calls, "ms": self.ms, "trials": self.trials}
        return {**budget, "digest": self.tuned.digest, **self._file}

    @property
    def root_statistics(self) -> dict[str, ActionStatistics]:
        return self.planner.root_statistics if self.planner else {}

    @property
    def algorithm(self) -> str | None:
        return getattr(self.planner, "algorithm", None)

    @property
    def waiting(self) -> bool:
        return bool(self.planner and self.planner.waiting)

    @property
    def exhausted(self) -> bool:
        return bool(self.planner and self.planner.exhausted)

    def last_search(self, depth: int) -> list[Branch]:
        return self.planner.last_search(depth) if self.planner else []

    def reset(self) -> None:
        self.choice: Choice | None = None
        self.calls_used = self._tick = 0
        self.planner: Searcher[Any] | None = None  # the one that was chosen

    def act(self, state: StateLike) -> str:
        seen = as_observation(require_state(state).observe())
        if self.planner is None or seen.tick < self._tick:
            return self._first_move(state, seen)
        action, self._tick = self.planner.act(state), seen.tick
        self.calls_used = self.planner.calls_used
        return action

    def _first_move(self, state: StateLike, seen: Observation) -> str:
        """Choose the planner, and let it move with the budget that the probe has left."""
        if isinstance(state, Seat):
            self.choice, probed, probe_ms = Choice(PLANNER, PLANNER, 0.0, {}), 0, 0.0
        else:
            self.choice, probed, probe_ms = self._choose(state, seen)
        planner = self.planner = searcher(self.choice.planner, self.calls, self.ms, self.seed)
        if self.calls is not None:
            planner.calls = self.calls - probed
        if self.ms is not None:
            planner.ms = max(self.ms - probe_ms, _LEAST_SHARE * self.ms)
        try:
            action = planner.act(state)
        finally:
            planner.calls, planner.ms = self.calls, self.ms
        tried = sum(it.calls for it in self.choice.trials)
        self.calls_used, self._tick = probed + tried + planner.calls_used, seen.tick
        return action

    def _choose(self, state: StateLike, seen: Observation) -> tuple[Choice, int, float]:
        """Return the choice, and the calls and milliseconds that the level's features took."""
        predictors, kind, probed = self.tuned.predictors, kind_of(seen), 0
        features: Features = {"budget": budget_in_calls(self.calls, self.ms)}
        if kind not in predictors:
            return next(iter(predictors.values())).fallback(features)._replace(untrained=kind), 0, 0
        if (predictor := predictors[kind]).reads_features:
            features |= model_features(state)
        start, places = time_had_ns(), len(predictor.configs) if self.trials else 1
        features |= observation_features(seen)
        if predictor.may_change(features, PROBE_FEATURES, places):
            found, probed = probe_features(state, self.calls, derive_seed(self.seed, "probe"))
            features |= found
        choice, probe_ms = predictor.choose(features), (time_had_ns() - start) / 1e6
        if self.trials:
            shortlist = {it: predictor.configs[it] for it in predictor.shortlist(features)}
            best, trials = run_trials(state, shortlist, self.trials, self.calls, self.ms, self.seed)
            if best != choice.config:
                choice = Choice(best, shortlist[best], 0.0, {}, overruled=choice.config)
            choice = choice._replace(trials=tuple(trials))
        return choice, probed, probe_ms


def require_playable(tuned: "TunedSelector", place: object) -> None:
    """Refuse a selector whose configurations are no planners, or whose features need the rules."""
    known = feature_names()
    for predictor in tuned.predictors.values():
        try:
            for text in predictor.configs.values():
                searcher(text)
        except InputError as error:
            raise InputError(f"{place}: {error}; tune it on configs that are planners") from None
        for name in predictor.feature_names:
            if name not in known:
                way_out = f"tune it on those of `fml features`; {suggest(name, known)}"
                raise InputError(f"{place}: the feature {name!r} cannot be had in play; {way_out}")

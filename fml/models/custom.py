"""Adapters that give a user's model and its states the interface of a learned one."""

import inspect
from dataclasses import replace
from typing import Any, Self

from fml.models.core.failed_steps import FailedSteps, Step, digest_of
from fml.models.model import Model
from fml_datasets.dataset import Dataset
from fml_engine.contract.custom import import_name, takes
from fml_engine.contract.errors import InputError, require_kind
from fml_engine.contract.observation import Observation
from fml_engine.contract.seeds import derive_seed
from fml_engine.contract.state import StateLike, action_names_of, as_observation, copy_of


class CustomModel:
    """`source` has `start(seen)`, or is a class or function that makes a state of `seen`."""

    def __init__(self, source: Any) -> None:
        self.name, self.data_ = import_name(source), Dataset()
        if isinstance(source, type) and hasattr(source, "start"):
            source = source()
        self.train_levels = tuple(getattr(source, "train_levels", ()))
        self._start = getattr(source, "start", source)
        try:
            inspect.signature(self._start).bind(None)
        except (TypeError, ValueError):
            raise InputError(
                f"model {self.name} takes no observation; give it a method start(seen)"
            ) from None
        self._seeded = takes(self._start, "seed")

    def start(self, seen: Observation, *, seed: int = 0) -> "CustomState":
        return CustomState(self, seen, seed)

    def make(self, seen: Observation, seed: int) -> Any:
        """Return the user's state for an observation."""
        seed = derive_seed(seed, "own model", seen.tick)  # the real game uses the plain seed
        state = self._start(seen, seed=seed) if self._seeded else self._start(seen)
        way_out = "an object with step(action), copy() and observe()"
        require_kind(f"the state of {self.name}", state, StateLike, way_out)
        return state


class CustomState:
    """Without `predict`, a sampled step stands in for it; without `follow`, it starts anew."""

    corrections = 0  # as in a `State`
    _failed = FailedSteps()
    _withheld: frozenset[Step] = frozenset()  # only in a state for planning

    def __init__(self, model: CustomModel, seen: Observation, seed: int) -> None:
        self._model, self._seed, self._state = model, seed, model.make(seen, seed)
        self.action_names = action_names_of(self._state, seen)
        self._seen_digest = digest_of(as_observation(seen))

    @property
    def __wrapped__(self) -> object:
        """The user's state."""
        return self._state

    def step(self, action: str) -> None:
        if self._withheld:
            seen = as_observation(self._state.observe())
            if action in seen.actions and action not in (offered := self._offered(seen)):
                action = "NIL" if "NIL" in self.action_names else offered[0]
        self._state.step(action)

    def copy(self, seed: int | None = None) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__.update(self.__dict__, _state=copy_of(self._state, seed))
        return twin

    def observe(self, hidden: bool = False) -> Observation:
        seen = as_observation(self._state.observe())
        return replace(seen, actions=self._offered(seen)) if self._withheld else seen

    def for_planning(self) -> Self:
        """Return a twin that, at any depth, does not offer the steps that keep failing."""
        if not self._failed.withheld:
            return self
        twin = self.copy()
        twin.__dict__.update(_withheld=frozenset(self._failed.withheld))
        return twin

    def _offered(self, seen: Observation) -> tuple[str, ...]:
        """Return the legal actions that are not withheld, or all if none is left."""
        digest, legal = digest_of(seen), tuple(seen.actions)
        return tuple(it for it in legal if (digest, it) not in self._withheld) or legal

    def predict(self, action: str, *later: str) -> Observation:
        if hasattr(self._state, "predict") and not later:
            return as_observation(self._state.predict(action))
        twin = self.copy()
        for each in (action, *later):
            if not twin.observe().done:
                twin.step(each)
        return twin.observe()

    def follow(self, action: str, seen: Observation) -> None:
        self._record(action, as_observation(seen))
        if hasattr(self._state, "follow"):
            self._state.follow(action, seen)
        else:
            self._state = self._model.make(seen, self._seed)

    def _record(self, action: str, seen: Observation) -> None:
        source, self._seen_digest = self._seen_digest, digest_of(seen)
        if digest_of(self.observe()) == source:  # else it was stepped, or shows other things
            last, self._failed = self._failed, self._failed.after((source, action), self, seen)
            self.corrections += self._failed.withheld != last.withheld


AnyModel = Model | CustomModel


def is_custom_model(model: object) -> bool:
    """Tell whether something is a user's model: not ours, but callable or with a `start`."""
    is_ours = isinstance(model, AnyModel) or (isinstance(model, type) and issubclass(model, Model))
    return not is_ours and callable(getattr(model, "start", model))


def as_model(model: object) -> AnyModel:
    """Return a model as it is, and a user's in its adapter."""
    if is_custom_model(model):
        return CustomModel(model)
    if isinstance(model, type):
        raise InputError(f"model is {model!r}; pass a fitted one")
    require_kind("model", model, AnyModel, "a fitted model, or an object with start(seen)")
    assert isinstance(model, AnyModel)
    return model

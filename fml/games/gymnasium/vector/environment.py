"""The `VectorEnv` of a batch. It gives what a `SyncVectorEnv` of single environments would."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import error, spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from fml.games.gymnasium.actions import checked_actions
from fml.games.gymnasium.environment import Environment
from fml.games.gymnasium.starts import Starts
from fml.games.gymnasium.vector.batch import Batch
from fml.games.gymnasium.vector.compiled.layout import RESTART, STAY
from fml.games.gymnasium.vector.draws import Draws
from fml.games.gymnasium.views import View
from fml_engine.contract.errors import InputError, require_count


class CompiledVectorEnv(VectorEnv):  # type: ignore[misc]
    """An environment whose episode has ended starts another at the next step."""

    def __init__(
        self,
        starts: Starts,
        action_names: tuple[str, ...],
        view: View,
        render_mode: str | None,
        batch: Batch,
    ) -> None:
        self._starts, self._view, self._batch = starts, view, batch
        self.levels, self.action_names, self.channels = starts.levels, action_names, view.channels
        self.num_envs, self.render_mode = len(batch.slots), render_mode
        self.metadata = Environment.metadata | {"autoreset_mode": AutoresetMode.NEXT_STEP}
        self.single_action_space = spaces.Discrete(len(action_names))
        self.single_observation_space = view.space
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self.observation_space = batch_space(view.space, self.num_envs)
        self._outcomes = np.array([None, *batch.readout.outcomes], object)  # by the header's code
        self._draws: dict[int, Draws] = {}
        self._ended: np.ndarray | None = None  # by environment; None until a reset succeeds

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Any, dict[str, Any]]:
        """Environment `i` gets `seed + i`. The options are `level` and `reset_mask`."""
        options, seeds = options or {}, self._seeds(seed)
        chosen = np.asarray(options.get("reset_mask", np.ones(self.num_envs, bool)))
        if chosen.shape != (self.num_envs,) or chosen.dtype != bool or not chosen.any():
            raise InputError(f"reset_mask must be {self.num_envs} booleans, not all of them false")
        given = self._starts.place_of(options["level"]) if "level" in options else None
        ended = np.zeros(self.num_envs, bool) if chosen.all() else self._require_reset("a mask")
        self._ended = None
        for slot in np.flatnonzero(chosen).tolist():
            if seeds[slot] is not None or slot not in self._draws:
                self._draws[slot] = Draws(len(self.levels), seeds[slot])
            place, drawn = self._draws[slot].take()
            self._batch.begin(slot, self.levels[place if given is None else given], drawn)
        shown, info = self._advance(np.where(chosen, RESTART, STAY))
        self._ended = ended & ~chosen
        return shown, _only(info, chosen)

    def _seeds(self, seed: Any) -> list[int | None]:
        if seed is None:
            return [None] * self.num_envs
        if np.ndim(seed) == 0:
            return [require_count("seed", seed, 0, 2**128) + it for it in range(self.num_envs)]
        if len(seed) != self.num_envs:
            raise InputError(f"there are {len(seed)} seeds; give one, or {self.num_envs}")
        return [None if it is None else require_count("seed", it, 0, 2**128) for it in seed]

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        ended = self._require_reset("step")
        played = checked_actions(actions, (self.num_envs,), len(self.action_names))
        batch, draws, levels = self._batch, self._draws, self.levels
        self._ended, played[ended] = None, RESTART
        for slot in ended.nonzero()[0].tolist():
            place, seed = draws[slot].take()
            batch.begin(slot, levels[place], seed)
        shown, info = self._advance(played)
        slots = batch.slots
        terminated, truncated = slots["terminated"].copy(), slots["truncated"].copy()
        ended = terminated | truncated
        if self._starts.model is None:  # rules that break down end the game without an outcome
            for slot in (ended & (slots["outcome"] == 0)).nonzero()[0].tolist():
                batch.state(slot).step("NIL")  # which then raises the error
        self._ended = ended
        return shown, slots["reward"].copy(), terminated, truncated, info

    def _require_reset(self, what: str) -> np.ndarray:
        """An error or an interrupt in mid-step leaves some environments behind, so it counts."""
        if self._ended is None:
            raise error.ResetNeeded(f"call reset before {what}")
        return self._ended

    def _advance(self, actions: np.ndarray) -> tuple[Any, dict[str, Any]]:
        batch = self._batch
        boards, masks, amounts = batch.advance(actions)
        resources, held = self._resources(amounts), {}
        for name, values in resources.items():
            held[name], held[f"_{name}"] = values, values != 0
        info = {
            "level": batch.levels.copy(),
            "action_mask": masks,
            "outcome": self._outcomes[batch.slots["outcome"]],
            "health": batch.slots["health"].copy(),
            "resources": held,
        }
        present = np.ones((len(info), self.num_envs), bool)
        info |= {f"_{key}": it for key, it in zip(info, present, strict=True)}
        return self._view.show_batch(boards, resources), info

    def _resources(self, amounts: np.ndarray) -> dict[str, np.ndarray]:
        """Return those that some environment has."""
        batch = self._batch
        resources = {name: it.copy() for name, it in batch.constants.items() if it.any()}
        if scales := batch.readout.scales:
            columns = np.array(amounts.T, np.int64, order="C")
            own = zip(scales.items(), np.ravel(columns.any(axis=1)).tolist(), strict=True)
            for at, ((name, (zero, unit)), is_held) in enumerate(own):
                if (is_held or zero) and (values := (columns[at] - zero) * unit).any():
                    resources[name] = values
        return resources

    def render(self) -> tuple[Any, ...]:
        self._require_reset("render")
        states = map(self._batch.state, range(self.num_envs))
        return tuple(self._view.render(it.observe(), self.render_mode) for it in states)

    def close_extras(self, **_: Any) -> None:
        self._batch.close()


def _only(info: dict[str, Any], chosen: np.ndarray) -> dict[str, Any]:
    """Blank what some environments have in an `info`, and drop the keys that no other has."""
    kept = {}
    for key in (it for it in info if f"_{it}" in info):
        value, present = info[key], info[f"_{key}"] & chosen
        if isinstance(value, dict):
            value = _only(value, chosen)
        else:
            value[~chosen] = None if value.dtype == object else 0
        if present.any():
            kept[key], kept[f"_{key}"] = value, present
    return kept

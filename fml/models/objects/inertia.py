"""Find the changes of velocity that explain how an inertial type moves.

An observation shows the direction of a velocity, and the next move bounds its length. An effect is
`v' = K v + a`, where the diagonal matrix K holds the friction and may halt or reverse a component.
So one form covers gravity, thrust and jumps. It explains a step if some speed within the old bounds
gives the new direction, and a speed within the new bounds.

For each action, effects are fitted one after another by a pattern search that prefers round
numbers, each on the steps that the earlier ones left.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np

from fml.models.objects.compiled.codes import Change
from fml.models.objects.schema import Effect, Schema
from fml.models.objects.transitions import Replayable, Transitions

_FRICTIONS = 1.0, 0.99, 0.98, 0.97, 0.96, 0.95, 0.93, 0.9, 0.85, 0.8, 0.7, 0.5  # the share kept
_IMPULSES = (1, 1), (1, 0), (0, 0)  # what an action may keep of x and y
_STRIDES = 0.5, 0.5, 0.5, 0.1, 0.1, 0.1, 0.05, 0.01, 0.01  # of the search, in pixels a tick
_PATTERN = np.array([0, 1, -1, 1j, -1j, 1 + 1j, 1 - 1j, -1 + 1j, -1 - 1j])
_MOST_STEPS, _MOST_EFFECTS = 300, 4  # of one action
_MOST_STARTS = 40  # changes, of which the search begins at the one with the most like it
_LEAST_ERROR = 0.02  # pixels a tick
_LONGEST_RUN = 20  # steps
_LEAST_STEPS = 4  # that an effect explains
_FASTEST = 128  # pixels a tick


class _Steps(NamedTuple):
    """Changes of velocity. A heading is a complex number, and bounds are [steps, 2] speeds."""

    old_heading: np.ndarray
    old_bounds: np.ndarray
    heading: np.ndarray
    bounds: np.ndarray
    action: np.ndarray
    continues: np.ndarray  # the next step is of the same object, in the next tick

    def where(self, chosen: np.ndarray) -> "_Steps":
        return _Steps(*(column[chosen] for column in self))

    def sample(self) -> "_Steps":
        return self.where(np.arange(0, len(self.action), 1 + len(self.action) // _MOST_STEPS))

    def kept(self, kx: float, ky: float) -> np.ndarray:
        """Return K times the old heading."""
        return np.asarray(kx * self.old_heading.real + 1j * ky * self.old_heading.imag)

    @property
    def speeds(self) -> np.ndarray:
        """A guess at the new ones."""
        return np.asarray(np.minimum(self.bounds.mean(axis=1), self.bounds[:, 0] + 1))


def measure_velocities(transitions: Transitions, schema: Schema) -> dict[int, list[Effect]]:
    """Give each episode its `speeds` and each inertial type its own. Return effects by type."""
    inertial = [index for index, info in enumerate(schema.types) if info.inertial]
    if not inertial:
        return {}
    parts = [_measure(each, inertial) for each in transitions.episodes]
    types, first_speeds, *columns = map(np.concatenate, zip(*parts, strict=True))
    effects = {}
    for index in inertial:
        info, steps = schema.types[index], _Steps(*columns).where(types == index)
        firsts = first_speeds[(types == index) & (first_speeds >= 0)]
        info.speed = float(np.median(firsts)) if len(firsts) else 0.0
        known = np.isfinite(steps.old_bounds[:, 1] + steps.bounds[:, 1])
        steps = steps._replace(continues=steps.continues & np.roll(known, -1)).where(known)
        if len(speeds := steps.bounds[:, 0]):
            usual, top = np.quantile(speeds, [0.97, 0.999], method="lower")
            at_top = steps.bounds[(speeds == top) & (steps.old_bounds[:, 0] == top), 1]
            info.top_speed = (
                float(at_top.min()) - 1e-3 if usual == top > 0 and len(at_top) else info.top_speed
            )
        actions = steps.action if info.role == "avatar" else np.zeros_like(steps.action)
        effects[index] = _effects(steps._replace(action=actions), info.top_speed)
    return effects


def measure_speeds(transitions: Transitions, schema: Schema) -> None:
    """Give each episode its `speeds`, and leave the schema as it is."""
    if inertial := [index for index, info in enumerate(schema.types) if info.inertial]:
        for each in transitions.episodes:
            _measure(each, inertial)


def _measure(each: Replayable, inertial: list[int]) -> tuple[np.ndarray, ...]:
    """Return, for each pose but an object's last: its type, its speed if new, and its `_Steps`."""
    changed = each.episode.changed
    rows = np.flatnonzero(np.isin(each.numbers[changed["type"]], inertial) & ~changed["hidden"])
    rows = rows[np.argsort(changed["id"][rows], kind="stable")]
    poses, ticks = changed[rows], np.searchsorted(each.episode.changed_starts, rows, "right") - 1
    headings, same = poses["ox"] + 1j * poses["oy"], np.diff(poses["id"], append=-1) == 0
    dx, dy = (np.diff(poses[axis], append=0) for axis in "xy")
    nearest = np.ceil(np.hypot(dx, dy) / np.maximum(abs(headings), 1e-9) - 1e-6).clip(0, _FASTEST)
    low, high = np.full(len(rows), np.inf), np.zeros(len(rows))
    for length in (nearest, nearest + 1, nearest + 2):
        fits = (np.trunc(poses["ox"] * length) == dx) & (np.trunc(poses["oy"] * length) == dy)
        low, high = np.where(fits, np.minimum(low, length), low), np.where(fits, length + 1, high)
    moved = same & ((dx != 0) | (dy != 0)) & (high > 0)
    first_speeds = np.where(moved & ~np.roll(same, 1), low, -1)
    known = moved & (np.diff(ticks, append=0) == 1)
    each.speeds = np.full(len(changed), -1, np.float32)
    each.speeds[rows[known]] = low[known]
    bounds = np.where(known[:, None], np.column_stack((low, high)), [0, np.inf])
    bounds[headings == 0] = 0
    after = (np.roll(it, -1, axis=0) for it in (headings, bounds, each.ticks["action"][ticks]))
    continues = known & np.roll(known, -1)
    columns = each.numbers[poses["type"]], first_speeds, headings, bounds, *after, continues
    return tuple(column[same] for column in columns)


def _effects(steps: _Steps, top_speed: float) -> list[Effect]:
    uncapped = np.where(steps.bounds[:, 1] > top_speed, _FASTEST, steps.bounds[:, 1])
    steps = steps._replace(bounds=np.column_stack((steps.bounds[:, 0], uncapped)))
    groups = [steps.where(steps.action == action) for action in np.unique(steps.action)]
    by_action = [group.sample() for group in groups]
    fits = {it: sum(_fit(group, it, it)[1].sum() for group in by_action) for it in _FRICTIONS}
    plausible = [it for it in _FRICTIONS if fits[it] >= 0.95 * max(fits.values())]
    friction = max(plausible, key=lambda it: _runs_explained(steps, by_action, it))
    found = Counter({Effect(Change.ACCELERATE, kx=friction, ky=friction): 0})
    for left in groups:
        for _ in range(_MOST_EFFECTS):
            forms = [(kx * friction, ky * friction) for kx, ky in _IMPULSES]
            results = [(*_fit(left.sample(), *form), form) for form in forms]
            most = max(result[1].sum() for result in results)
            if most < _LEAST_STEPS:
                break
            change, weights, form = next(it for it in results if it[1].sum() >= 0.9 * most)
            effect = Effect(Change.ACCELERATE, 0, change.real + 0.0, change.imag + 0.0, *form)
            found[effect] += round(weights.sum())
            left = left.where(_weights(left, *form, np.array([change]), _LEAST_ERROR)[0] < 0.2)
    return [effect for effect, _ in found.most_common()]


def _runs_explained(steps: _Steps, by_action: list[_Steps], friction: float) -> float:
    """Score a friction by how long each action's best effect keeps to the observed velocities.

    One step cannot tell 4% from 5%, as the speed is known only to a pixel.
    """
    changes = np.zeros(steps.action.max(initial=0) + 1, complex)
    for group in by_action:
        changes[group.action[0]] = _fit(group, friction, friction)[0]
    rows = np.arange(len(steps.action))[:: 1 + len(steps.action) // (4 * _MOST_STEPS)]
    velocities, total = steps.old_heading[rows] * steps.old_bounds[rows].mean(axis=1), 0.0
    for _ in range(_LONGEST_RUN):
        velocities = friction * velocities + changes[steps.action[rows]]
        misses = velocities - steps.heading[rows] * abs(velocities).clip(*steps.bounds[rows].T)
        total += np.exp(-((abs(misses) / 0.1) ** 2)).sum()
        velocities, rows = velocities[steps.continues[rows]], rows[steps.continues[rows]] + 1
    return float(total)


def _fit(steps: _Steps, kx: float, ky: float) -> tuple[complex, np.ndarray]:
    """Return the acceleration that best explains some steps given K, and how well it fits each."""
    if not len(steps.action):
        return 0j, np.zeros(0)
    changes = steps.heading * steps.speeds - steps.kept(kx, ky) * steps.old_bounds.mean(axis=1)
    near = abs(changes - changes[:: 1 + len(changes) // _MOST_STARTS, None]) < 1
    densest = changes[near[near.sum(axis=1).argmax()]]
    change = complex(*np.round(2 * np.median([densest.real, densest.imag], axis=1)) / 2)
    for stride in _STRIDES:
        trials = np.round(change + stride * _PATTERN, 2)
        weights = _weights(steps, kx, ky, trials, max(stride / 2, _LEAST_ERROR))
        totals = weights.sum(axis=1)
        best = int(totals.argmax()) if totals.max() > 1.005 * totals[0] else 0
        change = complex(trials[best])
    return change, weights[best]


def _weights(steps: _Steps, kx: float, ky: float, changes: np.ndarray, error: float) -> np.ndarray:
    """Return [changes, steps]: how well each acceleration fits, with the best old speed."""
    axes = np.where(steps.heading == 0, 1, steps.heading).conj()  # turns a new heading to the right
    kept, added = steps.kept(kx, ky) * axes, changes[:, None] * axes
    is_turning = abs(kept.imag) > 1e-6
    divisors = np.where(is_turning, kept.imag, np.where(kept.real == 0, 1, kept.real))
    old_speeds = np.where(is_turning, -added.imag, steps.speeds - added.real) / divisors
    velocities = kept * old_speeds.clip(*steps.old_bounds.T) + added
    misses = velocities - velocities.real.clip(*steps.bounds.T)
    return np.asarray(np.exp(-((abs(misses) / error) ** 2)))

"""A dataset's transitions as arrays, and the features of any of them."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import msgspec
import numpy as np
import pandas as pd

from fml.models.arrays.cells import as_grids
from fml.models.arrays.compiled import layout
from fml.models.arrays.compiled.features import read_cases, slot_of
from fml.models.arrays.compiled.layout import ENDS, IS_LOST, IS_WON, MAX_WIDTH, Array
from fml.models.arrays.schema import Earlier, Schema
from fml.models.core.custom_sensors import CustomSensors
from fml.models.factored.schema import RawFeature
from fml_datasets.arrays.episode import ArrayEpisode, joint_space
from fml_datasets.dataset import Dataset
from fml_datasets.objects.episode import visible_types
from fml_engine.contract.errors import InputError

_ENDINGS = {None: ENDS, "win": IS_WON, "loss": IS_LOST}
_NUMBERS_AT_ONCE = 2**21


class Batch(NamedTuple):
    """The transitions of boards of one shape. Cells hold places in the schema's symbols."""

    first: int  # the number of its first transition
    states: Array  # [states, sensors] or [states, rows, columns]
    starts: Array  # [transitions]: each one's place in `states`; its result is in the next


def _legal_bits(episode: ArrayEpisode, numbers: Array) -> Array:
    """Return the legal actions before each transition, as bits at the actions' joint `numbers`.

    All are set where none were listed.
    """
    if episode.legal is None:
        return np.full(len(episode), -1)
    bits = (episode.legal[:-1, None] >> np.arange(len(numbers)) & 1) @ (1 << numbers)
    return np.where(bits == 0, -1, bits)


def _renumbered(slots: Array, width: int) -> tuple[Array, Array]:
    """Return the sensors that some slots are of, and those slots in a world of just them."""
    is_sensor, is_custom = slots >= layout.BLOCKS, slots >= slot_of(layout.LOST + 1, width, 0)
    blocks, indices = np.divmod(slots - layout.BLOCKS, width)
    sensors = np.union1d(indices[is_sensor & ~is_custom], [0])
    moved = layout.BLOCKS + blocks * len(sensors) + np.searchsorted(sensors, indices)
    custom = slots - (layout.LOST + 1) * (width - len(sensors))
    return sensors, np.select([is_custom, is_sensor], [custom, moved], slots)


class Transitions:
    """All transitions, numbered batch by batch, and the `schema` that a fit goes on to fill.

    `actions`, `rewards`, `endings`, `legal` (a bit for each action) and `has_mask` are
    [transitions]. `custom` is [transitions, custom sensors and what is remembered]. If
    `tree_free`, no decision tree helps to make the targets' tables.
    """

    def __init__(self, data: Dataset, custom: CustomSensors, tree_free: bool = False) -> None:
        self.tree_free = tree_free
        source, of_objects = data, data.kind == "objects"
        data = as_grids(data) if of_objects else data
        self.schema = schema = Schema(joint_space(data.episodes), custom_sensors=list(custom.names))
        if taken := set(custom.names) & {sensor.name for sensor in schema.space.sensors}:
            raise InputError(f"the data has a sensor {min(taken)!r}; give yours another name")
        schema.categories = visible_types(source.episodes) if of_objects else None
        by_shape: dict[tuple[int, ...], list[int]] = defaultdict(list)
        for number, episode in enumerate(data.episodes):
            by_shape[() if schema.space.sensors else episode.states.shape[1:]].append(number)
        self.batches, count = [], 0
        for numbers in by_shape.values():
            self.batches.append(self._batch([data.episodes[it] for it in numbers], count))
            count += len(self.batches[-1].starts)
        order = [number for numbers in by_shape.values() for number in numbers]
        self._gather([data.episodes[it] for it in order])
        self.custom = np.zeros((count, len(custom.names)))
        if custom.names:
            played = (source.episodes[it] for it in order)
            self.custom[:] = [
                custom(seen) for it in played for seen in islice(it.observations(), len(it))
            ]
        if not schema.space.sensors:
            self._number_symbols()

    def __len__(self) -> int:
        return len(self.actions)

    def remember(self, history: list[Earlier]) -> None:
        """Put earlier values after the custom sensors. Before its start, an episode stood still."""
        cases, columns = np.arange(len(self)), [self.custom[:, : len(self.schema.custom_sensors)]]
        for it in history:
            then = cases - np.minimum(it.steps, self._ticks)
            if it.source == layout.THE_ACTION:
                columns.append(
                    np.where(self._ticks < it.steps, layout.NO_ACTION, self.actions[then])
                )
            else:
                ((_, states, starts),) = self.batches
                columns.append(states[starts[then], it.source])
        self.schema.history, self.custom = history, np.column_stack(columns)

    def _batch(self, episodes: Sequence[ArrayEpisode], first: int) -> Batch:
        space, lengths = self.schema.space, [len(it) for it in episodes]
        states = [
            it.states if it.space is space else space.converted(it.states, it.space)
            for it in episodes
        ]
        starts = np.arange(sum(lengths)) + np.repeat(np.arange(len(episodes)), lengths)
        return Batch(first, np.concatenate(states), starts)

    def _gather(self, episodes: Sequence[ArrayEpisode]) -> None:
        names = self.schema.space.actions
        sources = {it.space.actions for it in episodes}
        numbers = {source: np.array(list(map(names.index, source))) for source in sources}
        self.actions = np.concatenate([numbers[it.space.actions][it.actions] for it in episodes])
        self.rewards = np.concatenate([it.rewards for it in episodes])
        self.legal = np.concatenate([_legal_bits(it, numbers[it.space.actions]) for it in episodes])
        lengths = [len(it) for it in episodes]
        self._ticks = np.arange(sum(lengths)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
        self.has_mask = np.repeat([it.legal is not None for it in episodes], lengths)
        self.endings = np.zeros(len(self.actions), np.int64)
        for end, episode in zip(np.cumsum(lengths), episodes, strict=True):
            if episode.terminated and len(episode):
                self.endings[end - 1] = _ENDINGS[episode.outcome]

    def _number_symbols(self) -> None:
        by_batch = [pd.unique(batch.states.ravel()) for batch in self.batches]
        symbols = self.schema.symbols = np.unique(np.concatenate(by_batch)).tolist()
        if len(symbols) > MAX_WIDTH:
            raise InputError(
                f"the grids hold {len(symbols):,} different symbols; use {MAX_WIDTH} at most"
            )
        for states in (batch.states for batch in self.batches):
            states[:] = np.searchsorted(symbols, states)

    def read(
        self, features: Sequence[RawFeature], cases: Array, cells: Array | None = None
    ) -> Array:
        """Return [cases, features], for some transitions or for one cell of each."""
        out, slots = np.zeros((len(cases), len(features))), np.zeros(layout.SLOTS)
        records = np.array(list(map(msgspec.structs.astuple, features)), layout.FEATURE)
        cells = np.full(len(cases), -1) if cells is None else cells
        facts = np.column_stack([self.actions[cases], self.endings[cases], cells])
        width, batches = self.schema.width, self.batches
        if self.schema.space.sensors:
            sensors, records["slot"] = _renumbered(records["slot"], width)
            width, batches = (
                len(sensors),
                [it._replace(states=it.states.take(sensors, 1)) for it in batches],
            )
        for first, states, starts in batches:
            places = np.flatnonzero((cases >= first) & (cases < first + len(starts)))
            board = width, states.shape[2] if states.ndim == 3 else 0, self.schema.wraps
            size, pieces = states[0].size, 1 + len(places) * states[0].size // _NUMBERS_AT_ONCE
            for part in np.array_split(places, pieces):
                at, table = starts[cases[part] - first], out[part]
                before, after = (states[it].reshape(-1, size).astype(float) for it in (at, at + 1))
                custom = self.custom[cases[part]]
                read_cases(*board, before, after, custom, facts[part], records, slots, table)
                out[part] = table
        return out

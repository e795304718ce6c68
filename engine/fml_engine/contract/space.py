"""What the numbers mean in a world that shows values or a grid in place of objects."""

import math
import warnings
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from fml_engine.contract.errors import InputError, suggest
from fml_engine.contract.layout import Layout

MAX_ACTIONS = 63
MAX_SENSORS = 512
MAX_LABELS = 1_024  # texts of one sensor
MAX_CELLS = 2**14
MAX_MAGNITUDE = 1e15


class Sensor(msgspec.Struct, frozen=True, omit_defaults=True):
    """The name and the kind of one of an observation's values."""

    name: str
    low: float | None = None  # where the world states its bounds
    high: float | None = None
    categorical: bool = False  # its numbers name categories, and are no amounts
    labels: tuple[str, ...] = ()  # of those numbers, for a column of text

    def word(self, value: float) -> str:
        """Write a value for people: its label, or a short number."""
        if self.labels and not math.isnan(value):
            return self.labels[int(value)] if 0 <= value < len(self.labels) else "?"
        return f"{value:.0f}" if float(value).is_integer() else f"{value:.4g}"


class Space(msgspec.Struct, frozen=True, omit_defaults=True):
    """The actions, and the sensors or else a grid's symbols. Spaces are matched by names."""

    actions: tuple[str, ...]
    sensors: tuple[Sensor, ...] = msgspec.field(default=(), name="gauges")
    symbols: dict[int, str] = {}  # of a grid; others are named by their numbers
    bounds: tuple[int, int] | None = None  # of a grid's numbers, where the world states them
    channels: tuple[str, ...] = ()  # if a grid's number has bit i set where channel i is on
    meanings: dict[str, str] = {}  # of the actions, by name, where the world states them
    layout: Layout | None = None  # of a grid or a screen, as an environment shows it
    columns: dict[str, str | list[str]] = {}  # of a log: the mapping that it was read with

    def symbol(self, number: int) -> str:
        if number in self.symbols or not self.channels:
            return self.symbols.get(number, str(number))
        return (
            " + ".join(it for at, it in enumerate(self.channels) if number >> at & 1) or "nothing"
        )

    @property
    def tile(self) -> int:
        """The pixels along the side of a tile if the world shows a screen, and else 0."""
        return self.layout.tile if self.layout else 0

    def require_channels_of(self, other: "Space | None") -> None:
        """Refuse another space that has one of our channels in another place."""
        theirs = other.channels if other else ()
        for place, name in enumerate(self.channels):
            if name in theirs and theirs.index(name) != place:
                raise InputError(
                    f"channel {name!r} is number {place} in one source and {theirs.index(name)} "
                    "in another; put the channels in one order"
                )

    def joined(self, other: "Space") -> "Space":
        """Return a space with the actions and labels of both; ours keep their numbers."""
        if other == self:
            return self
        sensors = [
            msgspec.structs.replace(
                ours,
                low=ours.low if ours.low == theirs.low else None,
                high=ours.high if ours.high == theirs.high else None,
                labels=tuple(dict.fromkeys(ours.labels + theirs.labels)),
            )
            for ours, theirs in zip(self.sensors, self._counterparts(other, True), strict=True)
        ]
        actions = tuple(dict.fromkeys(self.actions + other.actions))
        ends = self.bounds and other.bounds and (*self.bounds, *other.bounds)
        bounds = (min(ends), max(ends)) if ends else None
        symbols, meanings = other.symbols | self.symbols, other.meanings | self.meanings
        channels = max(self.channels, other.channels, key=len)
        self.require_channels_of(other)
        if self.tile != other.tile:
            raise InputError("two sources differ in their tiles or screens; give two of a kind")
        layout = self.layout or other.layout
        columns = other.columns | self.columns
        return Space(actions, tuple(sensors), symbols, bounds, channels, meanings, layout, columns)

    def converted(self, values: NDArray[Any], source: "Space") -> NDArray[Any]:
        """Convert values [..., sensors] from `source` to this space. Unknown labels become -1."""
        if source.sensors == self.sensors:
            return values
        theirs = self._counterparts(source, False)
        values = values[..., [source.sensors.index(sensor) for sensor in theirs]].astype(float)
        for column, (sensor, other) in enumerate(zip(self.sensors, theirs, strict=True)):
            if sensor.labels != other.labels:
                known = {label: number for number, label in enumerate(sensor.labels)}
                numbers = np.array([*(known.get(it, -1) for it in other.labels), np.nan, -1])
                places = np.nan_to_num(values[..., column], nan=-2).astype(int)
                values[..., column] = numbers[places]
        return values

    def _counterparts(self, other: "Space", exactly: bool) -> Sequence[Sensor]:
        """Return the other space's sensor for each of ours. With `exactly` it may have no more."""
        if bool(self.sensors) != bool(other.sensors):
            raise InputError("one source shows a grid and the other values; give two of a kind")
        ours, theirs = ({it.name: it for it in each.sensors} for each in (self, other))
        numbered = {f"s{index}" for index in range(len(ours))}
        if (
            0 < len(ours) == len(theirs)
            and not ours.keys() & theirs
            and numbered in (set(ours), set(theirs))
        ):
            pairs = ", ".join(map(" = ".join, zip(ours, theirs, strict=True)))
            warnings.warn(f"sensors are matched by their order: {pairs:.200}", stacklevel=1)
            theirs = dict(zip(ours, other.sensors, strict=True))
        for name in [*ours, *(theirs if exactly else ())]:
            if name not in ours or name not in theirs:
                way_out = suggest(name, theirs if name in ours else ours)
                raise InputError(f"sensor {name!r} is in only one of two sources; {way_out}")
            if bool(ours[name].labels) != bool(theirs[name].labels):
                raise InputError(
                    f"sensor {name!r} is text in one source and a number in another; "
                    "write it the same way in both"
                )
        return [theirs[name] for name in ours]

    def flaw(self) -> str | None:
        """Return what makes the space unusable, if anything does."""
        names = [sensor.name for sensor in self.sensors]
        if not 0 < len(self.actions) <= MAX_ACTIONS:
            return f"{len(self.actions):,} actions, where fml takes 1 to {MAX_ACTIONS}"
        if len(names) > MAX_SENSORS:
            return f"{len(names):,} sensors, where fml takes up to {MAX_SENSORS}"
        if len(set(names)) < len(names) or len(set(self.actions)) < len(self.actions):
            return "two sensors or two actions with one name"
        return self.layout.flaw() if self.layout else None

"""The types, sprites and controls that a model found in a grid or a screen."""

import base64
from typing import NamedTuple

from fml.models.model import Model
from fml.models.screens.drawing import stack
from fml.models.screens.reading import Reader
from fml.models.tracked.schema import Tracking
from fml.models.views import ObjectView, object_view, reader_of
from fml_engine.contract.rendering.pictures import encode_png

_HEADINGS = {
    "layer": "as it looks",
    "marker": "away from its trail",
    "move": "the way it last moved",
    "action": "the way last pressed",
}
_WAYS = "waits", "up", "left", "down", "right"


class Entry(NamedTuple):
    name: str
    pictures: list[str]  # PNG in base 64
    shown_as: str = ""
    category: str = ""
    heading: str = ""


class Legend(NamedTuple):
    entries: list[Entry]
    controls: list[tuple[str, str]]  # an action, and what it does
    stickiness: float


def legend_of(model: Model) -> Legend | None:
    """Return None for a model of values, or of a grid's cells."""
    view, reader = object_view(model), reader_of(model)
    if view:
        tracking = view.tracking
        entries = [_entry(tracking, it, reader) for it in range(len(tracking.types))]
        has_avatar = any(it.category == "avatar" for it in entries)
        named = zip(tracking.actions, tracking.labels, _WAYS if has_avatar else (), strict=False)
        controls = [(label, way) for action, label, way in named if action]
        return Legend(list(filter(_is_shown, entries)), controls, tracking.stickiness)
    if not reader:
        return None
    sprites = enumerate(reader.atlas.sprites)
    return Legend([Entry(it.name, [_picture(reader, 1 << at)]) for at, it in sprites], [], 0)


def colours_of(view: ObjectView) -> dict[str, str]:
    """Return the mean colour of each type's first sprite, if it is of a screen."""
    atlas, colours = view.reader and view.reader.atlas, dict[str, str]()
    for layer in view.tracking.layers if atlas else ():
        assert atlas
        for sprite in atlas.sprites[layer.value.bit_length() - 1 :][:1]:
            mean = atlas.tile(sprite.pixels)[atlas.mask(sprite)].mean(axis=0).astype("uint8")
            colours.setdefault(view.tracking.types[layer.type].name, f"#{mean.tobytes().hex()}")
    return colours


def _entry(tracking: Tracking, number: int, reader: Reader | None) -> Entry:
    """A marker, and a host that is split by its markers, get no category."""
    info = tracking.types[number]
    host, marker = info.marked or (number, None)
    layers = [it for it in tracking.layers if it.type == host]
    trails = [marker] if marker is not None else [at for it in layers for at in it.markers]
    if trails[1:] or any(it.is_marker for it in layers):
        return Entry(info.name, [])
    shown_as = ", ".join(it.name for it in layers) or "nothing: the avatar's leaps show the place"
    shown_as += "".join(f", with {tracking.layers[it].name} behind it" for it in trails)
    pictures = [_picture(reader, it.value) for it in layers] if reader else []
    return Entry(info.name, pictures, shown_as, info.category, _HEADINGS.get(info.heading, ""))


def _is_shown(entry: Entry) -> bool:
    return bool(entry.category)


def _picture(reader: Reader, number: int) -> str:
    return base64.b64encode(encode_png(stack(reader.atlas, number))).decode()

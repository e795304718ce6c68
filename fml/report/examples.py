"""Close-ups of the examples of a model's errors."""

from typing import NamedTuple

from fml.evaluation.objects.changes import Place
from fml.models.following import following
from fml.models.model import Model
from fml_datasets.objects.episode import ObjectEpisode
from fml_engine.contract.board import avatars_of
from fml_engine.contract.observation import Observation
from fml_engine.contract.rendering.looks import Look, Looks

_REACH = 2  # cells shown on each side

Box = tuple[int, int, int, int]  # x, y, width and height in pixels


class CloseUp(NamedTuple):
    view: Box
    first_view: Box  # of the board before
    focus: Box
    boards: list[list[tuple[Look, Box]]]  # before, real and predicted; each from the bottom up


def close_up(
    model: Model, place: Place | None, episode: ObjectEpisode, looks: Looks, whole: bool = False
) -> CloseUp:
    """Show the last tick of an episode, around a place or else the avatar.

    With `whole`, the board before it is shown in full.
    """
    boards = next(
        (before, after, state.predict(after.last_action))
        for state, before, after in following(model, episode)
        if after.tick == len(episode)
    )
    size = boards[0].block_size
    x, y = place or _avatar_place(boards[0])
    side = (2 * _REACH + 1) * size
    view = x - _REACH * size, y - _REACH * size, side, side
    views = (0, 0, boards[0].width, boards[0].height) if whole else view, view, view
    sprites = [_within(*it, looks) for it in zip(views, boards, strict=True)]
    return CloseUp(view, views[0], (x, y, size, size), sprites)


def _avatar_place(seen: Observation) -> tuple[int, int]:
    places = avatars_of(seen)[["x", "y"]].tolist()
    return places[0] if places else (seen.width // 2, seen.height // 2)


def _within(view: Box, seen: Observation, looks: Looks) -> list[tuple[Look, Box]]:
    left, top, width, height = view
    sprites = [
        (seen.type_names[number], (x, y, w, h))
        for number, x, y, w, h in seen.objects[["type", "x", "y", "w", "h"]].tolist()
        if left - w < x < left + width and top - h < y < top + height
    ]
    return [(look, box) for name, look in looks.items() for shown, box in sprites if shown == name]

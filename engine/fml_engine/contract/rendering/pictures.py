"""A board as a picture, in the shapes of the report's replays."""

import functools
import io
import math

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor, ImageDraw

from fml_engine.contract.board import Board
from fml_engine.contract.errors import require_count
from fml_engine.contract.rendering.looks import Look, Looks, in_drawing_order

BACKGROUND = "white"
_CELL_SIZE = 20
_USUAL_SIDE, _LONGEST_SIDE = 1_200, 4_096  # of a picture, in pixels
_UNIT = 6  # shapes are drawn on a square of 20 units, and then resized
_FLOOR_ALPHA = 56
_POLYGONS = {
    "resource": (10, 3, 16, 10, 10, 17, 4, 10),
    "npc": (10, 1.5, 18.5, 7.7, 15.3, 17.7, 4.7, 17.7, 1.5, 7.7),
    "from_avatar": (10, 1, 13, 7, 19, 10, 13, 13, 10, 19, 7, 13, 1, 10, 7, 7),
}


def draw_picture(board: Board, looks: Looks, cell_size: int | None = None) -> Image.Image:
    cells = math.ceil(max(board.width, board.height) / board.block_size)
    if cell_size is None:
        cell_size = max(1, min(_CELL_SIZE, _USUAL_SIDE // cells))
    most = min(20 * _UNIT, _LONGEST_SIDE // cells)
    scale = require_count("cell_size", cell_size, most=most) / board.block_size
    picture = Image.new(
        "RGB", (round(board.width * scale), round(board.height * scale)), BACKGROUND
    )
    for look, (x, y, w, h, ox, oy) in in_drawing_order(board, looks):
        width, height = (min(max(1, round(side * scale)), _LONGEST_SIDE) for side in (w, h))
        left, top = round(x * scale), round(y * scale)
        if -width < left < picture.width and -height < top < picture.height:
            has_heading = (ox or oy) and math.isfinite(ox + oy)
            heading = round(math.degrees(math.atan2(oy, ox))) if has_heading else None
            stamp = _stamp(look, width, height, heading)
            picture.paste(stamp, (left, top), stamp)
    return picture


def encode_png(pixels: NDArray[np.uint8]) -> bytes:
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, "PNG")
    return content.getvalue()


@functools.lru_cache(maxsize=256)
def _stamp(look: Look, width: int, height: int, heading: int | None) -> Image.Image:
    """A heading is in degrees, clockwise from the right."""
    stamp = Image.new("RGBA", (20 * _UNIT, 20 * _UNIT))
    _draw_shape(ImageDraw.Draw(stamp), look)
    if heading is not None:
        arrow = Image.new("RGBA", stamp.size)
        points = _units(8.8, 7.2, 11.8, 10, 8.8, 12.8)
        ImageDraw.Draw(arrow).line(points, "white", round(1.6 * _UNIT), "curve")
        stamp.alpha_composite(arrow.rotate(-heading))
    return stamp.resize((width, height), Image.Resampling.BOX)


def _draw_shape(pen: ImageDraw.ImageDraw, look: Look) -> None:
    colour = ImageColor.getrgb(look.colour)
    match look.shape:
        case "floor":
            pen.rectangle(_units(0.3, 0.3, 19.7, 19.7), (*colour, _FLOOR_ALPHA))
        case "static":
            pen.rounded_rectangle(_units(0.3, 0.3, 19.7, 19.7), 1.2 * _UNIT, colour)
        case "portal":
            top = (True, True, False, False)
            pen.rounded_rectangle(_units(2.5, 1.5, 17.5, 18.5), 7 * _UNIT, colour, corners=top)
            pen.rounded_rectangle(_units(6.5, 6, 13.5, 18.5), 3 * _UNIT, (0, 0, 0, 0), corners=top)
        case "movable":
            pen.rounded_rectangle(_units(2.4, 2.4, 17.6, 17.6), 4 * _UNIT, colour, "white", 4)
        case "avatar":
            pen.ellipse(_units(1.2, 1.2, 18.8, 18.8), colour)
            pen.ellipse(_units(3, 3, 17, 17), outline="white", width=_UNIT)
        case shape:
            pen.polygon(_units(*_POLYGONS[shape]), colour, "white", 3)


def _units(*lengths: float) -> list[int]:
    return [round(length * _UNIT) for length in lengths]

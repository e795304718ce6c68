"""An episode as an animated GIF."""

import io
from collections.abc import Iterable

from PIL import Image, ImageDraw

from fml_engine.contract.board import categories_of
from fml_engine.contract.errors import InputError, require_count
from fml_engine.contract.files import PathLike, as_path, require_writable, write_atomically
from fml_engine.contract.observation import Observation, as_objects, status_line
from fml_engine.contract.rendering.looks import Looks, choose_looks
from fml_engine.contract.rendering.pictures import BACKGROUND, draw_picture

_CAPTION_HEIGHT = 16
_LAST_FRAME_MS = 1_500


def save_gif(
    observations: Iterable[Observation],
    path: PathLike,
    *,
    fps: int = 10,
    cell_size: int | None = None,
    overwrite: bool = False,
) -> None:
    """Write a looping GIF with a frame for each observation. `cell_size` is in pixels."""
    path, fps = as_path(path), require_count("fps", fps, most=50)
    require_writable(path, overwrite)
    shown = list(observations) if isinstance(observations, Iterable) else []
    if not shown or not all(isinstance(seen, Observation) for seen in shown):
        raise InputError(f"{path}: no observations; give some, such as result.observations(game)")
    if shown[0].kind == "fluents":
        raise InputError(f"{path}: a GDL game has no picture; see its fluents with --tree")
    shown = list(map(as_objects, shown))
    if len({(seen.width, seen.height, seen.block_size) for seen in shown}) > 1:
        raise InputError(f"{path}: the boards differ in size; give observations of one level")
    looks = choose_looks(shown[:1], categories_of(*shown))
    frames, content = (_frame(seen, looks, cell_size) for seen in shown), io.BytesIO()
    durations = [1_000 // fps] * (len(shown) - 1) + [_LAST_FRAME_MS]
    next(frames).save(
        content, "GIF", save_all=True, append_images=frames, duration=durations, loop=0
    )
    write_atomically(path, content.getvalue())


def _frame(seen: Observation, looks: Looks, cell_size: int | None) -> Image.Image:
    board = draw_picture(seen, looks, cell_size)
    frame = Image.new("RGB", (board.width, board.height + _CAPTION_HEIGHT), BACKGROUND)
    frame.paste(board)
    ImageDraw.Draw(frame).text((3, board.height + 2), status_line(seen), "black")
    return frame.quantize(method=Image.Quantize.FASTOCTREE)

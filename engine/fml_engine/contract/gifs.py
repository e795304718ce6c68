"""An episode as an animated GIF."""

import io
import textwrap
from collections.abc import Iterable, Sequence

from PIL import Image, ImageDraw

from fml_engine.contract.board import categories_of
from fml_engine.contract.errors import InputError, require_count
from fml_engine.contract.files import PathLike, as_path, require_writable, write_atomically
from fml_engine.contract.observation import Observation, as_objects, status_line
from fml_engine.contract.rendering.looks import choose_looks
from fml_engine.contract.rendering.pictures import BACKGROUND, draw_picture

_LINE_HEIGHT, _LETTER_WIDTH, _NARROWEST = 16, 5, 420  # pixels
_MOST_LINES = 5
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
    shown = list(observations) if isinstance(observations, Iterable) else []
    if all(isinstance(it, Observation) and it.kind != "fluents" for it in shown):
        sizes = {(it.width, it.height, it.block_size) for it in map(as_objects, shown)}
        if len(sizes) > 1:
            raise InputError(f"{path}: the boards differ in size; give observations of one level")
    write_gif(shown, path, overwrite, fps=fps, cell_size=cell_size)


def write_gif(
    shown: Sequence[Observation],
    path: PathLike,
    overwrite: bool,
    *,
    fps: int = 10,
    cell_size: int | None = None,
    captions: Sequence[Sequence[str]] = (),
    pauses: Sequence[int] = (),
) -> None:
    """Write boards of any sizes. By frame, `captions` has sentences and `pauses` further ms."""
    path, fps = as_path(path), require_count("fps", fps, most=50)
    require_writable(path, overwrite)
    if not shown or not all(isinstance(seen, Observation) for seen in shown):
        raise InputError(f"{path}: no observations; give some, such as result.observations(game)")
    if shown[0].kind == "fluents":
        raise InputError(f"{path}: a GDL game has no picture; see its fluents with --tree")
    shown = list(map(as_objects, shown))
    looks = choose_looks(shown[:1], categories_of(*shown))
    by_size = {(seen.width, seen.height): seen for seen in shown}
    sizes = [draw_picture(seen, looks, cell_size).size for seen in by_size.values()]
    width, height = map(max, zip(*sizes, strict=True))
    width = max(width, _NARROWEST) if captions else width
    texts = [_wrapped(it, width) for it in captions] or [[]] * len(shown)
    size = width, height + _LINE_HEIGHT * (1 + max(map(len, texts)))
    frames = (
        _frame(draw_picture(seen, looks, cell_size), [status_line(seen), *lines], size, height)
        for seen, lines in zip(shown, texts, strict=True)
    )
    durations = [1_000 // fps + pause for pause in pauses or [0] * len(shown)]
    durations[-1], content = _LAST_FRAME_MS, io.BytesIO()
    next(frames).save(
        content, "GIF", save_all=True, append_images=frames, duration=durations, loop=0
    )
    write_atomically(path, content.getvalue())


def _wrapped(sentences: Sequence[str], width: int) -> list[str]:
    lines = [line for it in sentences for line in textwrap.wrap(it, width // _LETTER_WIDTH)]
    return lines[:_MOST_LINES]


def _frame(board: Image.Image, lines: list[str], size: tuple[int, int], top: int) -> Image.Image:
    frame = Image.new("RGB", size, BACKGROUND)
    frame.paste(board)
    for number, line in enumerate(lines):
        ImageDraw.Draw(frame).text((3, top + 2 + number * _LINE_HEIGHT), line, "black")
    return frame.quantize(method=Image.Quantize.FASTOCTREE)

"""The record in which compiled code writes an object of an observation."""

from fml_engine.contract.compiled.jit import f64, flag, i32


class ObjectRecord:
    """Laid out as `board.OBJECT`. Lengths are in pixels; `ox` and `oy` are the orientation."""

    id: i32
    type: i32
    x: i32
    y: i32
    w: i32
    h: i32
    ox: f64
    oy: f64
    hidden: flag

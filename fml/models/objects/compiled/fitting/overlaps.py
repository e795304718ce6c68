"""Join boxes with the objects that overlap them at the same time, by a sweep over the frames."""

import numpy as np
from numpy.typing import NDArray

from fml_engine.contract.compiled.jit import entry

Numbers = NDArray[np.int32]


@entry()
def find_overlaps(boxes: Numbers, spans: Numbers, live: Numbers, pairs: Numbers) -> int:
    """Return the number of pairs (box, span), and write as many as fit into `pairs`, [room, 2].

    `boxes` and `spans` are [rows, 6]: frame, left, top, right and bottom in pixels and, for a span,
    the frame at which it ends. Both ascend by frame. `live` is scratch, [spans].
    """
    count = alive = begun = 0
    for box in range(len(boxes)):
        frame, left, top = boxes[box, 0], boxes[box, 1], boxes[box, 2]
        right, bottom = boxes[box, 3], boxes[box, 4]
        while begun < len(spans) and spans[begun, 0] <= frame:
            live[alive] = begun
            alive, begun = alive + 1, begun + 1
        kept = 0
        for place in range(alive):
            span = live[place]
            if spans[span, 5] <= frame:
                continue
            live[kept] = span
            kept += 1
            across = spans[span, 1] < right and left < spans[span, 3]
            if across and spans[span, 2] < bottom and top < spans[span, 4]:
                if count < len(pairs):
                    pairs[count, 0], pairs[count, 1] = box, span
                count += 1
        alive = kept
    return count

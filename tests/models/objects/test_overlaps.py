"""The join of overlapping objects that fitting rests on."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fml.models.objects.overlaps import overlaps
from fml_engine.contract.errors import InputError


def test_a_pile_of_objects_is_refused_before_it_fills_the_memory():
    pile = pd.DataFrame([[0, 1, 0, 0, 1, 1]] * 8_000, columns=["frame", "until", *"xywh"])
    with pytest.raises(InputError, match="64,000,000 overlaps"):
        overlaps(pile, pile)


BOXES = st.lists(st.tuples(*[st.integers(0, 4)] * 4, *[st.integers(1, 4)] * 2), max_size=40)


@given(BOXES, BOXES)
def test_overlaps_agree_with_trying_every_pair(boxes, spans):
    columns = ["frame", "until", *"xywh"]
    found = overlaps(*(pd.DataFrame(it, columns=columns, dtype=int) for it in (boxes, spans)))
    assert sorted(zip(*found, strict=True)) == [
        (i, j)
        for i, (frame, _, x, y, w, h) in enumerate(boxes)
        for j, (first, until, left, top, width, height) in enumerate(spans)
        if first <= frame < until and -w < x - left < width and -h < y - top < height
    ]

"""The choice of features, and the join that fitting rests on."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fml.models.induction.feature_selection import FeatureSelector
from fml.models.objects.overlaps import overlaps
from fml_engine.contract.errors import InputError
from support.tables import table_of


@pytest.mark.parametrize("seed", range(5))
def test_finds_the_features_of_a_noisy_rule_among_fifty(seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(2, size=(3_000, 50))
    values[:, 7] = rng.integers(-20, 20, size=3_000)
    labels = ((values[:, 7] > 4) & (values[:, 31] == 1)) ^ (rng.random(3_000) < 0.05)
    assert sorted(FeatureSelector(table_of(values, labels.astype(int))).choose().needed) == [7, 31]


def test_bits_are_the_entropy_left_plus_eight_a_leaf():
    values, labels = np.repeat([[0], [1]], 100, axis=0), np.array([3] * 100 + [5, 9] * 50)
    selector = FeatureSelector(table_of(values, labels))
    assert selector.describe([]).bits == pytest.approx(200 * 1.5 + 8)
    assert selector.describe([0]).bits == pytest.approx(100 + 16)
    assert not selector.determines([0])


def test_of_equal_features_the_first_is_taken():
    labels = np.arange(40) % 2
    table = table_of(np.stack([1 - labels, labels, labels], axis=1), labels, [[0, 1, 2]])
    assert FeatureSelector(table).choose().needed == [0]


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

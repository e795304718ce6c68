"""The choice of features."""

import numpy as np
import pytest

from fml.models.induction.feature_selection import FeatureSelector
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

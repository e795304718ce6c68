"""Training against the clock, on a clock that the test moves."""

import pytest

import fml
from fml.experiments.settings import resolve_settings
from fml.experiments.timed import train_in_time


class Episode:
    kind = "objects"

    def __len__(self):
        return 500


def train(seconds, steps=10**9, fit_cost=lambda count: 0.2 + count / 5_000):
    """Return the transitions learned and the time taken. Collecting refits at doubling counts."""
    now = 0.0

    class Learner:
        def fit(self, data, progress):
            nonlocal now
            for done in range(10):
                progress(done, 10)
                now += fit_cost(len(data)) / 10
            self.data_ = data
            return self

    def episodes():
        nonlocal now
        count, due = 0, 1_000
        while True:
            if count >= due:
                now, due = now + 0.2 + count / 5_000, 2 * count
            now, count = now + 0.05, count + 500
            yield Episode()

    model = train_in_time(episodes(), Learner, seconds, steps, lambda: now, lambda *_: None)
    return len(model.data_), now


@pytest.mark.parametrize("seconds", [5, 20, 60, 130, 300])
def test_training_uses_much_of_its_time_and_no_more(seconds):
    assert seconds / 2 < train(seconds)[1] <= seconds


def test_a_slow_first_fit_does_not_end_the_training_early():
    assert train(30, fit_cost=lambda count: 4 if count == 1_000 else count / 5_000)[1] > 20


def test_training_stops_at_the_steps():
    assert train(300, steps=7_200)[0] == 7_500


def test_a_late_fit_gives_way_to_the_one_before():
    with pytest.warns(UserWarning, match="has 4,000 of 16,000 transitions"):
        learned, seconds = train(60, fit_cost=lambda count: 100 if count > 4_000 else 1)
    assert learned == 4_000
    assert seconds < 71


def test_the_first_fit_is_kept_however_late():
    with pytest.warns(UserWarning, match="not 0.01"):
        assert train(0.01)[0] == 500


def test_minutes_bring_the_rules_of_the_learning_track():
    found = resolve_settings(fml.load_game("keyhunt"), minutes=5)
    assert (found.train_levels, found.test_levels) == ([0, 1, 2], [3, 4])
    assert (found.calls, found.ms, found.steps) == (None, 40, 200_000)

"""Collect and fit within a limit of wall time, as in the GVGAI learning track."""

import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress

from numba.core import event

from fml.models.model import Model
from fml_datasets.dataset import Dataset
from fml_datasets.episode import Episode

_FIRST_FIT = 1_000  # transitions; or sooner, once this share of the time is gone:
_FIRST_FIT_SHARE = 0.1
_GROWTH = 4  # of the data from one fit to the next
_MARGIN = 1.25  # by which a fit may take longer than predicted


class _OutOfTimeError(Exception):
    pass


@contextmanager
def stopwatch() -> Iterator[Callable[[], float]]:
    """Yield a function that gives the seconds so far, less those spent compiling."""
    compiling, start = event.TimingListener(), time.perf_counter()
    with event.install_listener("numba:compiler_lock", compiling):
        yield lambda: time.perf_counter() - start - (compiling.duration if compiling.done else 0)


def train_in_time(
    episodes: Iterable[Episode],
    learner: Callable[[], Model],
    seconds: float,
    steps: int,
    elapsed: Callable[[], float],
    progress: Callable[[int, int], None],
) -> Model:
    """Return the last model that was ready within `seconds`; the first one even if it was late.

    Fits on the way tell how long a fit takes. Collecting stops at `steps` transitions, or while
    there is still time for two more fits: the last, and one that the next episode may take.
    """
    taken: list[Episode] = []
    model: Model | None = None
    count = fitted = longest = 0  # transitions: collected, in `model`, and in the longest episode
    seconds_each = 0.0  # seconds of fitting for each transition

    def check_time(*_: int) -> None:
        progress(int(min(elapsed(), seconds)), int(seconds))
        if model is not None and elapsed() > seconds:
            raise _OutOfTimeError

    def time_is_short() -> bool:
        return elapsed() + 2 * _MARGIN * seconds_each * (count + longest) >= seconds

    def fit() -> None:
        nonlocal model, fitted, seconds_each
        check_time()
        start = elapsed()
        candidate = learner().fit(Dataset(taken), progress=check_time)
        check_time()
        model, fitted, seconds_each = candidate, count, (elapsed() - start) / count

    with suppress(_OutOfTimeError):
        for episode in episodes:
            taken.append(episode)
            count, longest = count + len(episode), max(longest, len(episode))
            check_time()
            if count >= steps:
                break
            if model is None:
                if count >= _FIRST_FIT or elapsed() >= _FIRST_FIT_SHARE * seconds:
                    fit()
            elif count >= _GROWTH * fitted or time_is_short():
                fit()  # which may show that there is time after all: small fits are mostly overhead
            if time_is_short():
                break
        if count > fitted:
            fit()
    assert model is not None
    if elapsed() > seconds:
        message = f"training took {elapsed():.1f} seconds, not {seconds:g}; "
        warnings.warn(f"{message}the model has {fitted:,} of {count:,} transitions", stacklevel=2)
    return model

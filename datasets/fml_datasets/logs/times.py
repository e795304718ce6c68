"""Recognise timestamps, as text or as numbers, and convert them to seconds."""

import re
import warnings

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.tseries.api import guess_datetime_format

from fml_datasets.logs.cells import Reader, Reals

_TIME_OF_DAY = re.compile(r"(\d+ days?,? )?\d{1,2}:\d\d(:\d\d([.,]\d+)?)?( ?[AaPp][Mm])?")
_DATE = re.compile(
    r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3\d{4}|\d\d?/\d\d?/\d\d|\d{8}[T_-]\d{6})(\D.*)?"
    r"|\d\d?-[A-Za-z]{3}-\d\d"
    r"|(?=.*\b\d{4}\b)(?=.*\b\d\d?\b).*\b(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec).*"
)
_DAY_IN_DIGITS = r"(19[7-9]|20[0-4])\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])"
_FORMS = {  # that pandas does not guess
    "%Y%m%d": _DAY_IN_DIGITS,
    "%Y%m%d%H%M%S": _DAY_IN_DIGITS + r"[0-2]\d([0-5]\d){2}",
    "%Y-%m": r"(19|20)\d\d-(0[1-9]|1[0-2])",
}
_SYSLOG = re.compile(r"[A-Z][a-z]{2} +\d\d? \d\d:\d\d:\d\d")
_SAMPLE = 50
_DAY = 86_400
_EPOCH = 9e8, 2.6e9  # seconds since 1970, from 1998 to 2052


def is_epoch(values: Reals) -> bool:
    """Tell whether they could be Unix times, in seconds, milli-, micro- or nanoseconds."""
    known = values[~np.isnan(values)]
    return bool(len(known)) and any(
        _EPOCH[0] * unit < known.min() and known.max() < _EPOCH[1] * unit
        for unit in (1, 1e3, 1e6, 1e9)
    )


def seconds_of(reader: Reader, index: int, order: NDArray[np.int64]) -> Reals | None:
    """Return `[rows]` of seconds if the column holds dates or times. Unreadable ones are NaN.

    `order` has the rows of each episode together.
    """
    sample = reader.first_texts(index, _SAMPLE)
    if sample and all(map(_TIME_OF_DAY.fullmatch, sample)):
        return _of_times_of_day(pd.Series(reader.texts(index)), order)
    if sample and all(map(_SYSLOG.fullmatch, sample)):
        return _without_years(pd.Series(reader.texts(index)), order)
    for form, pattern in _FORMS.items():
        if sample and all(re.fullmatch(pattern, it) for it in sample):
            seconds = _parsed(pd.Series(reader.texts(index)), form)
            return None if np.isnan(seconds).any() else seconds
    if not (sample and all(map(_DATE.fullmatch, sample))):
        return None
    texts = pd.Series(reader.texts(index))
    seconds = _parsed(texts, "ISO8601")
    if not np.isnan(seconds).all():
        return seconds
    with warnings.catch_warnings(action="ignore"):  # of a day that cannot come first
        forms = [guess_datetime_format(sample[0], dayfirst=it) for it in (False, True)]
    candidates = [_parsed(texts, it) for it in dict.fromkeys(forms) if it]
    if not candidates:
        return _parsed(texts, "mixed")
    # Whether day or month comes first: the format that fits most cells and turns round least.
    return min(candidates, key=lambda it: (np.isnan(it).sum(), _turns(it[order])))


def steps_or_seconds(reader: Reader, index: int, order: NDArray[np.int64]) -> tuple[Reals, bool]:
    """Return `[rows]` from the column of steps, and whether they are times in place of counts."""
    seconds = seconds_of(reader, index, order)
    values = reader.numbers(index) if seconds is None else seconds
    if (unknown := np.isnan(values)).any():
        raise reader.refuse(
            unknown.argmax(), index, "; write the step or its time as in other rows"
        )
    return values, seconds is not None or is_epoch(values) or bool((values % 1).any())


def _parsed(texts: pd.Series, form: str) -> Reals:
    times = pd.to_datetime(texts, format=form, errors="coerce", utc=True)
    return np.asarray((times - times.min()).dt.total_seconds(), float)


def _without_years(texts: pd.Series, order: NDArray[np.int64]) -> Reals:
    """Parse syslog dates, which have no year and may run over New Year."""
    seconds = np.array(_parsed("2000 " + texts, "%Y %b %d %H:%M:%S"))  # a leap year
    return _unwrapped(seconds, order, 366 * _DAY)


def _unwrapped(seconds: Reals, order: NDArray[np.int64], period: int) -> Reals:
    """Add whole periods in place, so that each row is within half a period of the one before."""
    known = order[~np.isnan(seconds[order])]
    seconds[known] = np.unwrap(seconds[known], period=period)
    return seconds


def _turns(seconds: Reals) -> int:
    """Count the strides that go against the main direction."""
    strides = np.diff(seconds)
    return int(min((strides > 0).sum(), (strides < 0).sum()))


def _of_times_of_day(texts: pd.Series, order: NDArray[np.int64]) -> Reals:
    """Parse times of day, which may run over midnight."""
    parts = texts.str.replace(",", ".").str.extract(r"(\d+):(\d+)(?::([\d.]+))?").astype(float)
    noon = texts.str.contains("[Pp][Mm]").to_numpy()
    hours = np.where(texts.str.contains("[Mm]$"), parts[0] % 12 + 12 * noon, parts[0])
    seconds = np.array(3_600 * hours + 60 * parts[1] + parts[2].fillna(0), float)
    period = _DAY if np.nanmax(seconds) < _DAY else 60 * 3_600  # minutes and seconds
    return _unwrapped(seconds, order, period)

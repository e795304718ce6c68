"""Format numbers as text: the filters of the templates."""

from collections.abc import Callable, Mapping, Sequence

from fml.common.intervals import Estimate, score_text
from fml.common.labels import counted


def percent(share: float) -> str:
    """Format a share. Only exactly 1 and 0 read as 100% and 0%."""
    if 0.999 < share < 1:
        return ">99.9%"
    if 0 < share < 0.001:
        return "<0.1%"
    return f"{100 * share:.1f}".removesuffix(".0") + "%"


def decimal(number: float) -> str:
    return f"{number:z,.2f}".replace("-", "\N{MINUS SIGN}")


def score(number: float) -> str:
    return score_text(number).replace("-", "\N{MINUS SIGN}")


def thousands(number: int) -> str:
    return f"{number:,}"


def percentage_points(difference: float) -> str:
    return f"{100 * difference:+z.1f}".replace("-", "\N{MINUS SIGN}")


def share_interval(share: Estimate) -> str:
    return _interval(share, percent)


def ratio_interval(ratio: Estimate) -> str:
    return _interval(ratio, decimal)


def score_interval(mean: Estimate) -> str:
    return "no interval" if mean.low is None else _interval(mean, score)


def searches(moves: Mapping[str, int]) -> str:
    return ", ".join(f"{counted(count, 'move')} by {name}" for name, count in moves.items())


def levels(numbers: Sequence[int]) -> str:
    *others, last = map(str, numbers)
    return f"levels {', '.join(others)} and {last}" if others else f"level {last}"


def budget(calls: int | None, ms: float | None) -> str:
    return counted(calls or 0, "call") if ms is None else f"{ms:g} ms"


def options(settings: Mapping[str, object]) -> str:
    """Format a planner's options as `--planner` takes them, without the budget."""
    texts = {name: it if isinstance(it, str) else str(it).lower() for name, it in settings.items()}
    pairs = (f"{name}={text}" for name, text in texts.items() if name not in ("calls", "ms"))
    return ", ".join(pairs) or "none"


def _interval(estimate: Estimate, to_text: Callable[[float], str]) -> str:
    if estimate.low is None:
        return "unbounded" if estimate.high is None else f"{to_text(estimate.high)} or less"
    if estimate.high is None:
        return f"{to_text(estimate.low)} or more"
    return f"{to_text(estimate.low)} to {to_text(estimate.high)}"


_NUMBERS = percent, decimal, score, percentage_points, thousands
_INTERVALS = share_interval, ratio_interval, score_interval
_PHRASES = searches, counted, levels, budget, options
FILTERS = {it.__name__: it for it in (*_NUMBERS, *_INTERVALS, *_PHRASES)}

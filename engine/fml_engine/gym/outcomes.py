"""What counts as a win or a loss, which an environment does not say."""

import operator
import re
from collections.abc import Callable

from fml_engine.contract.errors import InputError
from fml_engine.contract.observation import Observation

Condition = str | Callable[[Observation], bool] | None
Predicate = Callable[[Observation, float], bool]
"""Is given the last observation of an episode and the last reward."""

_SIGNS = {">=": operator.ge, "<=": operator.le, "==": operator.eq}
_SIGNS |= {">": operator.gt, "<": operator.lt, "=": operator.eq}
_COMPARISON = re.compile(rf"(reward|return)({'|'.join(_SIGNS)})([-+]?(?:\d+\.?\d*|\.\d+))")


def make_predicate(name: str, condition: Condition) -> Predicate:
    if condition is None:
        return lambda seen, reward: False
    if callable(condition):
        return lambda seen, reward: bool(condition(seen))
    text = "".join(str(condition).lower().split())
    if text in ("terminated", "truncated"):
        return lambda seen, reward: seen.truncated == (text == "truncated")
    if match := _COMPARISON.fullmatch(text):
        last, holds, limit = match[1] == "reward", _SIGNS[match[2]], float(match[3])
        return lambda seen, reward: bool(holds(reward if last else seen.score, limit))
    raise InputError(
        f"{name} is {condition!r}; give terminated, truncated, or a comparison of the last reward "
        "or the return, such as 'reward>0' or 'return>=475'"
    )

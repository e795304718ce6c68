"""Tell which rules each repair of an agent's model has found or corrected."""

import re
from collections.abc import Iterable

import msgspec

from fml.models.core.explanation import Row
from fml.models.model import Model

_REAL = re.compile(r"\d\.\d")


class Discovery(msgspec.Struct, frozen=True):
    """A rule, as `explain` words it, when the model first had it."""

    step: int  # of all episodes so far
    episode: int  # counted from 0
    tick: int  # of that episode
    subject: str
    effect: str
    conditions: str
    by_chance: bool  # the effect does not always come
    corrects: bool  # it takes the place of a rule with the same effect

    @property
    def rule(self) -> str:
        words = f"{self.subject}: {'sometimes ' * self.by_chance}{self.effect} {self.conditions}"
        return "".join(it if it.isprintable() else "?" for it in words.strip())

    def __str__(self) -> str:
        return f"tick {self.step:,}: {self.rule}{' (corrected)' * self.corrects}"


class Discoveries:
    """Reports no rule twice, and an effect that comes by chance only the first time.

    Of a subject's rules with real numbers, which every fit shifts a little, it reports the first.
    `earlier` are those that were reported up to `model`, whose own rules are not new.
    """

    def __init__(self, model: Model | None, earlier: Iterable[Discovery] = ()) -> None:
        self._rules = _rules_of(model)
        self._reported = {(it.subject, it.effect, it.conditions) for it in earlier}

    def in_model(self, model: Model, step: int, episode: int, tick: int) -> list[Discovery]:
        """Return what is new in the next model."""
        earlier, self._rules, found = self._rules, _rules_of(model), []
        replaced = {key[:2] for key in earlier.keys() - self._rules.keys()}
        known = {key[:2] for key in (*earlier, *self._reported)}
        for key, row in self._rules.items():
            by_chance = row.hits < row.cases
            is_known = key in earlier or key in self._reported or (by_chance and key[:2] in known)
            is_refined = _REAL.search(key[1] + key[2]) and any(
                it[0] == key[0] and _REAL.search(it[1] + it[2]) for it in self._reported
            )
            if not (is_known or is_refined):
                found.append(Discovery(step, episode, tick, *key, by_chance, key[:2] in replaced))
                self._reported.add(key)
        return found


def _rules_of(model: Model | None) -> dict[tuple[str, str, str], Row]:
    rows = model.explain().rows if model else []
    return {(it.subject, it.effect, it.conditions): it for it in rows if it.hits and not it.idle}

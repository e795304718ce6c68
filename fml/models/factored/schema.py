"""A target is one variable that a step predicts, with its features and its possible effects."""

import msgspec

from fml.models.core.table import Amount, Count, Int32, Leaf

ENDING = -1  # the variable of the episode's end; the variables of the state count up from 0


class RawFeature(msgspec.Struct, frozen=True, array_like=True):
    """A number that is read from a slot, as `arrays/compiled/layout.py` describes."""

    slot: Count
    test: Count = 0  # `PLAIN`, `EQUALS`, `AROUND` or `HINGE`
    value: float = 0.0  # the argument of the test
    centre: float = 0.0  # is subtracted in a trend
    low: float = 0.0  # a product in a trend clips the feature to [low, high]
    high: float = 1.0


class Effect(msgspec.Struct, frozen=True, array_like=True):
    """What a label means: the new value is `amount`, plus the old value and the trend if set."""

    amount: float = 0.0
    adds_old: bool = False
    adds_trend: bool = False


STAYS = Effect(adds_old=True)


class Term(msgspec.Struct, array_like=True):
    """A summand of a trend: `weight` times the product of some features."""

    weight: float
    factors: list[Count]  # places in the target's features


class Target(msgspec.Struct):
    """In its tree, `Feature.raw` is a place in `features`, and a label a place in `effects`."""

    variable: Int32 = msgspec.field(name="target")  # numbered as its schema says
    features: list[RawFeature] = msgspec.field(name="inputs")  # none if the schema numbers them
    effects: list[Effect] = msgspec.field(name="answers")
    trend: list[Term] = []  # a regression of the change; the tree then predicts its residual
    scatter: Amount = 0.0  # the mean absolute residual, in the variable's unit

    def typical_effect(self, leaf: Leaf) -> Effect:
        """Return the most likely effect. All bins of residuals count as one, with their mean."""
        effects = [self.effects[label] for label in leaf.labels]
        bins = [it for it in zip(effects, leaf.probabilities, strict=True) if it[0].adds_trend]
        share = sum(probability for _, probability in bins)
        if share < leaf.probabilities[0] or not share:
            return effects[0]
        mean = sum(effect.amount * probability for effect, probability in bins) / share
        return Effect(mean, adds_old=True, adds_trend=True)

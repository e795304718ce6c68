"""Choose a label by Bayes' rule, given an observation or an uncertain past.

The posterior of label y is `P(y) L(y)`. The prior P is the tree's leaf. If the target reads an
unknown, it is `sum_c P(c) P(y | c)` over that unknown's candidates c. L is the `likelihood` of the
observation; without one, it is 1 for the likeliest label and 0 for the others. Then `P(c)` is
multiplied by `sum_y P(y | c) L(y) + 0.001` and normalised. Of several unknowns, each is summed
over in turn, with the others at their likeliest.
"""

import math

from fml.models.objects.compiled import recording
from fml.models.objects.compiled.board import bit
from fml.models.objects.compiled.candidates import assume, assume_likeliest, span
from fml.models.objects.compiled.codes import AVATARS, Stage
from fml.models.objects.compiled.inlining import keep_apart
from fml.models.objects.compiled.layout import Actor, Model, Node, TargetInfo, World
from fml.models.objects.compiled.likelihood import is_observed, likelihood
from fml.models.objects.compiled.trees import call_estimator, find_leaf, read_raws
from fml_engine.contract.compiled.generator import next_float
from fml_engine.contract.compiled.jit import kernel

_MODEL_ERROR = 1e-3  # added to each likelihood, so that one wrong leaf rules nothing out
NEGLIGIBLE = 0.2  # of the best explanation's probability; one below is never drawn


@kernel
def _span_read(world: World, actor: Actor, info: TargetInfo, type_id: int) -> tuple[int, int]:
    """Return the range of candidates of a type's births, or of the actor's history for type -1.

    It is empty if the target does not read that unknown.
    """
    if type_id < 0 and info.reads_history:
        return span(world, actor.slot)
    if type_id >= 0 and info.births_read & bit(type_id):
        return span(world, ~type_id)
    return 0, 0


@kernel
def _probability_of(model: Model, leaf: Node, entry: int) -> float:
    before = model.leaf_entries[entry - 1].cumulative if entry > leaf.low else 0.0
    return model.leaf_entries[entry].cumulative - before


@kernel
def _add_prediction(model: Model, world: World, info: TargetInfo, leaf: Node, share: float) -> None:
    """Add a leaf's distribution, times a share, to `world.probabilities`.

    An estimator gives only a label, so when conditioning the tree is used in its place.
    """
    if info.estimator and not world.conditioning:
        world.probabilities[call_estimator(world, info)] += share
        return
    for entry in range(leaf.low + 0, leaf.high + 1):
        label = model.leaf_entries[entry].label
        world.probabilities[label] += share * _probability_of(model, leaf, entry)


@kernel
def _draw(world: World, count: int, quantile: float, cutoff: float) -> int:
    """Return the label at a quantile of the posterior, and leave the remainder in `world.draw`."""
    total = 0.0
    for label in range(count):
        weight = world.probabilities[label] * world.likelihoods[label]
        total += weight if weight >= cutoff else 0.0
    left, chosen = quantile * total, 0
    for label in range(count):
        weight = world.probabilities[label] * world.likelihoods[label]
        if weight > 0 and weight >= cutoff:
            chosen, world.draw = label, min(left / weight, 1 - 1e-9)
            left -= weight
            if left < 0:
                break
    return chosen


@kernel
def _explain(model: Model, world: World, actor: Actor, info: TargetInfo) -> int:
    """Return a label that explains the observation, or -1 if none does.

    A move is drawn from the posterior, and any other label is its mode. If the model allows no
    explanation, that is a surprise, and the label with the highest likelihood is taken.
    """
    best, most, total = -1, 0.0, 0.0
    for sweep in range(2):
        for label in range(info.effect_count):
            prior = 1.0 if sweep else world.probabilities[label]
            world.likelihoods[label] = likelihood(model, world, actor, info, label) if prior else 0
            weight = prior * world.likelihoods[label]
            total += 0.0 if sweep else weight
            if weight > most:
                best, most = label, weight
            if sweep and most == 1:
                break
        if total:
            break
    world.is_unexpected = not total
    world.contradicted |= not total
    world.unexplained |= best < 0
    if info.stage == Stage.FATE.value:
        actor.fate_probability = total
    if total < 1:
        world.log_likelihood += math.log(total + _MODEL_ERROR)
    if not total and (actor.slot == world.actors[0].slot or actor.met & model.sets[AVATARS]):
        world.surprised = True
    if info.stage != Stage.MOVE.value:
        return best
    quantile = world.draw = next_float(world.header.generator)
    return _draw(world, info.effect_count, quantile, NEGLIGIBLE * most) if total else best


@kernel
def infer(model: Model, world: World, actor: Actor, info: TargetInfo, leaf: Node) -> int:
    """Return a label, update the candidates and record a row. The actor has reached `leaf`."""
    keep_apart()
    for label in range(info.effect_count):
        world.probabilities[label] = 0.0
    last_type = model.type_count if info.births_read and world.candidate_count else 0
    marginalised, estimating = False, info.estimator != 0 and not world.conditioning
    for type_id in range(-1, last_type):
        first, end = _span_read(world, actor, info, type_id)
        for index in range(first, end):
            assume(world, world.candidates[index])
            if estimating:
                read_raws(model, world, actor, info)
            share = float(world.candidates[index].probability)
            _add_prediction(model, world, info, find_leaf(model, world, actor, info), share)
        if first < end:
            assume_likeliest(world, first, end)
            marginalised = True
    if not marginalised:
        if estimating:
            read_raws(model, world, actor, info)
        _add_prediction(model, world, info, leaf, 1.0)

    chosen = 0
    if world.conditioning:
        chosen = _explain(model, world, actor, info)
    else:
        for label in range(info.effect_count):
            if world.probabilities[label] > world.probabilities[chosen]:
                chosen = label

    for type_id in range(-1, last_type if marginalised else -1):
        first, end = _span_read(world, actor, info, type_id)
        total = 0.0
        for index in range(first, end):
            candidate, fit = world.candidates[index], _MODEL_ERROR
            assume(world, candidate)
            reached = find_leaf(model, world, actor, info)
            for entry in range(reached.low + 0, reached.high + 1):
                label = model.leaf_entries[entry].label + 0
                weight = 1.0 if label == chosen else 0.0
                if world.conditioning:
                    weight = likelihood(model, world, actor, info, label)
                fit += weight * _probability_of(model, reached, entry)
            candidate.probability *= fit
            total += candidate.probability
        for index in range(first, end):
            world.candidates[index].probability /= total
        if first < end:
            assume_likeliest(world, first, end)

    recording_now = model.recorder.enabled and not world.trial and chosen >= 0
    if recording_now and (model.recorder.keeps_guesses or is_observed(world, actor, info.stage)):
        kind = 0 if likelihood(model, world, actor, info, 0) >= NEGLIGIBLE else 1 + chosen
        start = recording.begin_row(model, world, actor, info, leaf, kind)
        if start >= 0:
            for label in range(info.effect_count):
                world.likelihoods[label] = likelihood(model, world, actor, info, label)
            read_raws(model, world, actor, info)
            recording.finish_row(model, world, info, start, chosen)
    return max(chosen, 0)

"""Predict a target that reads unknowns, and update their candidates by Bayes' rule.

The label y maximises `sum_c P(c) P(y | c)` over an unknown's candidates c, where the tree gives
`P(y | c)`. Then `P(c)` is multiplied by `P(Y | c) + 0.001` and normalised. Y is that label or,
when conditioning on an observation, all labels that are consistent with it. Of several unknowns,
each is summed over in turn, with the others at their likeliest.
"""

from fml.models.objects.compiled.board import bit
from fml.models.objects.compiled.candidates import assume, assume_likeliest, span
from fml.models.objects.compiled.consistency import is_consistent
from fml.models.objects.compiled.layout import LABEL_BINS, Actor, Model, TargetInfo, World
from fml.models.objects.compiled.trees import call_estimator, find_leaf
from fml_engine.contract.compiled.jit import kernel

_MODEL_ERROR = 1e-3  # added to each likelihood, so that one wrong leaf rules no candidate out


@kernel
def _span_read(world: World, actor: Actor, info: TargetInfo, type_id: int) -> tuple[int, int]:
    """Return the range of candidates of a type's births, or of the actor's history for type -1.

    It is empty if the target does not read that unknown.
    """
    if type_id < 0 and info.reads_history:
        return span(world, int(actor.slot))
    if type_id >= 0 and info.births_read & bit(type_id):
        return span(world, ~type_id)
    return 0, 0


@kernel
def _add_label(world: World, label: int, probability: float) -> None:
    """Add probability to a label in `world.labels`."""
    for index in range(world.label_count):
        if world.labels[index] == label:
            world.probabilities[index] += probability
            return
    if world.label_count < LABEL_BINS:
        world.labels[world.label_count], world.probabilities[world.label_count] = label, probability
        world.label_count += 1


@kernel
def _probability_of(model: Model, first: int, entry: int) -> float:
    """Return the probability of a leaf entry. `first` is the first entry of its leaf."""
    before = model.leaf_entries[entry - 1].cumulative if entry > first else 0.0
    return model.leaf_entries[entry].cumulative - before


@kernel
def _add_prediction(model: Model, world: World, actor: Actor, target: int, weight: float) -> None:
    """Add the predicted distribution, times a weight, to `world.labels`.

    An estimator gives only a label, so when conditioning the tree is used in its place.
    """
    if model.targets[target].estimator and not world.conditioning:
        _add_label(world, call_estimator(model, world, actor, target), weight)
        return
    leaf = find_leaf(model, world, actor, target)
    for entry in range(leaf.low, leaf.high + 1):
        probability = _probability_of(model, leaf.low, entry)
        _add_label(world, int(model.leaf_entries[entry].label), weight * probability)


@kernel
def _choose_label(model: Model, world: World, actor: Actor, info: TargetInfo) -> int:
    """Return the likeliest possible label, and reduce `world.labels` to the set Y."""
    best, most, kept = int(world.labels[0]), -1.0, 0
    for index in range(world.label_count):
        label = int(world.labels[index])
        if not world.conditioning or is_consistent(model, world, actor, info, label):
            if world.probabilities[index] > most:
                best, most = label, world.probabilities[index]
            world.labels[kept] = label
            kept += 1
    world.label_count = kept
    if not world.conditioning:
        world.labels[0], world.label_count = best, 1
    return best


@kernel
def _likelihood(model: Model, world: World, actor: Actor, target: int) -> float:
    """Return `P(Y | c)` plus the model error, for the candidate c that is assumed."""
    leaf, total = find_leaf(model, world, actor, target), _MODEL_ERROR
    for entry in range(leaf.low, leaf.high + 1):
        for index in range(world.label_count):
            if world.labels[index] == model.leaf_entries[entry].label:
                total += _probability_of(model, leaf.low, entry)
    return total


@kernel
def _update(model: Model, world: World, actor: Actor, target: int, first: int, end: int) -> None:
    """Apply Bayes' rule to the candidates of one unknown, and assume the likeliest."""
    total = 0.0
    for index in range(first, end):
        candidate = world.candidates[index]
        assume(world, candidate)
        candidate.probability *= _likelihood(model, world, actor, target)
        total += candidate.probability
    for index in range(first, end):
        world.candidates[index].probability /= total
    assume_likeliest(world, first, end)


@kernel
def predict_marginal(model: Model, world: World, actor: Actor, target: int) -> int:
    """Return the label with the highest marginal probability, and update the candidates."""
    info = model.targets[target]
    type_count = model.type_count if info.births_read else 0
    world.label_count = 0
    for type_id in range(-1, type_count):
        first, end = _span_read(world, actor, info, type_id)
        for index in range(first, end):
            assume(world, world.candidates[index])
            _add_prediction(model, world, actor, target, float(world.candidates[index].probability))
        if first < end:
            assume_likeliest(world, first, end)
    if not world.label_count:
        _add_prediction(model, world, actor, target, 1.0)
    label = _choose_label(model, world, actor, info)
    for type_id in range(-1, type_count):
        first, end = _span_read(world, actor, info, type_id)
        if first < end:
            _update(model, world, actor, target, first, end)
    return label

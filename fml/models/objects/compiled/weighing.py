"""Answer a question that reads unknowns, and update their candidates by Bayes' rule.

The answer maximises `sum_c P(c) P(answer | c)` over an unknown's candidates c. Of several
unknowns, each is summed over in turn, with the others at their likeliest.
"""

from fml.models.objects.compiled.agreement import agrees
from fml.models.objects.compiled.board import bit
from fml.models.objects.compiled.candidates import assume, assume_likeliest, span
from fml.models.objects.compiled.layout import LABEL_BINS, Model, Part, Question, World
from fml.models.objects.compiled.predictors import consult, find_leaf
from fml_engine.contract.compiled.jit import kernel

_MODEL_ERROR = 1e-3  # added to each likelihood, so that one wrong leaf rules no candidate out


@kernel
def _span_read(world: World, part: Part, asked: Question, kind: int) -> tuple[int, int]:
    """Return the candidates of a type's births, or of the sprite for type -1, if they are read."""
    if kind < 0 and asked.reads_history:
        return span(world, int(part.slot))
    if kind >= 0 and asked.births_read & bit(kind):
        return span(world, ~kind)
    return 0, 0


@kernel
def _add_chance(world: World, label: int, chance: float) -> None:
    for index in range(world.label_count):
        if world.labels[index] == label:
            world.chances[index] += chance
            return
    if world.label_count < LABEL_BINS:
        world.labels[world.label_count], world.chances[world.label_count] = label, chance
        world.label_count += 1


@kernel
def _chance_of(model: Model, first: int, option: int) -> float:
    """`first` is the first option of the leaf."""
    before = model.options[option - 1].cumulative if option > first else 0.0
    return model.options[option].cumulative - before


@kernel
def _add_chances(model: Model, world: World, part: Part, question: int, weight: float) -> None:
    """An estimator gives no chances, so it casts one vote, and the tree judges observations."""
    if model.questions[question].oracle and not world.observing:
        _add_chance(world, consult(model, world, part, question), weight)
        return
    leaf = find_leaf(model, world, part, question)
    for option in range(leaf.low, leaf.high + 1):
        chance = _chance_of(model, leaf.low, option)
        _add_chance(world, int(model.options[option].label), weight * chance)


@kernel
def _choose(model: Model, world: World, part: Part, asked: Question) -> int:
    """Return the likeliest label, and keep only those that may be true: it, or all that agree."""
    best, most, kept = int(world.labels[0]), -1.0, 0
    for index in range(world.label_count):
        label = int(world.labels[index])
        if not world.observing or agrees(model, world, part, asked, label):
            if world.chances[index] > most:
                best, most = label, world.chances[index]
            world.labels[kept] = label
            kept += 1
    world.label_count = kept
    if not world.observing:
        world.labels[0], world.label_count = best, 1
    return best


@kernel
def _likelihood(model: Model, world: World, part: Part, question: int) -> float:
    """Return the tree's chance of the labels that `_choose` kept."""
    leaf, total = find_leaf(model, world, part, question), _MODEL_ERROR
    for option in range(leaf.low, leaf.high + 1):
        for index in range(world.label_count):
            if world.labels[index] == model.options[option].label:
                total += _chance_of(model, leaf.low, option)
    return total


@kernel
def _update(model: Model, world: World, part: Part, question: int, first: int, end: int) -> None:
    total = 0.0
    for index in range(first, end):
        candidate = world.candidates[index]
        assume(world, candidate)
        candidate.probability *= _likelihood(model, world, part, question)
        total += candidate.probability
    for index in range(first, end):
        world.candidates[index].probability /= total
    assume_likeliest(world, first, end)


@kernel
def weigh(model: Model, world: World, part: Part, question: int) -> int:
    """Return the likeliest answer; while observing, the likeliest of those that agree."""
    asked = model.questions[question]
    kinds = model.type_count if asked.births_read else 0
    world.label_count = 0
    for kind in range(-1, kinds):
        first, end = _span_read(world, part, asked, kind)
        for index in range(first, end):
            assume(world, world.candidates[index])
            _add_chances(model, world, part, question, float(world.candidates[index].probability))
        if first < end:
            assume_likeliest(world, first, end)
    if not world.label_count:
        _add_chances(model, world, part, question, 1.0)
    label = _choose(model, world, part, asked)
    for kind in range(-1, kinds):
        first, end = _span_read(world, part, asked, kind)
        if first < end:
            _update(model, world, part, question, first, end)
    return label

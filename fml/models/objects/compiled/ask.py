"""Answer a question: from its tree in play, or from the lesson in training."""

from fml.models.objects.compiled.board import bit
from fml.models.objects.compiled.codes import MAX_PROBES, TYPE_SLOTS
from fml.models.objects.compiled.layout import (
    LABEL_BINS,
    LESSON_CELLS,
    SCORE_QUESTION,
    Lesson,
    Model,
    Part,
    World,
)
from fml.models.objects.compiled.predictors import consult, find_leaf
from fml.models.objects.compiled.probes import read
from fml.models.objects.compiled.weighing import weigh
from fml_engine.contract.compiled.generator import next_float
from fml_engine.contract.compiled.jit import kernel

ROW_HEAD = 4


@kernel
def _begin_row(lesson: Lesson, question: int, label: int, subject: int, length: int) -> int:
    """Count a row. Return where its probes go, or -1 if it is not to be written."""
    start = lesson.cell_count
    lesson.asked[question][label % LABEL_BINS] += 1
    if next_float(lesson.generator) >= lesson.keep[question][label % LABEL_BINS]:
        return -1
    if start + ROW_HEAD + MAX_PROBES > LESSON_CELLS:
        return -1
    lesson.row_starts[lesson.row_count] = start
    lesson.row_count += 1
    lesson.cells[start], lesson.cells[start + 1] = question, label
    lesson.cells[start + 2], lesson.cells[start + 3] = lesson.frame, subject
    lesson.cell_count = start + ROW_HEAD + length
    return start + ROW_HEAD


@kernel
def _write_down(model: Model, world: World, part: Part, question: int, truth: int) -> None:
    asked = model.questions[question]
    subject = world.sprites[part.slot].id
    start = _begin_row(model.lesson, question, truth, subject, asked.probe_count)
    for index in range(asked.probe_count if start >= 0 else 0):
        model.lesson.cells[start + index] = read(model, world, part, asked.probes[index])


@kernel
def _trace(lesson: Lesson, first: int, second: int, third: int) -> None:
    """A leaf is its first option, the type that asked and 0; a reward is ~event, subject, other."""
    at = lesson.cell_count
    if at + 3 <= LESSON_CELLS:
        lesson.cells[at], lesson.cells[at + 1], lesson.cells[at + 2] = first, second, third
        lesson.cell_count = at + 3


@kernel
def ask(model: Model, world: World, part: Part, question: int, truth: int) -> int:
    """Return a label. `truth` is the lesson's answer, and means nothing in play."""
    if model.lesson.teaching:
        _write_down(model, world, part, question, truth)
        return truth
    weighed = weigh(model, world, part, question) if world.candidate_count else 0
    leaf = find_leaf(model, world, part, question)
    if leaf.threshold < world.header.evidence:
        world.header.evidence, world.weakest_leaf = leaf.threshold, leaf.low
    if model.questions[question].oracle:
        return weighed if world.candidate_count else consult(model, world, part, question)
    option = leaf.low
    if world.tracing:
        _trace(model.lesson, option, part.type, 0)
    if world.candidate_count:
        return weighed
    if option < leaf.high and not world.likeliest:
        draw = next_float(world.header.generator)
        while option < leaf.high and draw >= model.options[option].cumulative:
            option += 1
    return model.options[option].label


@kernel
def pay(model: Model, world: World, event: int, subject: int, others: int) -> None:
    """Add to the score what an `Event` is worth, once for each type in `others`."""
    if model.lesson.teaching and others:
        start = _begin_row(model.lesson, SCORE_QUESTION, event, subject, 1)
        if start >= 0:
            model.lesson.cells[start] = others
    paid = others & model.scoring[event][subject]
    for other in range(TYPE_SLOTS - 1 if paid else 0):
        if paid & bit(other):
            world.header.score += model.rewards[event][subject][other]
            if world.tracing:
                _trace(model.lesson, ~event, subject, other)

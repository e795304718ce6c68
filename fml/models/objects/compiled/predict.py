"""Predict a target's label: from its tree in play, or by teacher forcing in training."""

from fml.models.objects.compiled import layout
from fml.models.objects.compiled.board import bit
from fml.models.objects.compiled.codes import MAX_RAW_FEATURES, TYPE_SLOTS
from fml.models.objects.compiled.inference import predict_marginal
from fml.models.objects.compiled.layout import LABEL_BINS, Actor, Model, Recorder, World
from fml.models.objects.compiled.raw_features import read
from fml.models.objects.compiled.trees import call_estimator, find_leaf
from fml_engine.contract.compiled.generator import next_float
from fml_engine.contract.compiled.jit import kernel

ROW_HEAD = 4  # words before the raw values of a recorded row


@kernel
def _begin_row(recorder: Recorder, target: int, label: int, subject: int, length: int) -> int:
    """Count a row, and return where its raw values go; -1 if it is subsampled away or won't fit."""
    start = recorder.word_count
    recorder.label_counts[target][label % LABEL_BINS] += 1
    if next_float(recorder.generator) >= recorder.keep_rates[target][label % LABEL_BINS]:
        return -1
    if start + ROW_HEAD + MAX_RAW_FEATURES > layout.RECORDER_WORDS:
        return -1
    recorder.row_starts[recorder.row_count] = start
    recorder.row_count += 1
    recorder.words[start], recorder.words[start + 1] = target, label
    recorder.words[start + 2], recorder.words[start + 3] = recorder.frame, subject
    recorder.word_count = start + ROW_HEAD + length
    return start + ROW_HEAD


@kernel
def _record_row(model: Model, world: World, actor: Actor, target: int, true_label: int) -> None:
    info = model.targets[target]
    subject = world.sprites[actor.slot].id
    start = _begin_row(model.recorder, target, true_label, subject, info.raw_count)
    for index in range(info.raw_count if start >= 0 else 0):
        model.recorder.words[start + index] = read(model, world, actor, info.raw_features[index])


@kernel
def _trace(recorder: Recorder, first: int, second: int, third: int) -> None:
    """Log three words for an explanation.

    They are (first entry, actor's type, 0) for a leaf, and (~event, subject, other) for a reward.
    """
    at = recorder.word_count
    if at + 3 <= layout.RECORDER_WORDS:
        recorder.words[at], recorder.words[at + 1], recorder.words[at + 2] = first, second, third
        recorder.word_count = at + 3


@kernel
def predict(model: Model, world: World, actor: Actor, target: int, true_label: int) -> int:
    """Return a label of a target for an actor, and lower `header.evidence` to its leaf's cases.

    The label is sampled from the leaf, or is its likeliest if `world.likeliest` is set. Under
    teacher forcing it is `true_label`, which means nothing otherwise.
    """
    if model.recorder.teacher_forcing:
        _record_row(model, world, actor, target, true_label)
        return true_label
    marginal = predict_marginal(model, world, actor, target) if world.candidate_count else 0
    leaf = find_leaf(model, world, actor, target)
    if leaf.threshold < world.header.evidence:
        world.header.evidence, world.weakest_leaf = leaf.threshold, leaf.low
    if model.targets[target].estimator:
        return marginal if world.candidate_count else call_estimator(model, world, actor, target)
    entry = leaf.low
    if world.tracing:
        _trace(model.recorder, entry, actor.type, 0)
    if world.candidate_count:
        return marginal
    if entry < leaf.high and not world.likeliest:
        draw = next_float(world.header.generator)
        while entry < leaf.high and draw >= model.leaf_entries[entry].cumulative:
            entry += 1
    return model.leaf_entries[entry].label


@kernel
def add_reward(model: Model, world: World, event: int, subject: int, others: int) -> None:
    """Add the rewards of an `Event` to the score, one for each type in `others`."""
    if model.recorder.teacher_forcing and others:
        start = _begin_row(model.recorder, layout.SCORE_TARGET, event, subject, 1)
        if start >= 0:
            model.recorder.words[start] = others
    rewarded = others & model.scoring[event][subject]
    for other in range(TYPE_SLOTS - 1 if rewarded else 0):
        if rewarded & bit(other):
            world.header.score += model.rewards[event][subject][other]
            if world.tracing:
                _trace(model.recorder, ~event, subject, other)

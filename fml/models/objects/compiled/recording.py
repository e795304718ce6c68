"""Record the predictions of a conditioned step as training rows.

A row is `ROW_HEAD` words, the target's raw values, and each label's likelihood in thousandths. The
head is: the target, the label that the step chose, the frame, the sprite's id, its type, the
stratum, and the row's priority.

Rows are subsampled in two strata, by whether "nothing happens" explains them. A row is kept if its
random priority is below its stratum's rate, which falls as the stratum grows; the caller drops
those above the final rate. The first few rows of each situation are all kept, in a third stratum,
so that a rare exception is never lost; but not in a random leaf, whose shares that would distort.
Once that stratum is full, it still takes the first rows of each contact with a type.
"""

from fml.models.objects.compiled.codes import Stage
from fml.models.objects.compiled.layout import (
    RECORDER_WORDS,
    SIGNATURE_BINS,
    Actor,
    Model,
    Node,
    TargetInfo,
    World,
)
from fml_engine.contract.compiled.generator import next_bits
from fml_engine.contract.compiled.header import mix
from fml_engine.contract.compiled.jit import kernel

ROW_HEAD = 7
UNCHANGED, CHANGED, RARE = range(3)  # the strata
SCORING = 3  # stands for the stratum in a tick that scored, whose rows are kept or dropped together
PRIORITY_BITS = 24
THOUSAND = 1000
_RARE_ROWS = 6  # of one situation
_MANY_CASES = 200  # of a leaf with several labels, which is then taken to be random


@kernel
def _signature(model: Model, world: World, actor: Actor, info: TargetInfo, leaf: Node) -> int:
    """Hash an actor's situation: its type, its contacts and, if it has any, the avatar's state."""
    signature = mix(mix(mix(mix(1, info.number), actor.type), actor.met), leaf.low + 0)
    signature = mix(mix(signature, actor.stopped_by), actor.fate)
    if info.stage >= Stage.FATE.value:
        signature = mix(signature, world.present ^ world.present_before)
    if actor.slot == world.avatar:
        signature = mix(signature, world.action)
    if actor.met & ~model.types[actor.type].ground or actor.slot == world.avatar:
        signature = mix(signature, world.actors[0].type)
        for resource in range(model.resource_count):
            amount = world.resources[resource]
            signature = mix(signature, amount if model.steady_resources >> resource & 1 else 0)
    return signature


@kernel
def _is_new_contact(model: Model, actor: Actor, info: TargetInfo, kind: int) -> bool:
    """Count an outcome for each type that an actor met, and tell whether one had hardly had it."""
    is_new, type_id, signatures = False, 0, model.recorder.signatures
    while actor.met >> type_id:
        if actor.met >> type_id & 1:
            place = mix(mix(mix(mix(2, info.number), actor.type), type_id), kind) % SIGNATURE_BINS
            if signatures[place] < _RARE_ROWS:
                signatures[place], is_new = signatures[place] + 1, True
        type_id += 1
    return is_new


@kernel
def begin_row(
    model: Model, world: World, actor: Actor, info: TargetInfo, leaf: Node, kind: int
) -> int:
    """Count a prediction, and return where its row begins; -1 if it is not to be recorded.

    `kind` is 0 if "nothing happens" explains the observation, and else 1 + a label that does.
    """
    recorder, wanted = model.recorder, model.recorder.rows_wanted[info.number]
    start, stratum, priority = recorder.word_count, min(kind, CHANGED), 0
    if not wanted or start + ROW_HEAD + info.raw_count + info.effect_count > RECORDER_WORDS:
        recorder.counts[info.number][stratum] += 1
        return -1
    counts = recorder.counts[info.number]
    is_sure = leaf.low == leaf.high or leaf.cases < _MANY_CASES or world.is_unexpected
    place = mix(_signature(model, world, actor, info, leaf), kind) % SIGNATURE_BINS
    is_rare = recorder.signatures[place] < _RARE_ROWS and counts[RARE] < wanted
    if info.stage == Stage.SCORE.value and world.observed.gain:
        if not recorder.score_cases:
            return -1
        stratum, priority = SCORING, int(recorder.score_cases * THOUSAND)
    elif is_sure and (_is_new_contact(model, actor, info, kind) or is_rare):
        recorder.signatures[place] += is_rare
        stratum = RARE
        counts[RARE] += 1
    else:
        counts[stratum] += 1
        priority = next_bits(recorder.generator, PRIORITY_BITS)
        size = max(counts[stratum], recorder.expected[info.number][stratum])
        if priority * size >= wanted << PRIORITY_BITS:
            return -1
    recorder.row_starts[recorder.row_count] = start
    recorder.row_count += 1
    recorder.word_count = start + ROW_HEAD + info.raw_count + info.effect_count
    words = recorder.words
    words[start], words[start + 2] = info.number, recorder.frame
    words[start + 3], words[start + 4] = world.board.sprites[actor.slot].id, actor.type
    words[start + 5], words[start + 6] = stratum, priority
    return start


@kernel
def finish_row(model: Model, world: World, info: TargetInfo, start: int, label: int) -> None:
    """Fill a row from `world.raw_values` and `world.likelihoods`."""
    words = model.recorder.words
    words[start + 1] = label
    for index in range(info.raw_count):
        words[start + ROW_HEAD + index] = world.raw_values[index]
    for index in range(info.effect_count):
        words[start + ROW_HEAD + info.raw_count + index] = int(world.likelihoods[index] * THOUSAND)


@kernel
def trace(model: Model, leaf: Node) -> None:
    """Log for an explanation that a step used a leaf, by the leaf's first entry."""
    recorder = model.recorder
    if recorder.word_count < RECORDER_WORDS:
        recorder.words[recorder.word_count] = leaf.low
        recorder.word_count += 1

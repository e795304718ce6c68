"""While exploring, a step that does something untried counts as a win, so planners seek it."""

from fml.models.objects.compiled.board import bit
from fml.models.objects.compiled.codes import NOBODY, SHOT_CATEGORY
from fml.models.objects.compiled.layout import TRIALS, Model, World
from fml.models.objects.compiled.parts import USE
from fml.models.objects.compiled.probes import look
from fml_engine.contract.compiled.header import NO_OUTCOME, WIN, mix
from fml_engine.contract.compiled.jit import kernel

_MET, _MET_NOW, _PUSHED_AT, _USED_ON, _TOUCHED, _FEWER, _UNSURE, _WON = range(1, 9)
_RARE = 2  # sprites of a type; what so few do may depend on all else, as with a door
_FEW = 8  # sprites of a type; fewer still may end the game
_WEAK_EVIDENCE = 3


@kernel
def _is_untried(model: Model, key: int, times: int) -> bool:
    curiosity = model.curiosity
    tried = int(curiosity.tried[key % TRIALS])
    if curiosity.marking and tried < times:
        curiosity.tried[key % TRIALS] = tried + 1
    return tried < times


@kernel
def _any_untried(model: Model, key: int, types: int, times: int) -> bool:
    found = False
    for kind in range(model.type_count if types else 0):
        if types & bit(kind):
            found |= _is_untried(model, mix(key, model.kinds[kind].key), times)
    return found


@kernel
def _avatar_tries(model: Model, world: World) -> bool:
    part = world.parts[0]
    holding = situation = int(model.kinds[part.type].key)
    for stock in range(1, model.stock_count):
        holding = mix(holding, world.stocks[stock] > 0)
        situation = mix(situation, world.stocks[stock])
    rare = 0
    for kind in range(model.type_count):
        if world.present_before & bit(kind) and model.kinds[kind].category != SHOT_CATEGORY:
            situation = mix(situation, model.kinds[kind].key * (not model.kinds[kind].active))
            rare |= bit(kind) * (world.counts[kind] <= _RARE)
    found = _any_untried(model, mix(holding, _MET), world.met, 2)
    found |= _any_untried(model, mix(situation, _MET_NOW), world.met & rare, 1)
    if world.action == USE:
        found |= _any_untried(model, mix(holding, _USED_ON), look(model, world, part, 1, 0), 2)
    if part.bumped & model.pushable:
        key = mix(mix(holding, _PUSHED_AT), part.bumped)
        found |= _any_untried(model, key, look(model, world, part, 2, 0), 3)
    return found


@kernel
def reward_novelty(model: Model, world: World) -> None:
    """Call at the end of a step. A win that has been had a few times is a mere ending."""
    header, found = world.header, _is_novel(model, world)
    if header.outcome == WIN:
        key = mix(mix(model.curiosity.level, model.curiosity.fit), _WON)
        found |= _is_untried(model, key, 2)
        header.outcome = NO_OUTCOME
    if found:
        header.outcome, header.evidence, header.done = WIN, 1.0, True
        model.curiosity.found = True


@kernel
def _is_novel(model: Model, world: World) -> bool:
    if world.parts[0].slot == NOBODY:
        return False
    found = _avatar_tries(model, world)
    for index in range(1, world.part_count):
        part = world.parts[index]
        if part.pushed or model.kinds[part.type].category == SHOT_CATEGORY:
            found |= _any_untried(
                model, mix(model.kinds[part.type].key, _TOUCHED), part.touching, 2
            )
    for kind in range(model.type_count if world.gone else 0):
        shrank = world.gone & bit(kind) and world.counts[kind] < _FEW
        if shrank and model.kinds[kind].category != SHOT_CATEGORY:
            key = mix(mix(model.curiosity.level, _FEWER), world.counts[kind])
            found |= _any_untried(model, key, bit(kind), 1)
    if world.header.evidence < _WEAK_EVIDENCE:
        key = mix(mix(model.curiosity.fit, _UNSURE), world.weakest_leaf)
        found |= _is_untried(model, key, 2)
    return found

"""Count-based exploration: a step that does something untried is a win, so planners seek it.

Each thing that a step does is hashed to a counter, and is novel until that reaches 1 to 3:
* the avatar's contacts and uses, by the other type and by which resources it holds;
* its contacts with rare types, by the exact resources and by the sleeping types on the board;
* the contacts of shots and of pushed sprites;
* each low count that a type falls to, each leaf with little evidence, and a real win.
"""

from fml.models.objects.compiled.actors import USE
from fml.models.objects.compiled.board import bit
from fml.models.objects.compiled.codes import FORWARD, NOBODY, SHOT_CATEGORY
from fml.models.objects.compiled.layout import TRIAL_BINS, Model, World
from fml.models.objects.compiled.selectors import look
from fml_engine.contract.compiled.header import NO_OUTCOME, WIN, mix
from fml_engine.contract.compiled.jit import kernel

_MET, _MET_NOW, _USED_ON, _TOUCHED, _FEWER, _UNSURE, _WON = range(1, 8)  # salts
_RARE = 2  # sprites of a type; what so few do may depend on all else, as with a door
_FEW = 8  # sprites of a type; fewer still may end the game
_WEAK_EVIDENCE = 3  # training cases


@kernel
def _is_untried(model: Model, world: World, key: int, times: int) -> bool:
    """Tell whether a key was tried fewer than `times` times, and count an observed try."""
    curiosity = model.curiosity
    tried = int(curiosity.tried[key % TRIAL_BINS])
    if world.conditioning and tried < times:
        curiosity.tried[key % TRIAL_BINS] = tried + 1
    return tried < times


@kernel
def _any_untried(model: Model, world: World, key: int, types: int, times: int) -> bool:
    """Apply `_is_untried` to a key combined with each of some types."""
    novel = False
    for type_id in range(model.type_count if types else 0):
        if types & bit(type_id):
            novel |= _is_untried(model, world, mix(key, model.types[type_id].key), times)
    return novel


@kernel
def _avatar_is_novel(model: Model, world: World) -> bool:
    actor = world.actors[0]
    holding = situation = model.types[actor.type].key
    for resource in range(1, model.resource_count):
        holding = mix(holding, int(world.resources[resource] > 0))
        situation = mix(situation, world.resources[resource] + 0)
    rare = 0
    for type_id in range(model.type_count):
        if world.present_before & bit(type_id) and model.types[type_id].category != SHOT_CATEGORY:
            if not model.types[type_id].active:
                situation = mix(situation, model.types[type_id].key)
            if world.counts[type_id] <= _RARE:
                rare |= bit(type_id)
    novel = _any_untried(model, world, mix(holding, _MET), world.avatar_contacts, 2)
    novel |= _any_untried(model, world, mix(situation, _MET_NOW), world.avatar_contacts & rare, 1)
    if world.action == USE:
        ahead = look(model, world, actor, FORWARD, model.block)
        novel |= _any_untried(model, world, mix(holding, _USED_ON), ahead, 2)
    return novel


@kernel
def reward_novelty(model: Model, world: World) -> None:
    """End a novel step with a win. A real win that is no longer novel only ends the episode."""
    header, novel = world.header, _is_novel(model, world)
    if header.outcome == WIN:
        key = mix(mix(model.curiosity.level, model.curiosity.fit), _WON)
        novel |= _is_untried(model, world, key, 2)
        header.outcome = NO_OUTCOME
    if novel:
        header.outcome, header.evidence, header.done = WIN, 1.0, True
        model.curiosity.found |= world.conditioning


@kernel
def _is_novel(model: Model, world: World) -> bool:
    if world.actors[0].slot == NOBODY:
        return False
    novel = _avatar_is_novel(model, world)
    for index in range(1, world.actor_count):
        actor = world.actors[index]
        if actor.carried or model.types[actor.type].category == SHOT_CATEGORY:
            key = mix(model.types[actor.type].key, _TOUCHED)
            novel |= _any_untried(model, world, key, actor.met, 3)
    for type_id in range(model.type_count if world.gone else 0):
        shrank = world.gone & bit(type_id) and world.counts[type_id] < _FEW
        if shrank and model.types[type_id].category != SHOT_CATEGORY:
            key = mix(mix(model.curiosity.level, _FEWER), world.counts[type_id] + 0)
            novel |= _any_untried(model, world, key, bit(type_id), 1)
    if world.header.evidence < _WEAK_EVIDENCE:
        key = mix(mix(model.curiosity.fit, _UNSURE), world.weakest_leaf)
        novel |= _is_untried(model, world, key, 2)
    return novel

"""Count-based exploration: a step that does something untried is a win, so planners seek it.

The goals are those of EMPA (Tsividis et al., 2021). Each thing that a step does is hashed to a
counter, and is novel until it has been observed once, or two or three times if `thorough`:

* the avatar's contacts and uses, by its own type, the other type and which resources it holds;
* its contacts with rare types, by the exact resources;
* the contacts of every other sprite that moves, by the two types;
* each amount that a resource rises to, which finds its limit;
* each low count that a type falls to on a level, since emptying it may be the way to win;
* if `thorough`, each leaf with little evidence, and a real win.

`Seeking.UNTRIED_HERE` adds the contacts with rare types by the sleeping types on the board, and
every step that leaves fewer of a type than there have been in the episode. Only `Seeking.FATAL`
takes a step for novel that the model expects to lose the game.
"""

from fml.models.objects.compiled.actors import USE
from fml.models.objects.compiled.board import bit
from fml.models.objects.compiled.codes import FORWARD, NOBODY, SHOT_CATEGORY, Seeking, Stage
from fml.models.objects.compiled.layout import TRIAL_BINS, Actor, Model, World
from fml.models.objects.compiled.selectors import look
from fml_engine.contract.compiled.header import LOSS, NO_OUTCOME, WIN, mix
from fml_engine.contract.compiled.jit import kernel

_MET, _MET_NOW, _USED_ON, _TOUCHED, _FEWER, _MORE, _UNSURE, _WON, _TOGETHER = range(1, 10)  # salts
_RARE = 2  # sprites of a type; what so few do may depend on all else, as with a door
_FEW = 8  # sprites of a type; fewer still may end the game
_WEAK_EVIDENCE = 3  # training cases


@kernel
def _is_untried(model: Model, world: World, key: int, times: int) -> bool:
    """Tell whether a key is novel, which takes `times` tries if `thorough`. Count a real one."""
    curiosity = model.curiosity
    tried = int(curiosity.tried[key % TRIAL_BINS])
    is_novel = tried < (times if curiosity.thorough else 1)
    if world.conditioning and is_novel:
        curiosity.tried[key % TRIAL_BINS] = tried + 1
    return is_novel


@kernel
def _any_untried(model: Model, world: World, key: int, types: int, times: int) -> bool:
    """Apply `_is_untried` to a key combined with each of some types."""
    novel = False
    for type_id in range(model.type_count if types else 0):
        if types & bit(type_id):
            novel |= _is_untried(model, world, mix(key, model.types[type_id].key), times)
    return novel


@kernel
def _is_untried_contact(model: Model, world: World, actor: Actor, key: int, times: int) -> bool:
    """Apply `_is_untried` to each type that an actor met, and to all of them together.

    What it met only together with another thing is thus still to be tried alone.
    """
    together, things = mix(key, _TOGETHER), actor.met & ~model.types[actor.type].ground
    for type_id in range(model.type_count if things else 0):
        together += model.types[type_id].key * (things >> type_id & 1)
    novel = things != 0 and _is_untried(model, world, together, 1)
    return _any_untried(model, world, key, actor.met, times) or novel


@kernel
def _avatar_is_novel(model: Model, world: World) -> bool:
    actor, curiosity, novel = world.actors[0], model.curiosity, False
    holding = situation = model.types[actor.type].key
    for resource in range(1, model.resource_count):
        old, new = world.old_resources[resource] + 0, world.resources[resource] + 0
        if old > 0:
            holding, situation = mix(holding, resource), mix(mix(situation, resource), old)
        if new > old and model.steady_resources >> resource & 1:
            novel |= _is_untried(model, world, mix(mix(_MORE, resource), new), 1)
    rare, amounts = 0, situation
    for type_id in range(model.type_count):
        if world.present_before & bit(type_id) and model.types[type_id].category != SHOT_CATEGORY:
            if not model.types[type_id].active:
                situation = mix(situation, model.types[type_id].key)
            if world.counts[type_id] <= _RARE:
                rare |= bit(type_id)
    novel |= _is_untried_contact(model, world, actor, mix(holding, _MET), 2)
    novel |= _any_untried(model, world, mix(amounts, _MET_NOW), actor.met & rare, 1)
    here = _any_untried(model, world, mix(situation, _MET_NOW), actor.met & rare, 1)
    novel |= here and (curiosity.thorough or curiosity.seeking >= Seeking.UNTRIED_HERE.value)
    if world.action == USE:
        ahead = look(model, world, actor, FORWARD, model.block)
        novel |= _any_untried(model, world, mix(holding, _USED_ON), ahead, 2)
    return novel


@kernel
def _dwindling(model: Model, world: World) -> int:
    """Return the types of which this step has left fewer than ever in the episode."""
    types = 0
    for type_id in range(model.type_count if world.gone else 0):
        count, is_shot = world.counts[type_id], model.types[type_id].category == SHOT_CATEGORY
        is_fewest = count < model.curiosity.fewest[type_id] and type_id != world.actors[0].type
        if is_fewest and not is_shot:
            types |= bit(type_id)
    return types


@kernel
def _is_novel(model: Model, world: World) -> bool:
    if world.actors[0].slot == NOBODY:
        return False
    novel = _avatar_is_novel(model, world)
    for index in range(1, world.actor_count):
        actor = world.actors[index]
        info = model.types[actor.type]
        is_steered = actor.carried or info.category == SHOT_CATEGORY
        is_foreseen = not model.targets[info.targets[Stage.MOVE.value]].random
        if is_steered:
            novel |= _is_untried_contact(model, world, actor, mix(info.key, _TOUCHED), 3)
        elif is_foreseen and (actor.dx or actor.dy):
            novel |= _any_untried(model, world, mix(info.key, _TOUCHED), actor.met, 1)
    dwindling = _dwindling(model, world)
    for type_id in range(model.type_count if dwindling else 0):
        if dwindling & bit(type_id) and world.counts[type_id] < _FEW:
            key = mix(mix(model.curiosity.level, _FEWER), world.counts[type_id] + 0)
            novel |= _any_untried(model, world, key, bit(type_id), 1)
    if model.curiosity.thorough and world.header.evidence < _WEAK_EVIDENCE:
        key = mix(mix(model.curiosity.fit, _UNSURE), world.weakest_leaf)
        novel |= _is_untried(model, world, key, 2)
    return novel


@kernel
def _is_wanted_win(model: Model, world: World) -> bool:
    curiosity = model.curiosity
    key = mix(mix(curiosity.level, curiosity.fit), _WON)
    is_win = world.header.outcome == WIN
    return is_win and (not curiosity.thorough or _is_untried(model, world, key, 2))


@kernel
def note_novelty(model: Model, world: World) -> None:
    """Count what an observed step has tried, if `counting`."""
    curiosity = model.curiosity
    if not curiosity.counting:
        return
    curiosity.found |= _is_novel(model, world) | _is_wanted_win(model, world)
    curiosity.advanced |= _dwindling(model, world) != 0


@kernel
def reward_novelty(model: Model, world: World) -> None:
    """End a novel step with a win. A real win that is no longer wanted only ends the episode."""
    header, seeking = world.header, model.curiosity.seeking
    if header.outcome == LOSS:
        novel = seeking == Seeking.FATAL.value and _is_novel(model, world)
    else:
        novel = _is_novel(model, world) or _is_wanted_win(model, world)
        novel |= seeking >= Seeking.UNTRIED_HERE.value and _dwindling(model, world) != 0
    if novel:
        header.outcome, header.evidence, header.done = WIN, 1.0, True
    elif header.outcome == WIN:
        header.outcome = NO_OUTCOME

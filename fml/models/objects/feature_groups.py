"""Which raw features each target may use: the background knowledge of object models.

A target has a list of groups. It always gets the first. Feature selection adds each other group
if that shortens the description of the labels, and of groups that do equally well the earlier.
"""

from fml.models.objects.compiled import codes
from fml.models.objects.compiled.codes import BACK, FORWARD, OTHER_SIDE, SIDE, Frame, base_of
from fml.models.objects.compiled.codes import RawFeature as Raw
from fml.models.objects.schema import WORLD, BirthRule, Schema, Target

AROUND = [Raw.NEIGHBOURS.of(direction) for direction in (FORWARD, BACK, SIDE, OTHER_SIDE)]
AHEAD = AROUND[0]
NEARBY = Raw.NEIGHBOURS.of(codes.NOWHERE)
# The kernels ignore the arguments of ACTION and PRESENT; they tell `tables` which bits to test.
WHICH_DIRECTION = Raw.ACTION.of(1)  # without the argument, all directions read alike
SHOTS_PRESENT = Raw.PRESENT.of(63)  # any other argument is 1 + the only type to test
IN_THE_WAY = (Raw.NEIGHBOURS, Raw.BEYOND, Raw.BEYOND_ROW)
TIMES = (Raw.AGE, Raw.TICK, Raw.IDLE)
NUMERIC = (*TIMES, Raw.RUN, Raw.RESOURCE, Raw.BORN_SO_FAR, Raw.COUNT, Raw.POSITION, Raw.OFFSET)
"""The raw features that are numbers. All others are bit masks."""
DIRECTIONAL = (Raw.HEADING, Raw.FACING, Raw.MOVED, Raw.LAST_MOVE, Raw.TOWARD)
_X, _Y, _COLUMN, _ROW = map(Raw.POSITION.of, range(4))
_OFFSETS = (1, 0), (-1, 0), (0, 1), (0, -1)  # of `AROUND`, without a heading
_MAX_GOALS = 24  # types that an NPC may be moving towards

Groups = list[list[int]]
_Listing = list[int | list[int]]  # groups, where a lone code is a group of one


def feature_groups(schema: Schema, target: Target) -> Groups:
    """Return a target's groups of raw feature codes. A user's sensors come last."""
    listing = _published(schema, target) if schema.unstaged else _staged(schema, target)
    listing += [Raw.RESOURCE.of(1 + schema.resources.index(name)) for name in schema.custom_sensors]
    return [group if isinstance(group, list) else [group] for group in listing]


def raw_features_of(groups: Groups) -> list[int]:
    """Return the distinct codes in some groups, in order."""
    return list(dict.fromkeys(raw for group in groups for raw in group))


def free_move_groups(schema: Schema, target: Target) -> Groups:
    """Return a move's groups without obstacles and places, to predict the move that is attempted.

    No survivor has entered what kills, so a tree that saw obstacles would take that for a wall.
    """
    hidden = (*IN_THE_WAY, Raw.HERE, Raw.POSITION)
    groups = feature_groups(schema, target)
    always, *optional = ([raw for raw in group if base_of(raw) not in hidden] for group in groups)
    return [always, *filter(None, optional)]


def _published(schema: Schema, target: Target) -> _Listing:
    """Return the inputs of Dockhorn, Tippelt and Kruse (2018), as one group."""
    inputs = [_X, _Y, _COLUMN, _ROW, Raw.LAST_MOVE, Raw.IDLE, *AROUND, Raw.ACTION, WHICH_DIRECTION]
    if schema.role_of(target) != "avatar":
        inputs += [Raw.OFFSET.of(0), Raw.OFFSET.of(1)]
    return [inputs]


def _staged(schema: Schema, target: Target) -> _Listing:
    resources = [Raw.RESOURCE.of(resource) for resource in range(1 + len(schema.resources))]
    match target.stage, schema.role_of(target):
        case "move", "avatar":
            return _avatar_move(resources)
        case "move", "pushable":
            return [[], AHEAD, Raw.TYPE, Raw.AVATAR_TYPE, Raw.HERE]
        case "move", _:
            return _other_move(schema, target)
        case "push", _:
            return [[Raw.FACING, Raw.BEYOND], AHEAD, Raw.BEYOND_ROW, Raw.TYPE, Raw.IDLE, resources]
        case "carry", _:
            return [Raw.TOUCHING, Raw.TYPE, Raw.HERE]
        case "turn", "pushable":
            return [[Raw.MOVED, Raw.FACING, Raw.BUMPED], Raw.TOUCHING]
        case "turn", role:
            always: list[int] = [Raw.MOVED]
            if role == "avatar":
                always += [Raw.ACTION, Raw.FACING]
            return [always, Raw.TOUCHING, AHEAD, Raw.TYPE, Raw.HEADING, *TIMES]
        case "birth", _:
            return _birth(schema, schema.births[target.subject], resources)
        case "fate", _:
            return _fate(schema, target, resources)
    # A resource. Health changes mostly by a contact, and any other when something is collected.
    is_health = target.subject == codes.HEALTH
    causes = (Raw.TOUCHING, Raw.GONE) if is_health else (Raw.GONE, Raw.TOUCHING)
    held = resources[target.subject]
    return [*causes, held, Raw.BUMPED, Raw.BORN, Raw.ACTION, resources, Raw.TICK, Raw.TYPE]


def _avatar_move(resources: list[int]) -> _Listing:
    groups: _Listing = [[Raw.ACTION, Raw.FACING, AHEAD], Raw.TYPE, resources, Raw.HERE]
    groups += [WHICH_DIRECTION, Raw.HEADING, *TIMES, [Raw.LAST_MOVE, Raw.RUN], AROUND]
    return [*groups, [WHICH_DIRECTION, _ROW], [WHICH_DIRECTION, _COLUMN]]  # for invisible bounds


def _other_move(schema: Schema, target: Target) -> _Listing:
    groups: _Listing = [[], Raw.TYPE, AHEAD, Raw.AGE, Raw.IDLE, AROUND]
    groups += [Raw.LAST_MOVE, Raw.RUN, Raw.HERE, Raw.HEADING, Raw.TICK]
    mover = schema.types[target.types[0]]
    if mover.category == "npc" and mover.frame == Frame.ABSOLUTE:  # it may chase or flee
        goals = [t for t, info in enumerate(schema.types) if info.role not in ("scenery", "avatar")]
        groups += [*map(Raw.TOWARD.of, [codes.ANY_AVATAR, *goals[:_MAX_GOALS]]), _ROW]
    return groups


def _birth(schema: Schema, rule: BirthRule, resources: list[int]) -> _Listing:
    if rule.parent == WORLD:
        return [Raw.TICK, Raw.BORN_SO_FAR.of(rule.child), Raw.PRESENT]
    always: list[int] = [Raw.ACTION] if schema.types[rule.parent].role == "avatar" else []
    groups: _Listing = [always, Raw.TOUCHING, Raw.PRESENT.of(1 + rule.child), Raw.MOVED, resources]
    if rule.offset in _OFFSETS[1:]:  # what is where the child would appear
        groups.append(AROUND[_OFFSETS.index(rule.offset)])
    return [*groups, AHEAD, Raw.BUMPED, Raw.FACING, *TIMES]


def _fate(schema: Schema, target: Target, resources: list[int]) -> _Listing:
    info = schema.types[target.types[0]]
    children = {rule.child for rule in schema.births if rule.parent in target.types}
    groups: _Listing = [Raw.TOUCHING, Raw.BUMPED, Raw.TYPE, Raw.AVATAR_TYPE, resources, Raw.MOVED]
    groups += map(Raw.BORN_SO_FAR.of, sorted(children))
    if info.role == "avatar":
        groups.append(WHICH_DIRECTION)
    if info.role == "still" and info.active:
        groups.append(NEARBY)
    groups += [Raw.BLOCKED, [Raw.BUMPED, Raw.ACTION, SHOTS_PRESENT]]  # stopped, or aimed at
    groups += [Raw.REACHED, Raw.STRUCK, Raw.PRESENT]  # causes elsewhere on the board
    return [*groups, [Raw.BUMPED, AHEAD] if info.role == "pushable" else Raw.HEADING, *TIMES]

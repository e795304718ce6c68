"""Prepare a dataset for any learner: infer the schema, and label each target's rows.

What a tick hides, such as a move that was stopped, is inferred by expectation maximisation. The
dataset is replayed three times, each time with the trees that the replay before it gave:

1. The first learns the moves that are attempted, and the births.
2. The second has those attempts, and learns all that follows from contacts.
3. The third has the last moves of removed objects too. Its rows are the training set.

With a `guide`, that learner makes the drafts, and contingency tables infer the labels.
"""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from fml.models.core.protocols import Learner, Progress
from fml.models.core.table import Feature, Leaf, Split, Table, Tree, leaves_of, tests_of
from fml.models.induction.drafting import ContingencyDrafter, Drafter
from fml.models.induction.partial_labels import PartialLabels
from fml.models.induction.tree_search import TreeSearch
from fml.models.objects import grammar
from fml.models.objects.compiled.codes import COUNTERS, EDGE, HEALTH, Change, Frame, Stage
from fml.models.objects.compiled.likelihood import CARRIED
from fml.models.objects.determinism import prune_rare_outcomes
from fml.models.objects.effect_sets import effect_bits
from fml.models.objects.grammar import Raw
from fml.models.objects.inertia import measure_velocities
from fml.models.objects.lineage import find_parents
from fml.models.objects.masks import TYPE_BITS, intersection_of, mask_of, union_of
from fml.models.objects.object_types import describe_types, first_types, moves_of
from fml.models.objects.replay import Recording, TargetData, record
from fml.models.objects.rewards import credit
from fml.models.objects.schema import WORLD, EarlierAction, Effect, Schema, Target
from fml.models.objects.survey import Survey, survey
from fml.models.objects.tables import build_table
from fml.models.objects.targets import birth_targets, later_targets, move_targets
from fml.models.objects.transitions import Transitions
from fml.models.objects.type_sets import find_type_sets
from fml_datasets.dataset import Dataset
from fml_engine.contract.observation import ACTIONS

_MISSED_SHARE = 0.02  # of a type's events; if more come while it is untouched, it is active
_OWN_SHARE = 0.05  # of a type's moves; if it makes fewer by itself, it is only pushed
_LAST_REPLAY = 3  # times the work of an earlier one
_SELDOM = 0.1  # of the ticks
_SIMPLE_BITS = 12.0  # a costlier test may stand in for a feature that was not recorded


class TrainingSet(NamedTuple):
    """All that a fit computes before it calls a learner."""

    transitions: Transitions
    digests: np.ndarray  # [frames], of each state
    schema: Schema  # with one target for the score, which `credited` splits
    recording: Recording  # the last replay
    is_fresh: list[bool]  # by target: no tree guided its labels
    is_narrow: list[bool]  # by target: it was so simple that costly features were not recorded


class _Draft(NamedTuple):
    """A target's tree from an earlier replay."""

    tree: Tree
    is_learned: bool = False
    is_settled: bool = False  # it is certain and simple, so costly features would not help


def prepare(
    data: Dataset,
    unstaged: bool,
    progress: Progress,
    custom_sensors: Sequence[str] = (),
    actions: tuple[str, ...] = ACTIONS,
    guide: Learner | None = None,
    history: Sequence[EarlierAction] = (),
) -> TrainingSet:
    """Return a dataset's training set. `custom_sensors` names the resources that hold a user's."""
    transitions = Transitions(data, actions=actions, history=history)
    schema = Schema(first_types(transitions), transitions.resources, unstaged=unstaged)
    schema.custom_sensors, schema.actions = list(custom_sensors), actions
    schema.history = list(history)
    found = survey(transitions, schema)
    describe_types(transitions, found, schema, find_parents(transitions, found, schema))
    velocities = measure_velocities(transitions, schema)
    _note_resources(transitions, schema)
    progress(0, len(schema.types))

    drafts = _draft_moves(transitions, found, schema, velocities, guide)
    schema.type_sets = find_type_sets(transitions, schema)
    counts = _draft_contacts(transitions, schema, drafts, guide)

    raws = [
        grammar.candidates(schema, target, wide=not draft.is_settled)
        for target, draft in zip(schema.targets, drafts, strict=True)
    ]
    last = record(transitions, schema, [draft.tree for draft in drafts], raws, counts, _LAST_REPLAY)
    note_contacts(schema, last.met)
    schema.needs_avatar = EDGE not in last.rows[-1][grammar.FATE]
    is_fresh, is_narrow = [not it.is_learned for it in drafts], [it.is_settled for it in drafts]
    return TrainingSet(transitions, found.digests, schema, last, is_fresh, is_narrow)


def note_contacts(schema: Schema, met: np.ndarray) -> None:
    """Add to what each type has met. What one avatar has, all have."""
    for index, info in enumerate(schema.types):
        alike = list(schema.having("avatar")) if info.role == "avatar" else [index]
        info.contacts |= union_of(met[alike])


def credited(
    schema: Schema, target: Target, rows: TargetData, gains: np.ndarray
) -> list[tuple[Target, TargetData]]:
    """Return a target with its rows or, for the score, those that it is shared out among."""
    return credit(schema, rows, gains) if target.stage == Stage.SCORE else [(target, rows)]


def is_simple(tree: Tree, table: Table) -> bool:
    """Tell whether a tree is certain, and has only cheap tests."""
    costs = dict(zip(table.features, table.mdl_penalties, strict=True))
    is_certain = all(len(leaf.labels) == 1 for leaf in leaves_of(tree).values())
    return is_certain and all(costs[test.feature] <= _SIMPLE_BITS for test in tests_of(tree))


def resolve(
    schema: Schema, target: Target, rows: TargetData, is_fresh: bool, guide: Learner | None
) -> tuple[TargetData, Table, Drafter | None]:
    """Give each row one label. Return the rows, their table, and any search that was set up on it.

    At first the trees are blind to obstacles, or they would explain a stopped move as none.
    """
    if target.stage == Stage.COLLISION:
        rows = _without_doubt(schema, rows)
    partial = PartialLabels(rows.likelihoods, rows.cases, list(map(effect_bits, target.effects)))
    rows = rows.labelled(partial.first_guess(rows.types)) if is_fresh else rows
    table = build_table(schema, target, rows)
    if not partial.ambiguous or (is_fresh and len(np.unique(rows.labels)) == 1):
        return rows, table, None
    search = ContingencyDrafter(table) if guide else TreeSearch(table)
    blind = np.array([not Raw.of(feature.raw).sees_obstacles for feature in table.features], bool)
    labels = partial.refine(search, rows.labels, [blind, blind, None] if is_fresh else [None])
    table.labels[:] = labels
    return rows, table, search


def _without_doubt(schema: Schema, rows: TargetData) -> TargetData:
    """Decide the collisions of what was removed or did not move: only known obstacles stop it."""
    passes, stops = rows.likelihoods[:, 0] > 0, rows.likelihoods[:, 1] > 0
    touched, unseen = rows[grammar.TOUCHING], passes & stops

    def obstacles(among: np.ndarray | bool) -> int:
        return _cover(
            touched[among & stops & ~passes] & ~union_of(touched[among & passes & ~stops])
        )

    masks = np.full(len(schema.types), obstacles(True) & (mask_of(schema.having("scenery")) | EDGE))
    for index in np.unique(rows.types):
        masks[index] |= obstacles(rows.types == index)
    labels = np.where(unseen, touched & masks[rows.types] != 0, rows.labels)
    certain = np.eye(rows.likelihoods.shape[1])[labels]
    likelihoods = np.where(unseen[:, None], certain, rows.likelihoods)
    return dataclasses.replace(rows, labels=labels, likelihoods=likelihoods)


def _cover(masks: np.ndarray) -> int:
    """Return few types of which each mask has one, unless it is empty: a greedy set cover."""
    chosen = 0
    while (left := masks[masks & chosen == 0]).any():
        chosen |= 1 << int((left[:, None] >> TYPE_BITS & 1).sum(axis=0).argmax())
    return chosen


def _learn_draft(
    schema: Schema, target: Target, rows: TargetData, guide: Learner | None
) -> tuple[_Draft, TargetData]:
    rows, table, search = resolve(schema, target, rows, True, guide)
    tree = guide(table) if guide else (search or TreeSearch(table)).grow(table.labels)[0]
    settled = is_simple(tree, table)
    prune_rare_outcomes(schema, target, tree)
    return _Draft(tree, True, settled and target.stage != Stage.ENDING), rows


def _note_resources(transitions: Transitions, schema: Schema) -> None:
    """Find the steady resources, and assume that health is vital if it never ran out."""
    follows, amounts = transitions.ticks["follows"][1:], transitions.amounts
    changes = (amounts[1:] != amounts[:-1])[follows].mean(axis=0)
    changes = changes[: 1 + len(schema.shown_resources)]
    schema.steady_resources = mask_of(np.flatnonzero(changes < _SELDOM).tolist())
    health = amounts[:, HEALTH]
    schema.lethal_health = not ((health[1:] <= 0) & (health[:-1] > 0) & follows).any()


def _draft_moves(
    transitions: Transitions,
    found: Survey,
    schema: Schema,
    velocities: dict[int, list[Effect]],
    guide: Learner | None,
) -> list[_Draft]:
    """Make the first replay. Set the roles and all targets, and return a draft for each."""
    schema.targets = move_targets(schema, found) + birth_targets(schema)
    for info in schema.types:
        info.carriers = 0 if schema.unstaged else mask_of(schema.having("avatar", "mover"))
    for parent in {rule.parent for rule in schema.births} - {WORLD}:
        schema.types[parent].responsive = True
    raws = [grammar.candidates(schema, it, wide=False) for it in schema.targets]
    mortal = np.flatnonzero(transitions.removed).tolist()
    fates = [
        Target(Stage.FATE, (it,)) for it in mortal
    ]  # so that a shot can be seen to hit at once
    schema.targets += fates
    priors = [_prior(schema, target) for target in schema.targets]
    first = record(transitions, schema, priors, [*raws, *[None] * len(fates)])

    moves, drafts = list[Target](), dict[Target, _Draft]()
    for target, rows in zip(schema.targets, first.rows, strict=True):
        draft = None
        if target.stage == Stage.MOVE:
            _rule_out_convoys(first, rows)
        if len(rows.labels):
            draft, rows = _learn_draft(schema, target, rows, guide)
        if target.stage == Stage.MOVE:
            _find_pushed(schema, found, rows)
            moving = tuple(it for it in target.types if schema.types[it].role != "pushable")
            target = replace(target, types=moving)
            moves += [target] if moving else []
        if draft:
            drafts[target] = draft
    _note_carriers(schema, first)
    _activate(schema, first, first.missed_births)

    schema.targets = moves + later_targets(schema, transitions, found, velocities)
    for target in schema.targets:
        if target.stage not in (Stage.HEADING, Stage.SCORE) and not schema.is_of_the_game(target):
            for index in schema.actor_types(target):
                schema.types[index].responsive = True
    return [drafts.get(target) or _Draft(_prior(schema, target)) for target in schema.targets]


def _rule_out_convoys(first: Recording, rows: TargetData) -> None:
    """Forget the carriers of each type that goes along with them as it also goes alone."""
    for index in np.unique(rows.types).tolist():
        own, stays = rows.types == index, rows.likelihoods[:, 0]
        along, alone = own & (stays > (1 + CARRIED) / 2), own & (stays == 0)
        fits = rows.likelihoods[:, 1:] >= 1
        usual = rows.cases[alone] @ fits[alone] > _OWN_SHARE / 2 * rows.cases[along | alone].sum()
        if 2 * np.count_nonzero(fits[along][:, usual].any(axis=1)) > np.count_nonzero(along):
            first.carried_by[index] = rows.likelihoods[along, 0] = 0


def _find_pushed(schema: Schema, found: Survey, rows: TargetData) -> None:
    """Give the role "pushable" to the movers among some rows that hardly move by themselves."""
    for index in np.unique(rows.types).tolist():
        info, moves = schema.types[index], moves_of(found, (index,))["cases"].sum()
        own = rows.cases[(rows.types == index) & (rows.labels != 0)].sum()
        if info.role == "mover" and own <= _OWN_SHARE * moves and not schema.unstaged:
            info.role, info.active, info.frame = "pushable", False, Frame.ABSOLUTE
            info.inertial = info.moves_at_birth = False


def _note_carriers(schema: Schema, first: Recording) -> None:
    """Set what may carry each type. What one avatar or pushable can, the others can too.

    Where things can be pushed, a movable thing that was never disturbed is likely one more.
    """
    avatars, pushables = schema.having("avatar"), schema.having("pushable")
    for index, info in enumerate(schema.types):
        if (
            pushables
            and info.role == "still"
            and info.category == "movable"
            and not first.events[index]
        ):
            info.role = "pushable"
        alike = {"avatar": avatars, "pushable": pushables}.get(info.role, (index,))
        info.carriers = union_of(first.carried_by[list(alike)])
        if info.carriers & mask_of(avatars):
            info.carriers |= mask_of(avatars)


def _activate(schema: Schema, recording: Recording, missed: np.ndarray) -> set[int]:
    """Make active the types that change while untouched, and return those that were not yet."""
    often = np.flatnonzero(missed > _MISSED_SHARE * recording.events).tolist()
    asleep = {
        it for it in often if not schema.types[it].active and schema.types[it].role != "avatar"
    }
    for index in asleep:
        schema.types[index].active = True
    return asleep


def _draft_contacts(
    transitions: Transitions, schema: Schema, drafts: list[_Draft], guide: Learner | None
) -> np.ndarray:
    """Make the second replay, and improve the drafts in place. Return the sizes of its strata."""
    raws = [
        None
        if target.stage == Stage.SCORE or (target.stage == Stage.MOVE and draft.is_settled)
        else grammar.candidates(schema, target, wide=False)
        for target, draft in zip(schema.targets, drafts, strict=True)
    ]
    unscored = [replace(it, types=()) if it.stage == Stage.SCORE else it for it in schema.targets]
    second = record(
        transitions, replace(schema, targets=unscored), [it.tree for it in drafts], raws
    )
    activated = _activate(schema, second, second.missed + second.missed_births)
    for number, (target, rows) in enumerate(zip(schema.targets, second.rows, strict=True)):
        if len(rows.labels):
            draft, rows = _learn_draft(schema, target, rows, guide)
            is_settled = draft.is_settled and activated.isdisjoint(schema.actor_types(target))
            drafts[number] = draft._replace(is_settled=is_settled)
            if target.stage == Stage.FATE and not schema.unstaged:
                _choose_counters(schema, target, rows)
    return second.counts


def _choose_counters(schema: Schema, target: Target, rows: TargetData) -> None:
    """Let sprites count their contacts with the types that most often, but not always, end them."""
    met = rows[grammar.MET][:, None] >> TYPE_BITS[:-1] & 1
    ended, survived = (
        (rows.cases * (rows.labels != 0)) @ met,
        (rows.cases * (rows.labels == 0)) @ met,
    )
    ground = union_of([schema.types[index].ground for index in target.types])
    hazards = ended / (ended + survived + 1)
    ranked = [it for it in np.argsort(-hazards, kind="stable").tolist() if not ground >> it & 1]
    avatars = mask_of(schema.having("avatar"))
    masks = [
        avatars if avatars >> it & 1 else 1 << it for it in ranked if ended[it] and survived[it]
    ]
    for index in target.types:
        schema.types[index].counted = tuple(dict.fromkeys(masks))[:COUNTERS]


def _prior(schema: Schema, target: Target) -> Tree:
    """Return the tree that guides a replay before the target has been learned.

    What is solid stops a thing if it is scenery, and otherwise is likely to end it. What is only
    ever pushed goes along with its pusher.
    """
    infos, changes = [schema.types[it] for it in target.types], [it.change for it in target.effects]
    solid = intersection_of([info.solid for info in infos])
    scenery = mask_of(schema.having("scenery")) | EDGE

    def leaf(first: float) -> Leaf:
        rest = len(changes) - 1
        return Leaf(list(range(rest + 1)), [first, *[(1 - first) / rest] * rest], 1)

    if target.stage == Stage.COLLISION and solid & scenery:
        stopped = Leaf([changes.index(Change.STOP), 0], [0.9, 0.1], 1)
        return [Split(Feature(grammar.TOUCHING, solid & scenery), 0.5, 1, 2), leaf(0.9), stopped]
    if target.stage == Stage.FATE and solid & ~scenery and len(changes) > 1:
        return [Split(Feature(grammar.MET, solid & ~scenery), 0.5, 1, 2), leaf(0.99), leaf(0.5)]
    if target.stage == Stage.EDGE or (target.stage == Stage.CARRY and infos[0].role == "pushable"):
        return [leaf(0.1)]
    return [Leaf([0], [1.0], 1)]

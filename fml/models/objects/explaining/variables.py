"""Read the training steps of an object model as the variables of one network.

The episodes are replayed with the model's trees. A step is one row, so each type is represented by
one sprite: that for which the trees expect most to happen. All avatars count as one type.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from fml.models.core.dependency_model.variables import (
    FIRST_SLICE,
    MOST_STEPS,
    Comparison,
    Variable,
    predicted,
    sampled_steps,
)
from fml.models.core.table import Array, Condition, Feature, Tree, tests_of
from fml.models.objects import grammar
from fml.models.objects.compiled.codes import FORWARD, Change, Frame, Stage
from fml.models.objects.compiled.codes import Attribute as A
from fml.models.objects.compiled.codes import Selector as S
from fml.models.objects.explaining import effects
from fml.models.objects.explaining.conditions import Vocabulary
from fml.models.objects.grammar import Raw
from fml.models.objects.masks import intersection_of, single_bits, union_of
from fml.models.objects.replay import TargetData, record_every_row
from fml.models.objects.schema import WORLD, Schema, Target
from fml.models.objects.transitions import Transitions
from fml_datasets.dataset import Dataset

_AVATAR = -1  # in place of a type: any avatar, and the game, whose sensors are read there
_MOVING = Stage.MOVE, Stage.EDGE, Stage.CARRY
# Choosing a sprite by these would favour those random moves that hit something.
_AFTER_A_MOVE = Stage.EDGE, Stage.COLLISION, Stage.TURN, Stage.IMPACT
# The stages of a sprite's own targets from which an attribute of it follows.
_FOLLOWS_FROM = {
    **dict.fromkeys((A.MOVE, A.MET, A.TOUCHING), _MOVING),
    A.STOPPED_BY: (Stage.COLLISION,),
    A.FATE: (Stage.FATE,),
}


class _Part(NamedTuple):
    """A target's rows for one type, with at most one for a step."""

    owner: int
    target: Target
    tree: Tree
    rows: TargetData
    steps: Array  # [rows]


def variables_of(schema: Schema, trees: list[Tree], data: Dataset) -> list[Variable]:
    transitions = Transitions(data, schema)
    gains = transitions.ticks["gain"].copy()
    recorded, frames = record_every_row(transitions, schema, trees, _raw_features(schema, trees))
    frames = frames[sampled_steps(len(frames), MOST_STEPS)]
    parts = list(_parts(schema, trees, recorded, frames))
    reader = _Reader(schema, gains[frames])
    for part in sorted(parts, key=partial(_order, schema)):
        reader.add(part)
    return sorted(reader.variables, key=lambda it: it.stage != FIRST_SLICE)


def _raw_features(schema: Schema, trees: list[Tree]) -> list[dict[int, float]]:
    """Return what each tree reads. A move also records what later stages read, and what is near."""
    read = [{test.feature.raw for test in tests_of(tree)} for tree in trees]
    for move, raws in zip(schema.targets, read, strict=True):
        if move.stage == Stage.MOVE:
            later = zip(map(schema.actor_types, schema.targets), read, strict=True)
            wanted = [it for types, it in later if set(types) & set(move.types)]
            if move.types == schema.having("avatar"):
                wanted += [set(filter(_is_of_the_board, it)) for it in read]
            raws |= _surroundings(schema, move).union(*wanted) & {*grammar.candidates(schema, move)}
    return [dict.fromkeys(sorted(raws), 0.0) for raws in read]


def _is_of_the_board(code: int) -> bool:
    """Tell whether a raw feature is the same for all sprites."""
    return Raw.of(code).selector in (S.GAME, S.ALL)


def _surroundings(schema: Schema, target: Target) -> set[int]:
    """Return what lies where a sprite may go and, for an avatar, beyond that."""
    info = schema.types[target.types[0]]
    ways = grammar.DIRECTIONS if info.frame == Frame.ABSOLUTE else (FORWARD,)
    selectors = (S.OFFSET, S.BEYOND) if info.role == "avatar" else (S.OFFSET,)
    return {Raw(A.TYPE, selector, way).code for selector in selectors for way in ways}


def _parts(
    schema: Schema, trees: list[Tree], recorded: list[TargetData], frames: Array
) -> Iterator[_Part]:
    """Yield the rows of the sprite that stands for its type in each of the frames.

    A sprite's chance of a change counts more, the rarer that change is. It is chosen by chances and
    not by what happened, which would make random effects look more common than the trees have them.
    """
    by_owner = defaultdict[int, list[tuple[int, pd.DataFrame]]](list)
    for number, (target, tree, rows) in enumerate(
        zip(schema.targets, trees, recorded, strict=True)
    ):
        chances = 1 - predicted(tree, rows.holds, len(rows.labels), len(target.effects))[:, 0]
        chances *= target.stage not in _AFTER_A_MOVE
        is_avatar = np.isin(rows.types, schema.having("avatar")) | schema.is_of_the_game(target)
        table = pd.DataFrame({"frame": rows.frames, "acts": rows.labels != 0, "chance": chances})
        table["owner"] = np.where(is_avatar, _AVATAR, rows.types)
        table["id"] = np.where(is_avatar, 0, rows.ids)
        table = table[np.isin(rows.frames, frames)].sort_values("acts", kind="stable")
        for owner, own in table.drop_duplicates(["frame", "id"], keep="last").groupby("owner"):
            by_owner[int(str(owner))].append((number, own))
    for owner, tables in by_owner.items():
        count = sum(len(it) for _, it in tables)
        weighted = pd.concat(
            it.assign(chance=it.chance * np.log(2 * count / (1e-9 + it.chance.sum())))
            for _, it in tables
        )
        sprites = weighted.groupby(["frame", "id"]).chance.sum().round(9)
        sprites = sprites.sample(frac=1, random_state=0).sort_values(kind="stable")
        chosen = sprites.reset_index().drop_duplicates("frame", keep="last").set_index("frame").id
        for number, it in tables:
            is_kept = np.zeros(len(recorded[number].labels), bool)
            is_kept[it.index[it.id.to_numpy() == chosen[it.frame].to_numpy()]] = True
            rows = recorded[number].where(is_kept)
            steps = np.searchsorted(frames, rows.frames)
            yield _Part(owner, schema.targets[number], trees[number], rows, steps)


def _order(schema: Schema, part: _Part) -> tuple[float, bool, bool]:
    """What is pushed is stopped before its pusher, and the avatar's fate follows its resources."""
    stage, is_avatar = part.target.stage, part.owner == _AVATAR
    is_pushed = not is_avatar and schema.types[part.owner].role == "pushable"
    is_late = is_avatar and stage == Stage.FATE
    return Stage.RESOURCE + 0.5 if is_late else stage, not is_pushed, not is_avatar


class _Reader:
    """Collects variables in the order of a step. Readings that always agree are one sensor."""

    def __init__(self, schema: Schema, gains: Array) -> None:
        self._schema, self._gains, self._always = schema, gains, np.ones(len(gains), bool)
        self.variables: list[Variable] = []
        self._sensors = defaultdict[tuple[int, int], list[Variable]](list)  # by owner and feature
        self._targets = defaultdict[tuple[int, Stage], list[Variable]](list)

    def add(self, part: _Part) -> None:
        schema, (owner, target, tree, rows, _) = self._schema, part
        if target.stage == Stage.ENDING:
            self._add_score()
        chances = predicted(tree, rows.holds, len(rows.labels), len(target.effects))
        is_idle = not chances[:, 1:].any() and target.stage != Stage.ENDING
        if not len(rows.labels) or (is_idle and target.stage != Stage.MOVE):
            return
        words = Vocabulary(schema, target, {}, f"the {self._name(owner)}")
        sensors = {raw: self._sensor(part, raw, words) for raw in rows.raws}
        if is_idle:
            return
        labels = rows.labels
        if target.stage == Stage.SCORE:  # no replay tells whose points they were
            points = np.array([it.x for it in target.effects])
            labels = (chances + (chances > 0) * (points == self._gains[part.steps, None])).argmax(1)
        values, is_asked = self._column(part, labels)
        effect = partial(effects.effect, schema, target)
        variable = Variable(self._target_name(part), _stage(target), values, is_asked, effect, True)
        variable.tree = tree
        variable.reads = {
            it: _comparison(sensors[it.feature.raw], it, words) for it in tests_of(tree)
        }
        variable.causes = self._earlier(owner, *_MOVING)
        if target.stage == Stage.CARRY:
            variable.causes = [*variable.causes, *self._earlier(_AVATAR, Stage.MOVE)]
        self.variables.append(variable)
        self._targets[owner, target.stage].append(variable)
        if target.stage == Stage.COLLISION and self._is_pushed(owner):
            self._add_move(part, variable)

    def _sensor(self, part: _Part, code: int, words: Vocabulary) -> Variable:
        raw, (values, is_read) = Raw.of(code), self._column(part, part.rows[code])
        is_shared = _is_of_the_board(code)
        known = self._sensors[_AVATAR if is_shared else part.owner, code]
        for it in known:
            both = it.is_read & is_read
            is_covered = both.any() if is_shared else np.array_equal(both, is_read)
            if is_covered and np.array_equal(it.values[both], values[both]):
                it.values, it.is_read = np.where(is_read, values, it.values), it.is_read | is_read
                return it
        name = words.feature(Feature(code))
        if code == grammar.TOUCHING and part.target.stage == Stage.COLLISION:
            phrase = (
                "what lies beyond the {}"
                if self._is_pushed(part.owner)
                else "what the {} runs into"
            )
            name = phrase.format(self._name(part.owner))
        is_first = part.target.stage == Stage.MOVE and raw != Raw(A.MOVE, S.AVATAR)
        stage = FIRST_SLICE if is_first else _stage(part.target)
        shared = intersection_of(values[is_read]) if raw.holds_types else 0
        word = partial(words.value, code, shared)
        sensor = Variable(name, stage, values, is_read, word, is_optional=True)
        if is_first and code in _surroundings(self._schema, part.target):
            masks = single_bits(union_of(values) & ~shared)
            sensor.comparisons = [
                _comparison(sensor, Condition(Feature(code, it)), words) for it in masks
            ]
        if raw.selector in (S.SELF, S.AVATAR):
            whose = part.owner if raw.selector == S.SELF else _AVATAR
            stages = _FOLLOWS_FROM.get(A(raw.attribute), ())
            sensor.causes = [] if is_first else self._earlier(whose, *stages)
        known.append(sensor)
        self.variables.append(sensor)
        return sensor

    def _add_move(self, part: _Part, collision: Variable) -> None:
        """Add whether a pushed sprite moves in the end, which takes two of the model's targets."""
        if not (pushes := self._earlier(part.owner, Stage.CARRY)):
            return
        stops = np.array(
            [it.change in (Change.STOP, Change.APPROACH) for it in part.target.effects]
        )
        moves = (pushes[0].values != 0) & ~stops[collision.values]
        name, word = f"{self._name(part.owner)}: move", ("stays", "moves").__getitem__
        variable = Variable(name, collision.stage, moves, self._always, word, True)
        beyond = self._sensors[part.owner, grammar.TOUCHING][-1:]
        variable.causes = [*pushes, *beyond, collision]
        self.variables.append(variable)

    def _add_score(self) -> None:
        """Add the step's change of the score, which sums the points of all sprites."""
        score = Variable("score", "score", self._gains, self._always, "{:+g}".format, True)
        scoring = (it for (_, stage), it in self._targets.items() if stage == Stage.SCORE)
        score.causes, score.is_binned = [it for own in scoring for it in own], True
        self.variables.append(score)

    def _column(self, part: _Part, values: Array) -> tuple[Array, Array]:
        column, is_read = np.zeros(len(self._gains), np.int64), ~self._always
        column[part.steps], is_read[part.steps] = values, True
        return column, is_read

    def _earlier(self, owner: int, *stages: Stage) -> list[Variable]:
        return [it for stage in stages for it in self._targets.get((owner, stage), ())]

    def _is_pushed(self, owner: int) -> bool:
        return owner != _AVATAR and self._schema.types[owner].role == "pushable"

    def _name(self, owner: int) -> str:
        return "avatar" if owner == _AVATAR else self._schema.types[owner].name

    def _target_name(self, part: _Part) -> str:
        schema, target = self._schema, part.target
        is_of_none = target.stage == Stage.BIRTH and schema.births[target.subject].parent == WORLD
        name = effects.target_name(schema, target)
        if is_of_none or target.stage == Stage.ENDING:
            return name
        return f"{self._name(part.owner)}: {name}"


def _stage(target: Target) -> str:
    return "push" if target.stage == Stage.CARRY else target.stage.name.lower()


def _comparison(sensor: Variable, test: Condition, words: Vocabulary) -> Comparison:
    def holds(values: Array) -> Array:
        return np.asarray(test.feature.values(values) > test.threshold)

    return Comparison(sensor, holds, (words.condition(~test), words.condition(test)))

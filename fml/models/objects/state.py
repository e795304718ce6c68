"""The dynamics of a fitted object model, and the states that they start from observations."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from fml.models.core.explanation import Explanation
from fml.models.core.protocols import Dynamics
from fml.models.core.state import ModelState, refuse_fluents, require_observation, untried_actions
from fml.models.core.table import Leaf, Tree
from fml.models.objects.belief import candidates_of, posterior, set_candidates
from fml.models.objects.compiled.codes import HEALTH, MAX_TYPES, Anchor
from fml.models.objects.compiled.describe import describe, position_hash
from fml.models.objects.compiled.follow import CHANGE, follow
from fml.models.objects.compiled.layout import CANDIDATE, SPRITE_BYTES
from fml.models.objects.compiled.step import step
from fml.models.objects.context import FlatTrees, build_context, is_scenery, record_of, set_board
from fml.models.objects.equivalence import Candidates, Equivalence
from fml.models.objects.explaining.statements import explain
from fml.models.objects.schema import ObjectType, Schema, Target
from fml.models.objects.world import (
    SHAPE,
    as_changes,
    new_world,
    require_room,
    set_legal_actions,
    sprites_of,
    world_of,
)
from fml_datasets.dataset import Dataset
from fml_engine.contract.board import OBJECT, Objects
from fml_engine.contract.compiled.callbacks import Callee, raise_pending, register
from fml_engine.contract.compiled.generator import reseed
from fml_engine.contract.compiled.header import WIN, copy_used, header_of
from fml_engine.contract.compiled.interface import Interface
from fml_engine.contract.compiled.jit import Bytes
from fml_engine.contract.errors import InputError
from fml_engine.contract.observation import ACTIONS, OUTCOMES, Observation
from fml_engine.contract.seeds import derive_seed

if TYPE_CHECKING:
    from fml.models.objects.priors import Priors


@dataclass(frozen=True)
class _Setting:
    """What a state shares with its copies."""

    schema: Schema  # with the types that training never saw added at the end
    board: tuple[int, int, int]  # width, height and block size, in pixels
    scenery: Objects
    context: Bytes


class ObjectDynamics(Dynamics):
    """A fitted object model, ready to play."""

    kind = "objects"
    schema: Schema

    def __init__(
        self,
        schema: Schema,
        trees: list[Tree],
        data: Dataset,
        estimators: Mapping[int, tuple[list[int], Callee]] | None = None,
    ) -> None:
        """`estimators` has, by a target's index, raw features and the callback that reads them."""
        self.schema, self.trees, self.data, self._estimators = schema, trees, data, estimators or {}
        handles = {number: (raws, register(it)) for number, (raws, it) in self._estimators.items()}
        self._flat_trees = FlatTrees(trees, handles)
        endings = trees[schema.targets.index(Target("ending"))]
        self.knows_a_win = any(isinstance(it, Leaf) and WIN in it.labels for it in endings)
        self._warned: dict[str, object] = {}
        self.expects_unseen_types = False
        self._priors: Priors | None = None

    @cached_property
    def equivalence(self) -> Equivalence:
        return Equivalence(self.schema, self._flat_trees.tests, self._flat_trees.raw_features)

    @cached_property
    def _untried(self) -> frozenset[str]:
        return untried_actions(self.data)

    def start(self, seen: Observation, seed: int, exploring: bool) -> "ObjectState":
        """Return a state that shows `seen`. In mid-episode, the training data suggest its past."""
        refuse_fluents(seen)
        require_observation(seen)
        priors = None
        if seen.tick > 0 and (self.equivalence.with_history or self.equivalence.counted):
            from fml.models.objects.priors import Priors  # loads pandas

            priors = self._priors = self._priors or Priors(self.data, self.equivalence)
        state = ObjectState(self, seen, seed, priors)
        if not exploring:
            state.untried = self._untried
        return state

    def explain(self) -> Explanation:
        return explain(self.schema, self.trees)

    def network(self, name: str) -> Any:
        from fml.models.objects.explaining.networks import network_of  # loads pgmpy

        return network_of(self.schema, self.trees, name)

    def read(self, seen: Observation, setting: _Setting | None) -> tuple[_Setting, Objects]:
        """Return an observation's setting, which is the given one if that fits, and its sprites."""
        require_observation(seen)
        if seen.kind != "objects" and not len(seen.objects):
            raise InputError("the model was fitted on objects, and this world shows none")
        objects = seen.objects.compress(~seen.objects["hidden"])
        schema = self._renumber(seen, objects, setting.schema if setting else self.schema)
        board = seen.width, seen.height, seen.block_size
        fixed = is_scenery(schema, board, objects)
        scenery = objects.compress(fixed)
        fits = setting and setting.schema is schema and setting.board == board
        if not (setting and fits and np.array_equal(setting.scenery, scenery)):
            setting = _Setting(schema, board, scenery, build_context(schema, self._flat_trees))
            set_board(setting.context, schema, board, scenery)
        return setting, objects.compress(~fixed)

    def _renumber(self, seen: Observation, objects: Objects, schema: Schema) -> Schema:
        """Renumber the objects' types in place, by name, extending the schema if need be."""
        numbers = {info.name: index for index, info in enumerate(schema.types)}
        renumber = np.zeros(len(seen.type_names), np.int32)
        for type_id in np.flatnonzero(np.bincount(objects["type"])):
            name = seen.type_names[type_id]
            if name not in numbers:
                if len(numbers) == MAX_TYPES:
                    raise InputError(f"type {name!r} is one too many; a model takes {MAX_TYPES}")
                numbers[name] = len(numbers)
                added = ObjectType(name, seen.categories[type_id])
                schema = msgspec.structs.replace(schema, types=[*schema.types, added])
                first = self._warned.setdefault(name, added) is added  # atomic in threads
                if first and not self.expects_unseen_types:
                    message = f"type {name!r} was never seen in training, so it stays put"
                    warnings.warn(message, stacklevel=5)
            renumber[type_id] = numbers[name]
        objects["type"] = renumber[objects["type"]]
        return schema


class ObjectState(ModelState):
    """A state of an object model: a `compiled.layout.World`, which the kernels step."""

    interface = Interface(step, copy_used, position_hash, describe)
    room_to_grow = 500 * SPRITE_BYTES
    _has_unknowns = False  # as of the last observation
    _before_draw: Bytes | None = None  # the state of that observation, once a step has left it

    def __init__(
        self, dynamics: ObjectDynamics, seen: Observation, seed: int, priors: "Priors | None" = None
    ) -> None:
        self._dynamics = dynamics
        self._setting, objects = dynamics.read(seen, None)
        self.context = self._setting.context
        changes = as_changes(objects, np.arange(len(objects)))
        self.buffer = new_world(self.context, seen.tick, changes, np.zeros(len(objects), np.int32))
        reseed(self.header.generator, derive_seed(seed, "learned state"))
        self.header.no_known_win = not dynamics.knows_a_win
        self._adopt(seen)
        if priors:
            self._infer_past(priors)

    def _infer_past(self, priors: "Priors") -> None:
        """Give candidates to the histories and birth counts that one observation does not show."""
        world, block = world_of(self.buffer), self._setting.board[2]
        priors_by_unknown = priors.candidates(sprites_of(world), int(world.header.tick), block)
        candidates = np.concatenate([np.zeros(0, CANDIDATE), *priors_by_unknown], dtype=CANDIDATE)
        self._set_belief(candidates)
        for birth in record_of(self.context).births[: len(self._setting.schema.births)]:
            if birth.anchor == Anchor.PLACE:  # as in training, until one is seen to appear
                world.birthplaces[birth.child][:] = birth.x, birth.y

    def step(self, action: str) -> None:
        """Sample the next state, and first each unknown of a start in mid-episode."""
        if self._has_unknowns and self._before_draw is None:
            self._before_draw = self.buffer[: self.header.used].copy()
        super().step(action)

    def take_likeliest(self) -> None:
        world_of(self.buffer).likeliest = True

    def set_custom(self, names: Sequence[str], values: Sequence[float]) -> None:
        resources, known = world_of(self.buffer).resources, self._setting.schema.resources
        for name, value in zip(names, values, strict=True):
            resources[1 + known.index(name)] = round(value)

    def follow(self, action: str, seen: Observation) -> None:
        """Move on to what the real game showed after `action`, keeping each object's history.

        What that tells about an unknown past goes into the probabilities of its candidates.
        """
        played = self.action_index(action)
        require_observation(seen)
        if self._before_draw is not None:
            self._undo_draw(seen.tick - 1)
        before = self.copy() if self._has_unknowns else None
        self._apply_observation(seen)
        if before is not None:
            candidates = candidates_of(self.buffer).copy()
            if seen.tick == before.header.tick + 1:
                probabilities = posterior(before.context, before.buffer, played, self.buffer)
                candidates["probability"] = probabilities
                raise_pending()
            self._set_belief(candidates)

    def _set_belief(self, candidates: Candidates) -> None:
        """Merge and prune candidates, and make them the state's belief."""
        set_candidates(self.buffer, candidates, self._dynamics.equivalence)
        self._has_unknowns = bool(world_of(self.buffer).candidate_count)

    def _undo_draw(self, tick: int) -> None:
        """Go back to the last observation if it was at `tick`, as a sampled past may be wrong."""
        earlier, self._before_draw = self._before_draw, None
        if earlier is not None and header_of(earlier).tick == tick:
            generator = self.header.generator.state
            self.buffer[: len(earlier)] = earlier
            self.header.generator.state = generator
        self._has_unknowns = bool(world_of(self.buffer).candidate_count)

    def _apply_observation(self, seen: Observation) -> None:
        """Change the sprites into those observed. One with the same id and type keeps its slot."""
        self._setting, objects = self._dynamics.read(seen, self._setting)
        self.context = self._setting.context
        require_room(len(objects))
        world = world_of(self.buffer)
        sprites = sprites_of(world)
        held = np.flatnonzero(sprites["type"] >= 0)
        keys = [it["id"].astype(np.int64) * 64 + it["type"] for it in (sprites.take(held), objects)]
        _, old_places, new_places = np.intersect1d(keys[0], keys[1], return_indices=True)
        lost = np.delete(held, old_places)
        slots = np.concatenate((np.zeros(len(objects)), lost)).astype(np.int32)
        slots[new_places] = held[old_places]
        changes = np.zeros(len(slots), CHANGE)
        changes[: len(objects)] = as_changes(objects, np.arange(len(objects)))
        changes["key"], changes["type"][len(objects) :] = np.arange(len(slots)), -1
        world.header.tick = seen.tick - 1
        follow(self.context, self.buffer, changes, slots)
        self._adopt(seen)

    def observe(self, hidden: bool = False) -> Observation:
        """Return the state as an observation. A model has no hidden sprites for `hidden` to add."""
        world, setting = world_of(self.buffer), self._setting
        header, sprites = world.header, sprites_of(world)
        sprites = sprites.compress(sprites["type"] >= 0)
        objects = np.zeros(len(sprites) + len(setting.scenery), OBJECT)
        objects[len(sprites) :] = setting.scenery
        for name in SHAPE:
            objects[name][: len(sprites)] = sprites[name]
        names = setting.schema.resources
        amounts = zip(names, map(int, world.resources[HEALTH + 1 :]), strict=False)
        return Observation(
            objects=objects.take(np.argsort(objects["id"], kind="stable")),
            type_names=tuple(info.name for info in setting.schema.types),
            categories=tuple(info.category for info in setting.schema.types),
            width=setting.board[0],
            height=setting.board[1],
            block_size=setting.board[2],
            tick=int(header.tick),
            last_action=ACTIONS[header.last_action],
            actions=() if header.done else self.legal_actions,
            score=float(header.score),
            health=int(world.resources[HEALTH]),
            resources={name: n for name, n in amounts if n} | self._unknown_resources,
            done=bool(header.done),
            truncated=bool(header.truncated),
            outcome=OUTCOMES[int(header.outcome)],
        )

    def _adopt(self, seen: Observation) -> None:
        """Copy all but the objects from an observation: resources, score, outcome and actions."""
        world, known = world_of(self.buffer), self._setting.schema.resources
        amounts = [seen.health, *(seen.resources.get(name, 0) for name in known)]
        world.resources[: len(amounts)] = amounts
        self._unknown_resources = {n: v for n, v in seen.resources.items() if n not in known}
        world.next_id = max(world.next_id, int(seen.objects["id"].max(initial=0)) + 1)
        self._adopt_header(seen, self.action_index(seen.last_action))
        set_legal_actions(world, seen.actions)

"""The state of an object model, and the runtime that starts it from an observation."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from fml.models.core.explanation import Explanation
from fml.models.core.protocols import Dynamics
from fml.models.core.state import ModelState, require_single_player, untried_actions
from fml.models.core.table import Leaf, Tree
from fml.models.objects.compiled.codes import HEALTH, MAX_TYPES, Anchor
from fml.models.objects.compiled.describe import describe, position_hash
from fml.models.objects.compiled.follow import CHANGE, follow
from fml.models.objects.compiled.layout import CANDIDATE, SPRITE_BYTES
from fml.models.objects.compiled.step import step
from fml.models.objects.context import Forest, build_context, is_scenery, record_of, set_board
from fml.models.objects.explaining.explanation import explain
from fml.models.objects.resolution import Candidates, Resolution
from fml.models.objects.schema import ObjectType, Schema, Target
from fml.models.objects.unknowns import candidates_of, posterior, set_candidates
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
from fml_engine.contract.compiled.callbacks import Callee, raise_pending, register
from fml_engine.contract.compiled.generator import reseed
from fml_engine.contract.compiled.header import WIN, copy_used, header_of
from fml_engine.contract.compiled.interface import Interface
from fml_engine.contract.compiled.jit import Bytes
from fml_engine.contract.errors import InputError, require_kind
from fml_engine.contract.observation import (
    ACTIONS,
    OBJECT,
    OUTCOME_CODES,
    OUTCOMES,
    Objects,
    Observation,
)
from fml_engine.contract.seeds import derive_seed

if TYPE_CHECKING:
    from fml.models.objects.priors import Priors


@dataclass(frozen=True)
class _Setting:
    """What a state shares with its copies."""

    schema: Schema  # with the types that training never saw added at the end
    board: tuple[int, int, int]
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
        oracles: Mapping[int, tuple[list[int], Callee]] | None = None,
    ) -> None:
        """By the question's place, `oracles` has probes, and what answers from their readings."""
        self.schema, self.trees, self.data, self._oracles = schema, trees, data, oracles or {}
        self._forest = Forest(trees)
        for number, (probes, oracle) in self._oracles.items():
            self._forest.oracles[number] = probes, register(oracle)
        endings = trees[schema.questions.index(Target("ending"))]
        self.knows_a_win = any(isinstance(it, Leaf) and WIN in it.labels for it in endings)
        self._warned: dict[str, object] = {}
        self.expects_strangers = False
        self._priors: Priors | None = None

    @cached_property
    def resolution(self) -> Resolution:
        return Resolution(self.schema, self._forest.tests, self._forest.probes)

    @cached_property
    def _untried(self) -> frozenset[str]:
        return untried_actions(self.data)

    def start(self, seen: Observation, seed: int, exploring: bool) -> "LearnedState":
        """The training data suggest the past of a state that starts in mid-episode."""
        require_single_player(seen)
        _require_observation(seen)
        priors = None
        if seen.tick > 0 and (self.resolution.with_history or self.resolution.counted):
            from fml.models.objects.priors import Priors  # loads pandas

            priors = self._priors = self._priors or Priors(self.data, self.resolution)
        state = LearnedState(self, seen, seed, priors)
        if not exploring:
            state.untried = self._untried
        return state

    def explain(self) -> Explanation:
        return explain(self.schema, self.trees)

    def network(self, name: str) -> Any:
        from fml.models.objects.explaining.networks import network_of  # loads pgmpy

        return network_of(self.schema, self.trees, name)

    def read(self, seen: Observation, setting: _Setting | None) -> tuple[_Setting, Objects]:
        """Return the setting of an observation, the given one if it fits, and all else in it."""
        _require_observation(seen)
        if not len(seen.objects) and (seen.values is not None or seen.grid is not None):
            raise InputError("the model was fitted on objects, and this world shows none")
        objects = seen.objects.compress(~seen.objects["hidden"])
        schema = self._numbering(seen, objects, setting.schema if setting else self.schema)
        board = seen.width, seen.height, seen.block_size
        fixed = is_scenery(schema, board, objects)
        scenery = objects.compress(fixed)
        fits = setting and setting.schema is schema and setting.board == board
        if not (setting and fits and np.array_equal(setting.scenery, scenery)):
            setting = _Setting(schema, board, scenery, build_context(schema, self._forest))
            set_board(setting.context, schema, board, scenery)
        return setting, objects.compress(~fixed)

    def _numbering(self, seen: Observation, objects: Objects, schema: Schema) -> Schema:
        """Renumber the objects' types in place, by name, extending the schema if need be."""
        numbers = {kind.name: index for index, kind in enumerate(schema.types)}
        renumber = np.zeros(len(seen.type_names), np.int32)
        for kind in np.flatnonzero(np.bincount(objects["type"])):
            name = seen.type_names[kind]
            if name not in numbers:
                if len(numbers) == MAX_TYPES:
                    raise InputError(f"type {name!r} is one too many; a model takes {MAX_TYPES}")
                numbers[name] = len(numbers)
                stranger = ObjectType(name, seen.categories[kind])
                schema = msgspec.structs.replace(schema, types=[*schema.types, stranger])
                first = self._warned.setdefault(name, stranger) is stranger  # atomic in threads
                if first and not self.expects_strangers:
                    message = f"type {name!r} was never seen in training, so it stays put"
                    warnings.warn(message, stacklevel=5)
            renumber[kind] = numbers[name]
        objects["type"] = renumber[objects["type"]]
        return schema


def _require_observation(seen: Observation) -> None:
    require_kind("seen", seen, Observation, "what state.observe() returns")


class LearnedState(ModelState):
    interface = Interface(step, copy_used, position_hash, describe)
    room_to_grow = 500 * SPRITE_BYTES
    _has_unknowns = False  # as of the last observation
    _before_draw: Bytes | None = None  # the state of that observation, once a step has left it

    def __init__(
        self, runtime: ObjectDynamics, seen: Observation, seed: int, priors: "Priors | None" = None
    ) -> None:
        self._runtime = runtime
        self._setting, objects = runtime.read(seen, None)
        self.context = self._setting.context
        changes = as_changes(objects, np.arange(len(objects)))
        self.buffer = new_world(self.context, seen.tick, changes, np.zeros(len(objects), np.int32))
        reseed(self.header.generator, derive_seed(seed, "learned state"))
        self.header.no_known_win = not runtime.knows_a_win
        self._adopt(seen)
        if priors:
            self._infer_past(priors)

    def _infer_past(self, priors: "Priors") -> None:
        """Give candidates to the histories and birth counts that one observation does not show."""
        world, block = world_of(self.buffer), self._setting.board[2]
        found = priors.candidates(sprites_of(world), int(world.header.tick), block)
        candidates = np.concatenate([np.zeros(0, CANDIDATE), *found], dtype=CANDIDATE)
        self._settle(candidates)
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
        stocks, known = world_of(self.buffer).stocks, self._setting.schema.resources
        for name, value in zip(names, values, strict=True):
            stocks[1 + known.index(name)] = round(value)

    def follow(self, action: str, seen: Observation) -> None:
        """Move on to what the real game showed after `action`, keeping each object's history.

        What that tells about an unknown past goes into the probabilities of its candidates.
        """
        played = self.action_index(action)
        _require_observation(seen)
        if self._before_draw is not None:
            self._undo_draw(seen.tick - 1)
        before = self.copy() if self._has_unknowns else None
        self._take_in(seen)
        if before is not None:
            candidates = candidates_of(self.buffer).copy()
            if seen.tick == before.header.tick + 1:
                weighed = posterior(before.context, before.buffer, played, self.buffer)
                candidates["probability"] = weighed
                raise_pending()
            self._settle(candidates)

    def _settle(self, candidates: Candidates) -> None:
        set_candidates(self.buffer, candidates, self._runtime.resolution)
        self._has_unknowns = bool(world_of(self.buffer).candidate_count)

    def _undo_draw(self, tick: int) -> None:
        """Go back to the last observation if it was at `tick`, since a draw may have been wrong."""
        earlier, self._before_draw = self._before_draw, None
        if earlier is not None and header_of(earlier).tick == tick:
            generator = self.header.generator.state
            self.buffer[: len(earlier)] = earlier
            self.header.generator.state = generator
        self._has_unknowns = bool(world_of(self.buffer).candidate_count)

    def _take_in(self, seen: Observation) -> None:
        self._setting, objects = self._runtime.read(seen, self._setting)
        self.context = self._setting.context
        require_room(len(objects))
        world = world_of(self.buffer)
        sprites = sprites_of(world)
        held = np.flatnonzero(sprites["type"] >= 0)
        _, ours, theirs = np.intersect1d(
            *(
                each["id"].astype(np.int64) * 64 + each["type"]
                for each in (sprites.take(held), objects)
            ),
            return_indices=True,
        )
        lost = np.delete(held, ours)
        slots = np.concatenate((np.zeros(len(objects)), lost)).astype(np.int32)
        slots[theirs] = held[ours]
        changes = np.zeros(len(slots), CHANGE)
        changes[: len(objects)] = as_changes(objects, np.arange(len(objects)))
        changes["key"], changes["type"][len(objects) :] = np.arange(len(slots)), -1
        world.header.tick = seen.tick - 1
        follow(self.context, self.buffer, changes, slots)
        self._adopt(seen)

    def observe(self, hidden: bool = False) -> Observation:
        """A model knows no hidden sprites, so `hidden` changes nothing."""
        world, setting = world_of(self.buffer), self._setting
        header, sprites = world.header, sprites_of(world)
        sprites = sprites.compress(sprites["type"] >= 0)
        objects = np.zeros(len(sprites) + len(setting.scenery), OBJECT)
        objects[len(sprites) :] = setting.scenery
        for name in SHAPE:
            objects[name][: len(sprites)] = sprites[name]
        amounts = zip(setting.schema.resources, map(int, world.stocks[HEALTH + 1 :]), strict=False)
        legal = [] if header.done else header.actions[: header.action_count]
        return Observation(
            objects=objects.take(np.argsort(objects["id"], kind="stable")),
            type_names=tuple(kind.name for kind in setting.schema.types),
            categories=tuple(kind.category for kind in setting.schema.types),
            width=setting.board[0],
            height=setting.board[1],
            block_size=setting.board[2],
            tick=int(header.tick),
            last_action=ACTIONS[header.last_action],
            actions=tuple(ACTIONS[action] for action in legal),
            score=float(header.score),
            health=int(world.stocks[HEALTH]),
            resources={name: n for name, n in amounts if n} | self._unknown_resources,
            done=bool(header.done),
            truncated=bool(header.truncated),
            outcome=OUTCOMES[int(header.outcome)],
        )

    def _adopt(self, seen: Observation) -> None:
        """Take over all but the objects."""
        world, known = world_of(self.buffer), self._setting.schema.resources
        header = world.header
        world.stocks[: 1 + len(known)] = [seen.health, *(seen.resources.get(n, 0) for n in known)]
        self._unknown_resources = {n: v for n, v in seen.resources.items() if n not in known}
        world.next_id = max(world.next_id, int(seen.objects["id"].max(initial=0)) + 1)
        header.score, header.last_action = seen.score, self.action_index(seen.last_action)
        header.done, header.truncated = seen.done, seen.truncated
        header.outcome, header.evidence = OUTCOME_CODES[seen.outcome], np.inf
        set_legal_actions(world, seen.actions)

"""The dynamics of a fitted object model, and the states that they start from observations."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import msgspec
import numpy as np

from fml.models.core.custom_sensors import CustomSensors
from fml.models.core.dependency_model.variables import Variable
from fml.models.core.explanation import Explanation
from fml.models.core.protocols import Dynamics
from fml.models.core.readout import Readout
from fml.models.core.state import ModelState, refuse_fluents, require_observation, untried_actions
from fml.models.core.table import Tree, leaves_of
from fml.models.objects import memory
from fml.models.objects.belief import candidates_of, set_candidates
from fml.models.objects.compiled.codes import HEALTH, MAX_SPRITES, MAX_TYPES, Anchor, Change
from fml.models.objects.compiled.describe import describe, position_hash
from fml.models.objects.compiled.layout import CANDIDATE, SPRITE_BYTES
from fml.models.objects.compiled.step import step
from fml.models.objects.compiled.ticks import TICK, UNKNOWN_TYPE, Numbers, scenery_digest
from fml.models.objects.context import FlatTrees, build_context, is_scenery, record_of, set_board
from fml.models.objects.custom_amounts import CustomAmounts, amount_of
from fml.models.objects.equivalence import Candidates
from fml.models.objects.explaining.statements import explain
from fml.models.objects.resemblance import new_type
from fml.models.objects.schema import EarlierAction, Schema
from fml.models.objects.transitions import NO_SPEEDS, NO_STORE, Transitions
from fml.models.objects.world import (
    clear_world,
    new_buffer,
    require_room,
    scratch_buffers,
    set_legal_actions,
    sprites_of,
    world_of,
)
from fml_datasets.dataset import Dataset
from fml_datasets.objects.episode import ObjectEpisode
from fml_engine.contract.board import OBJECT, Objects
from fml_engine.contract.compiled.callbacks import Callee, raise_pending, register
from fml_engine.contract.compiled.generator import reseed
from fml_engine.contract.compiled.header import copy_used, header_of
from fml_engine.contract.compiled.interface import Interface, as_arguments
from fml_engine.contract.compiled.jit import Bytes
from fml_engine.contract.errors import InputError
from fml_engine.contract.observation import OUTCOME_CODES, OUTCOMES, Observation
from fml_engine.contract.seeds import derive_seed

if TYPE_CHECKING:
    from fml.models.objects.priors import Priors

_POSE = "id", "type", "x", "y", "w", "h", "ox", "oy"
_NONE_GONE = np.zeros(0, np.int32)


@dataclass(frozen=True)
class _Setting:
    """What a state shares with its copies."""

    schema: Schema  # with the types that training never saw added at the end
    board: tuple[int, int, int]  # width, height and block size, in pixels
    scenery: Objects
    context: Bytes
    type_names: tuple[str, ...]  # of the observations
    numbers: Numbers  # the schema's number of each of those, or `UNKNOWN_TYPE`
    digest: int  # of the scenery

    def fits(self, seen: Observation, objects: Objects) -> bool:
        """Tell whether an observation has this board and scenery, and no further type."""
        board = seen.width, seen.height, seen.block_size
        if board != self.board or seen.type_names != self.type_names:
            return False
        return scenery_digest(self.context, objects, self.numbers) == self.digest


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
        self._flat_trees = FlatTrees(schema, trees, handles)
        self.equivalence = self._flat_trees.equivalence
        labels = {label for leaf in leaves_of(trees[-1]).values() for label in leaf.labels}
        self.knows_a_win = any(schema.targets[-1].effects[it].change == Change.WIN for it in labels)
        self._warned: dict[str, object] = {}
        self.expects_unseen_types = False
        self._priors: Priors | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process needs its own handles of the estimators."""
        arguments = self.schema, self.trees, self.data, self._estimators
        return type(self), arguments, {"expects_unseen_types": self.expects_unseen_types}

    @cached_property
    def _untried(self) -> frozenset[str]:
        return untried_actions(self.data)

    def start(self, seen: Observation, seed: int, exploring: bool) -> "ObjectState":
        """Return a state that shows `seen`. In mid-episode, the training data suggest its past."""
        refuse_fluents(seen)
        require_observation(seen)
        state = ObjectState(self, seen, seed, self.priors_at(seen.tick))
        if not exploring:
            state.untried = self._untried
        return state

    def priors_at(self, tick: int) -> "Priors | None":
        """Return what training says of the past, if a start at this tick needs that."""
        read = self.equivalence
        if tick > 0 and (read.with_history or read.counted or read.timed):
            from fml.models.objects.priors import Priors  # loads pandas

            self._priors = self._priors or Priors(self.data, self.schema, self._flat_trees)
            return self._priors
        return None

    def explain(self) -> Explanation:
        return explain(self.schema, self.trees)

    def network(self, name: str) -> Any:
        from fml.models.objects.explaining.networks import network_of  # loads pgmpy

        return network_of(self.schema, self.trees, name)

    def variables(self, custom: CustomSensors) -> list[Variable]:
        from fml.models.objects.explaining.variables import variables_of  # compiles

        data = CustomAmounts(custom, self.data).as_resources(self.schema.custom_levels)
        return variables_of(self.schema, self.trees, data)

    def setting_of(self, seen: Observation, schema: Schema) -> _Setting:
        """Return the setting of an observation, extending a schema by any types that it lacks."""
        objects = seen.objects.compress(~seen.objects["hidden"])
        schema = self._with_new_types(seen, objects, schema)
        known = {info.name: index for index, info in enumerate(schema.types)}
        numbers = np.array([known.get(name, UNKNOWN_TYPE) for name in seen.type_names], np.int32)
        objects["type"] = numbers[objects["type"]]
        board = seen.width, seen.height, seen.block_size
        scenery = objects.compress(is_scenery(schema, board, objects))
        context = build_context(schema, self._flat_trees)
        set_board(context, schema, board, scenery)
        digest = scenery_digest(context, _objects_of(seen), numbers)
        return _Setting(schema, board, scenery, context, seen.type_names, numbers, digest)

    def _with_new_types(self, seen: Observation, objects: Objects, schema: Schema) -> Schema:
        shown = {seen.type_names[it]: it for it in np.unique(objects["type"]).tolist()}
        for name in sorted(shown.keys() - {info.name for info in schema.types}):
            if len(schema.types) == MAX_TYPES:
                raise InputError(f"type {name!r} is one too many; a model takes {MAX_TYPES}")
            category, own = seen.categories[shown[name]], objects[objects["type"] == shown[name]]
            added = new_type(self.schema, name, category, own, seen.block_size, set(shown))
            schema = msgspec.structs.replace(schema, types=[*schema.types, added])
            # `setdefault` is atomic in threads.
            if not self.expects_unseen_types and self._warned.setdefault(name, added) is added:
                like = None if added.like is None else schema.types[added.like].name
                result = "stays put" if like is None else f"takes the rules of {like!r}"
                warnings.warn(
                    f"type {name!r} was never seen in training, so it {result}", stacklevel=6
                )
        return schema


def _objects_of(seen: Observation) -> Objects:
    """Return an observation's objects as the kernels read them, which trust each type's number."""
    require_observation(seen)
    if seen.kind != "objects" and not len(seen.objects):
        raise InputError("the model was fitted on objects, and this world shows none")
    objects = np.ascontiguousarray(seen.objects, OBJECT)
    if (objects["type"].view(np.uint32) >= len(seen.type_names)).any():
        raise InputError("an object's type is not among the observation's type_names")
    if min(seen.width, seen.height, seen.block_size) < 1:
        raise InputError("an observation's width, height and block_size must be at least 1")
    if (objects["id"][1:] < objects["id"][:-1]).any():
        return objects.take(np.argsort(objects["id"], kind="stable"))
    return objects


class ObjectState(ModelState):
    """A state of an object model: a `compiled.layout.World`, which the kernels step."""

    dynamics: ObjectDynamics
    interface = Interface(step, copy_used, position_hash, describe)
    room_to_grow = 500 * SPRITE_BYTES
    surprised: bool = False
    _has_unknowns = False  # as of the last observation
    _before_draw: Bytes | None = None  # the state of that observation, once a step has left it

    def __init__(
        self,
        dynamics: ObjectDynamics,
        seen: Observation,
        seed: int,
        priors: "Priors | None" = None,
        action_names: tuple[str, ...] = (),
    ) -> None:
        """`action_names` take the place of those that the rules use."""
        objects = _objects_of(seen)
        self.dynamics, self.buffer = dynamics, new_buffer()
        self.action_names = action_names or dynamics.schema.actions
        self._setting = dynamics.setting_of(seen, dynamics.schema)
        self.context = self._setting.context
        self._begin(seen, objects)
        reseed(self.header.generator, derive_seed(seed, "learned state"))
        if priors:
            self._infer_past(priors)

    def _begin(self, seen: Observation, objects: Objects) -> None:
        """Show an observation, with the history of sprites that were there from the start."""
        clear_world(self.buffer)
        self._take_in(seen, objects, None)
        self.header.no_known_win = not self.dynamics.knows_a_win

    def _infer_past(self, priors: "Priors") -> None:
        """Give candidates to the histories and birth counts that one observation does not show."""
        world, block = world_of(self.buffer), self._setting.board[2]
        priors_by_unknown = priors.candidates(sprites_of(world), int(world.header.tick), block)
        candidates = np.concatenate([np.zeros(0, CANDIDATE), *priors_by_unknown], dtype=CANDIDATE)
        self._set_belief(candidates)
        if timed := self.dynamics.equivalence.timed:
            np.asarray(world.timers)[:, timed] = priors.timers(sprites_of(world), world.header.tick)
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

    def without_chance(self) -> tuple[Self, float, int]:
        twin = self.copy()
        twin.take_likeliest()
        return twin, self._setting.schema.stickiness, int(world_of(self.buffer).played)

    def set_custom(self, names: Sequence[str], values: Sequence[float]) -> None:
        resources, schema = world_of(self.buffer).resources, self._setting.schema
        for name, value in zip(names, values, strict=True):
            amount = amount_of(value, schema.custom_levels.get(name))
            resources[1 + schema.resources.index(name)] = amount

    def for_planning(self) -> Self:
        """Return a state in which the steps that have kept failing achieve nothing."""
        state = super().for_planning()
        if self.corrections:
            state = self.copy() if state is self else state
            world_of(state.buffer).planning = True
        return state

    def follow(self, action: str, seen: Observation) -> None:
        """Move on to what the real game showed after `action`, keeping each object's history.

        What that tells about an unknown past goes into the probabilities of its candidates.
        """
        played, objects = self.action_index(action), _objects_of(seen)
        if self._before_draw is not None:
            self._undo_draw(seen.tick - 1)
        self.surprised = not self._setting.fits(seen, objects)
        if self.surprised:
            old, self._setting = (
                self._setting,
                self.dynamics.setting_of(seen, self._setting.schema),
            )
            self.context = self._setting.context
            if old.board != self._setting.board:
                generator = self.header.generator.state
                self._begin(seen, objects)
                self.header.generator.state, self._has_unknowns = generator, False
                return
            model, earlier = record_of(self.context), record_of(old.context)
            model.failures[:], model.corrections = earlier.failures, earlier.corrections
            model.curiosity = earlier.curiosity
        self._take_in(seen, objects, played if seen.tick == self.header.tick + 1 else None)
        self.corrections = int(record_of(self.context).corrections)
        self.surprised |= bool(world_of(self.buffer).contradicted or self._unknown_resources)
        if self._has_unknowns:
            self._set_belief(candidates_of(self.buffer).copy())

    def catch_up(self, episode: ObjectEpisode) -> None:
        """Follow all but the last step of an episode at once. This state is its first.

        The episode must have no type that the model lacks, and its scenery must not change.
        """
        from fml.models.objects.compiled.following.replay import replay  # compiles

        (each,) = Transitions(Dataset([episode]), self._setting.schema).episodes
        set_legal_actions(world_of(self.buffer), range(len(self.action_names)))
        buffers = self.context, self.buffer, *scratch_buffers()
        replay(as_arguments(step)[0], *buffers, *each.arguments(1, len(episode)), *NO_STORE)
        raise_pending()
        self.header.score = episode.frames[-2].score

    @property
    def resource_names(self) -> list[str]:
        """Those that the model predicts, in its order."""
        return self._setting.schema.shown_resources

    @property
    def history(self) -> list[EarlierAction]:
        """What it remembers, as further resources after those."""
        return self._setting.schema.history

    @property
    def type_numbers(self) -> tuple[Numbers, np.ndarray]:
        """By an observation's type: the model's number, and whether its objects are sprites."""
        numbers, types = self._setting.numbers, self._setting.schema.types
        return numbers, np.array([*(it.role != "scenery" for it in types), False])[numbers]

    def _set_belief(self, candidates: Candidates) -> None:
        """Merge and prune candidates, and make them the state's belief."""
        set_candidates(self.buffer, candidates, self.dynamics.equivalence)
        self._has_unknowns = bool(world_of(self.buffer).candidate_count)

    def _undo_draw(self, tick: int) -> None:
        """Go back to the last observation if it was at `tick`, as a sampled past may be wrong."""
        earlier, self._before_draw = self._before_draw, None
        if earlier is not None and header_of(earlier).tick == tick:
            generator = self.header.generator.state
            self.buffer[: len(earlier)] = earlier
            self.header.generator.state = generator
        self._has_unknowns = bool(world_of(self.buffer).candidate_count)

    def _take_in(self, seen: Observation, objects: Objects, action: int | None) -> None:
        """Show an observation. With an `action`, the step that led to it is explained too."""
        from fml.models.objects.compiled.following.replay import replay  # compiles

        setting, world = self._setting, world_of(self.buffer)
        header, known = world.header, setting.schema.shown_resources
        if len(objects) - len(setting.scenery) >= MAX_SPRITES:
            require_room(int((~objects["hidden"]).sum()) - len(setting.scenery))
        if header.tick >= 0:
            header.tick = seen.tick - 1
        outcome, gain = (
            OUTCOME_CODES[None if seen.truncated else seen.outcome],
            seen.score - header.score,
        )
        tick = 0, action or 0, outcome, gain, 0, len(objects), 0, 0, True, action is not None
        amounts = [[seen.health, *(seen.resources.get(name, 0) for name in known)]]
        if setting.schema.history:
            amounts[0] += self._memory_at(seen, action is not None)
        observed = np.array([tick], TICK), np.array(amounts, np.int32), objects, _NONE_GONE
        buffers = self.context, self.buffer, *scratch_buffers()
        replay(as_arguments(step)[0], *buffers, *observed, setting.numbers, NO_SPEEDS, *NO_STORE)
        raise_pending()
        self._unknown_resources = {n: v for n, v in seen.resources.items() if n not in known}
        header.tick = seen.tick
        if len(objects):
            world.next_id = max(world.next_id, objects["id"][-1] + 1)
        self._adopt_header(seen, self.action_index(seen.last_action))
        set_legal_actions(world, map(self.action_index, seen.actions))

    def _memory_at(self, seen: Observation, is_next: bool) -> list[int]:
        """Return the earlier actions as of an observation, which itself shows the last one."""
        schema, amounts = self._setting.schema, world_of(self.buffer).resources
        held = list(map(int, amounts[1 + len(schema.shown_resources) :][: len(schema.history)]))
        later = memory.after(schema.history, held, seen.last_action)
        if is_next:
            return later
        triples = zip(schema.history, held, later, strict=True)
        return [(new if it.ticks == 1 else old) * (seen.tick > 0) for it, old, new in triples]

    def readout(self) -> Readout:
        setting, amounts = self._setting, np.asarray(world_of(self.buffer).resources)[HEALTH + 1 :]
        new_types = setting.schema.types[len(self.dynamics.schema.types) :]
        return Readout(
            setting=(setting.board, setting.digest, repr(new_types)),
            scales=dict.fromkeys(setting.schema.shown_resources, (0, 1)),
            amounts_at=amounts.ctypes.data - self.buffer.ctypes.data,
        )

    def observe(self, hidden: bool = False) -> Observation:
        """Return the state as an observation. A model has no hidden sprites for `hidden` to add."""
        world, setting = world_of(self.buffer), self._setting
        header, sprites = world.header, sprites_of(world)
        sprites = sprites.compress(sprites["type"] >= 0)
        objects = np.zeros(len(sprites) + len(setting.scenery), OBJECT)
        objects[len(sprites) :] = setting.scenery
        for name in _POSE:
            objects[name][: len(sprites)] = sprites[name]
        names = setting.schema.shown_resources
        amounts = zip(names, map(int, world.resources[HEALTH + 1 :]), strict=False)
        return Observation(
            objects=objects.take(np.argsort(objects["id"], kind="stable")),
            type_names=tuple(info.name for info in setting.schema.types),
            categories=tuple(info.category for info in setting.schema.types),
            width=setting.board[0],
            height=setting.board[1],
            block_size=setting.board[2],
            tick=int(header.tick),
            last_action=self.action_names[header.last_action],
            actions=() if header.done else self.legal_actions,
            score=float(header.score),
            health=int(world.resources[HEALTH]),
            resources={name: n for name, n in amounts if n} | self._unknown_resources,
            done=bool(header.done),
            truncated=bool(header.truncated),
            outcome=OUTCOMES[int(header.outcome)],
        )

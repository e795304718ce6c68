"""A position of a VGDL game."""

import struct
from dataclasses import dataclass

import numpy as np

from fml_engine.contract.board import OBJECT
from fml_engine.contract.compiled.header import copy_used
from fml_engine.contract.compiled.interface import Interface
from fml_engine.contract.compiled.jit import Bytes
from fml_engine.contract.observation import ACTIONS, OUTCOMES, Observation
from fml_engine.contract.state import State
from fml_engine.vgdl.kernels import codes
from fml_engine.vgdl.kernels.limits import MAX_EFFORT, MAX_TIMERS
from fml_engine.vgdl.kernels.tick import step
from fml_engine.vgdl.kernels.views import count_objects, describe, fill_scene, position_hash
from fml_engine.vgdl.kernels.world import PLAY, offset_of
from fml_engine.vgdl.problems import Place

_FAULT_AT = offset_of(PLAY, "fault")
_FAULTS = {
    codes.TIMER_FEEDS_ITSELF: "this TIME rule made a sprite of the type that it was going "
    "through; let it make another type",
    codes.NO_TARGET: "randomTarget found nothing to chase; keep a target alive, or end the game",
    codes.NO_VICTIM: "this timer found no sprite to hurt; keep one alive, or end the game",
    codes.TOO_MANY_TIMERS: f"over {MAX_TIMERS:,} timers are waiting; start them less often",
    codes.TOO_CROWDED: f"the rules had over {MAX_EFFORT:,} sprites to look at in one tick; "
    "use fewer sprites that overlap or chase each other",
}


@dataclass(frozen=True)
class Labels:
    """What all observations of a level have in common."""

    place: Place
    type_names: tuple[str, ...]
    categories: tuple[str, ...]
    actions: tuple[tuple[str, ...], ...]  # by the avatar's type
    resource_names: tuple[str, ...]  # by slot
    width: int
    height: int
    block: int


class VGDLState(State):
    interface = Interface(step, copy_used, position_hash, describe)

    def __init__(self, labels: Labels, context: Bytes, buffer: Bytes) -> None:
        self.labels, self.context, self.buffer = labels, context, buffer

    def step(self, action: str) -> None:
        """Play one action in place, and raise `InputError` if the rules break down.

        Compiled callers see such a state as done, with no outcome.
        """
        self.interface.step(self.context, self.buffer, self.action_index(action))
        self.raise_fault()

    def raise_fault(self) -> None:
        fault, line = struct.unpack_from("ii", self.buffer.data, _FAULT_AT)
        if fault:
            place = self.labels.place
            raise place._replace(line=line or place.line).error(_FAULTS[fault])

    def observe(self, hidden: bool = False) -> Observation:
        labels, context, buffer, hidden = self.labels, self.context, self.buffer, bool(hidden)
        scene = np.zeros(int(count_objects(context, buffer, hidden)) * OBJECT.itemsize, np.uint8)
        summary = fill_scene(context, buffer, hidden, scene)
        tick, action, score, done, truncated, outcome, avatar_type, health, held_at = summary
        names = labels.resource_names
        held = struct.unpack_from(f"{len(names)}i", buffer.data, held_at) if held_at else ()
        return Observation(
            objects=np.frombuffer(scene, OBJECT),
            type_names=labels.type_names,
            categories=labels.categories,
            width=labels.width,
            height=labels.height,
            block_size=labels.block,
            tick=tick,
            last_action=ACTIONS[action],
            actions=labels.actions[avatar_type] if held_at and not done else (),
            score=score,
            health=health,
            resources={name: amount for name, amount in zip(names, held, strict=False) if amount},
            done=done,
            truncated=truncated,
            outcome=OUTCOMES[outcome],
        )

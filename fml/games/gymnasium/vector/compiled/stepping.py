"""Step or restart some environments, and write what each then shows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types

from fml.games.gymnasium.vector.compiled import layout
from fml.games.gymnasium.vector.compiled.addresses import bytes_at
from fml.games.gymnasium.vector.compiled.layout import DRAW, RULES, SLOT, START, Rules, Slot, Start
from fml.games.gymnasium.vector.compiled.showing import show_grid, show_sprites, show_values
from fml_engine.contract.compiled.facts import FACTS, Facts
from fml_engine.contract.compiled.header import header_of
from fml_engine.contract.compiled.interface import COPY, DESCRIBE, STEP, Copy, Describe, Step
from fml_engine.contract.compiled.jit import BYTES, Bytes, entry, kernel

_START_BYTES = START.itemsize


@kernel
def _fill(target: Bytes, source: Bytes) -> None:
    for index in range(np.uint64(len(source))):  # unsigned, so that LLVM sees a memcpy
        target[index] = source[index]


@kernel
def _legal(rules: Rules, state: Bytes) -> int:
    """Return a mask of the state's numbers of actions. An ended state takes any."""
    header, legal = header_of(state), rules.always_legal
    for index in range(header.action_count):
        legal |= 1 << int(header.actions[index])
    return -1 if header.done else legal


@kernel
def _play(step: Step, rules: Rules, slot: Slot, context: Bytes, state: Bytes, action: int) -> None:
    header, own = header_of(state), int(rules.actions[action])
    score = header.score
    if rules.waits_if_illegal and not _legal(rules, state) >> own & 1:
        own = 0
    step(context, state, own)
    slot.reward, slot.terminated = header.score - score, header.done and not header.truncated
    slot.truncated = not slot.terminated and (header.truncated or header.tick >= rules.max_ticks)


@entry(
    types.void(
        *(STEP, COPY, DESCRIBE, DRAW, BYTES, BYTES, BYTES, BYTES, types.int64, types.int64),
        *(types.int64[::1], types.uint8[:, ::1], types.int8[:, ::1], types.int32[:, ::1]),
    )
)
def advance(
    step: Step,
    copy: Copy,
    describe: Describe,
    draw: Callable[[Bytes, Bytes, Bytes, Bytes], None],
    rules_bytes: Bytes,
    slots_bytes: Bytes,
    blank: Bytes,
    canvas: Bytes,
    first: int,
    end: int,
    actions: Any,
    observations: Any,
    masks: Any,
    amounts: Any,
) -> None:
    """Go through the slots from `first` to `end`. The last four arrays have a row for each slot."""
    rules: Rules = rules_bytes.view(RULES)[0]
    slots = slots_bytes.view(SLOT)
    for index in range(first, end):
        slot: Slot = slots[index]
        start: Start = bytes_at(slot.start_at, _START_BYTES).view(START)[0]
        context = bytes_at(start.context_at, start.context_bytes)
        state = bytes_at(slot.buffer_at, start.state_bytes)
        memory = bytes_at(slot.buffer_at + start.state_bytes, start.memory_bytes)
        if actions[index] == layout.RESTART:
            copy(context, bytes_at(start.state_at, start.state_used), state, slot.seed)
            _fill(memory, bytes_at(start.memory_at, start.memory_used))
            slot.reward, slot.terminated, slot.truncated = 0.0, False, False
        elif actions[index] != layout.STAY:
            _play(step, rules, slot, context, state, actions[index])

        shown = observations[index]
        _fill(shown, blank)
        if rules.shows == layout.GRID:
            own = canvas[: start.canvas_bytes]
            draw(bytes_at(start.legend_at, start.legend_bytes), state, memory, own)
            show_grid(rules, start, own, shown)
        else:
            describe(context, state, memory)
            facts: Facts = memory.view(FACTS)[0]
            slot.health = facts.health
            if rules.shows == layout.SPRITES:
                show_sprites(rules, start, facts, shown)
            else:
                show_values(facts, shown)

        slot.outcome, legal = header_of(state).outcome, _legal(rules, state)
        for action in range(rules.action_count):
            masks[index, action] = legal >> int(rules.actions[action]) & 1
        held = bytes_at(slot.buffer_at + start.amounts_offset, 4 * amounts.shape[1]).view(np.int32)
        for resource in range(len(held)):
            amounts[index, resource] = held[resource]

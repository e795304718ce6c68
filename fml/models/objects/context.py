"""Lay a schema, its trees and one level's scenery out in the buffer that the kernels read."""

import math
import mmap
import zlib
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from msgspec.structs import astuple

from fml.models.core.table import Split, Tree, leaves_of, tests_of
from fml.models.objects.compiled import codes
from fml.models.objects.compiled.codes import Attribute, Change, Stage
from fml.models.objects.compiled.layout import EFFECT, LEAF_ENTRY, MODEL, NODE, Model
from fml.models.objects.equivalence import Equivalence
from fml.models.objects.grammar import Raw
from fml.models.objects.masks import mask_of, union_of
from fml.models.objects.schema import NOTHING, WORLD, Schema
from fml.models.objects.units import in_pixels, step_in_pixels
from fml_engine.contract.board import Objects
from fml_engine.contract.compiled.jit import Bytes
from fml_engine.contract.errors import InputError
from fml_engine.contract.observation import CATEGORIES

_MASKS = "contacts", "solid", "ground", "carriers", "successors"
_LARGEST = 2**62  # threshold


class FlatTrees:
    """Trees as the arrays `Model.nodes`, `leaf_entries` and `effects`, with lists by target."""

    def __init__(
        self,
        schema: Schema,
        trees: Sequence[Tree],
        readers: Mapping[int, tuple[Sequence[int], int]] | None = None,
    ) -> None:
        """`readers` has, by target, further raw features, and an estimator's handle or 0."""
        nodes: list[Any] = []
        entries: list[Any] = []
        self.roots, self.readers = list[int](), readers or {}
        for tree in trees:
            root = len(nodes)
            self.roots.append(root)
            for node in tree:
                if isinstance(node, Split):
                    it, children = node.feature, (root + node.low, root + node.high)
                    limit = math.floor(min(_LARGEST, max(-_LARGEST, node.threshold)))
                    nodes.append((it.raw, it.bits, *children, limit, 0, it.modulus, it.phase))
                else:
                    first = len(entries)
                    entries += zip(node.labels, accumulate(node.probabilities), strict=True)
                    nodes.append((Attribute.LEAF, 0, first, len(entries) - 1, 0, node.cases, 0, 0))
        self.nodes, self.leaf_entries = np.array(nodes, NODE), np.array(entries, LEAF_ENTRY)
        effects = [NOTHING, *(effect for target in schema.targets for effect in target.effects)]
        self.effects = np.array([astuple(effect) for effect in effects], EFFECT)

        pairs = list(zip(schema.targets, trees, strict=True))
        used = [
            {
                target.effects[label].change
                for leaf in leaves_of(tree).values()
                for label in leaf.labels
            }
            for target, tree in pairs
        ]
        self.random = [
            any(Change.RANDOM <= change <= Change.PATH for change in changes)
            or any(leaf.probabilities[0] < 0.9 for leaf in leaves_of(tree).values())
            for changes, tree in zip(used, trees, strict=True)
        ]
        tests = [tests_of(tree) for tree in trees]
        raws = [{test.feature.raw for test in of_tree} for of_tree in tests]
        for number, changes in enumerate(used):
            further, handle = self.readers.get(number, ((), 0))
            raws[number] |= set(further) if handle else set()
            raws[number] |= {Raw(Attribute.LAST_MOVE).code} if Change.REPEAT in changes else set()
        self.equivalence = Equivalence(schema, tests, raws)


def record_of(context: Bytes) -> Model:
    model: Model = context.view(MODEL)[0]
    return model


def zeroed(size: int) -> Bytes:
    """Return bytes that take memory only where they are written.

    NumPy would ask for huge pages, and then clear megabytes for each byte that is written.
    """
    return np.frombuffer(mmap.mmap(-1, size, access=mmap.ACCESS_COPY), np.uint8)


def build_context(schema: Schema, trees: FlatTrees) -> Bytes:
    """Return a context that still needs `set_board`. The schema's target t gets number t + 1."""
    context = zeroed(MODEL.itemsize)
    model = record_of(context)
    _set_types(model, schema)
    for index, rule in reversed(list(enumerate(schema.births))):
        model.births[index].child, model.births[index].anchor = rule.child, rule.anchor
        parent = model.world_births if rule.parent == WORLD else model.types[rule.parent]
        parent.first_birth = index
        parent.birth_count += 1
    names = [info.name for info in schema.types]
    model.resource_count, model.steady_resources = (
        1 + len(schema.resources),
        schema.steady_resources,
    )
    for resource, name in enumerate([None, *schema.resources]):
        model.resource_types[resource] = names.index(name) if name in names else -1
    model.lethal_health, model.needs_avatar = schema.lethal_health, schema.needs_avatar
    model.unstaged, model.stickiness = schema.unstaged, schema.stickiness
    model.first_action = schema.first_action
    _set_targets(model, schema, trees)
    trees.equivalence.set_clocks(model)
    for index, info in enumerate(schema.types):
        if info.like is not None:
            _lend_rules(model, len(trees.nodes), info.like, index)
        model.types[index].key = zlib.crc32(info.name.encode())
    _set_masks(model)
    return context


def _set_masks(model: Model) -> None:
    """Gather from the types' records the masks by which a step passes over the other types."""
    types: Any = model.types[: model.type_count]
    bits, asked = 1 << np.arange(len(types)), types["targets"] != 0
    asked[:, Stage.BIRTH] = types["birth_count"] != 0
    asked[:, Stage.TURN] |= types["inertial"]
    model.asked[:] = bits @ asked
    model.still, model.counting = bits @ types["still"], bits @ (types["counted"][:, 0] != 0)


def _set_types(model: Model, schema: Schema) -> None:
    model.type_count, model.set_count = len(schema.types), codes.FIRST_SET + len(schema.type_sets)
    model.sets[: model.set_count] = [
        schema.members(it) if it != codes.MAX_TYPES else 0 for it in range(model.set_count)
    ]
    model.pushable = mask_of(schema.having("pushable"))
    model.unmoving = mask_of(schema.having("scenery", "still")) | codes.EDGE
    model.scenery_types = mask_of(schema.having("scenery"))
    model.fixed = mask_of(
        t for t in schema.having("still") if not (schema.types[t].born or schema.types[t].active)
    )
    model.carriers = union_of([info.carriers for info in schema.types])
    walkers = [it.solid for it in schema.types if it.role == "mover" and it.category == "npc"]
    model.walls = model.scenery_types & union_of(walkers)
    for index, info in enumerate(schema.types):
        record = model.types[index]
        record.category, record.frame = CATEGORIES.index(info.category), info.frame
        for name in (
            *_MASKS,
            "active",
            "responsive",
            "inertial",
            "moves_at_birth",
            "speed",
            "top_speed",
        ):
            setattr(record, name, getattr(info, name))
        record.still = info.role in ("still", "scenery")
        record.counted[: len(info.counted)] = list(info.counted)
        actions = [schema.actions.index(action) for action in dict.fromkeys(info.actions)]
        record.action_count, record.actions[: len(actions)] = len(actions), actions
        model.category_types[record.category] |= 1 << index


def _set_targets(model: Model, schema: Schema, trees: FlatTrees) -> None:
    """Tell each stage its targets, and each target its tree and its effects."""
    first_effect, first_raw = 1, 0
    for index, target in enumerate(schema.targets):
        number, (raws, handle) = index + 1, trees.readers.get(index, ((), 0))
        if target.stage == Stage.BIRTH:
            model.births[target.subject].target = number
        elif target.stage == Stage.RESOURCE:
            model.resource_targets[target.subject] = number
        elif target.stage == Stage.ENDING:
            model.ending_target = number
        for type_id in target.types:
            model.types[type_id].targets[target.stage] = number
        record = model.targets[number]
        record.number, record.stage, record.subject = number, target.stage, target.subject
        record.root, record.random, record.estimator = (
            trees.roots[index],
            trees.random[index],
            handle,
        )
        record.first_effect, record.effect_count = first_effect, len(target.effects)
        record.first_raw, record.raw_count = first_raw, len(raws)
        record.reads_history, record.births_read = trees.equivalence.unknowns_read[index]
        model.raws[first_raw : first_raw + len(raws)] = list(raws)
        first_effect, first_raw = first_effect + len(target.effects), first_raw + len(raws)
    model.effects[: len(trees.effects)] = trees.effects
    model.nodes[: len(trees.nodes)] = trees.nodes
    model.leaf_entries[: len(trees.leaf_entries)] = trees.leaf_entries


def _lend_rules(model: Model, node_count: int, known: int, new: int) -> None:
    """Let a new type behave as a known one, and count as it wherever a mask or a test names that.

    No type has met it, so a contact with it has no evidence.
    """

    def widened(masks: Any) -> Any:
        return masks & ~(1 << new) | (masks >> known & 1) << new

    types: Any = model.types
    types[new] = types[known]
    for name in (*_MASKS[1:-1], "counted"):
        types[name] = widened(types[name])
    for name in ("pushable", "fixed", "unmoving", "carriers", "walls"):
        setattr(model, name, widened(getattr(model, name)))
    model.sets[:] = widened(model.sets)
    model.sets[new] = model.sets[known]
    nodes: Any = model.nodes[:node_count]
    attributes = nodes["raw"] & 63
    of_types = (attributes > Attribute.LEAF) & (attributes <= Attribute.STOPPED)
    nodes["bits"][of_types] = widened(nodes["bits"][of_types])


def set_board(
    context: Bytes, schema: Schema, board: tuple[int, int, int], scenery: Objects
) -> None:
    """Fit a context to a level: convert lengths to pixels, and lay out the scenery.

    `board` is width, height and block size in pixels. `scenery` is what `is_scenery` marks.
    """
    model = record_of(context)
    width, height, block = board
    columns, rows = -(-width // block), -(-height // block)
    if columns * rows > codes.MAX_CELLS:
        raise InputError(
            f"the board has {columns * rows:,} cells; a model takes {codes.MAX_CELLS:,}"
        )
    model.width, model.height, model.block = width, height, block
    model.block_shift = shift = 30 + int(block).bit_length()
    model.block_reciprocal = round(2**shift / block)
    model.columns, model.rows = columns, rows
    types: Any = model.types[: len(schema.types)]
    types["step"] = [step_in_pixels(info.step, block) for info in schema.types]
    for axis, name in enumerate("wh"):
        types[name] = [in_pixels(info.size[axis], block) for info in schema.types]
    for birth, rule in zip(model.births, schema.births, strict=False):
        birth.x, birth.y = (in_pixels(length, block) for length in rule.offset)
    grid = np.zeros(columns * rows, np.int64)
    cells = scenery["y"] // block * columns + scenery["x"] // block
    np.bitwise_or.at(grid, cells, 1 << scenery["type"].astype(np.int64))
    model.scenery[: len(grid)] = grid
    np.asarray(model.path_goals)[:] = 0


def is_scenery(schema: Schema, board: tuple[int, int, int], objects: Objects) -> np.ndarray:
    """Mark the objects that are of a scenery type and fill exactly one cell of the board."""
    width, height, block = board
    x, y = objects["x"], objects["y"]
    typed = np.array([info.role == "scenery" for info in schema.types])[objects["type"]]
    inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
    fills = (x % block == 0) & (y % block == 0) & (objects["w"] == block) & (objects["h"] == block)
    return np.asarray(typed & inside & fills)

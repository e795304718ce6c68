"""Lay a schema, its trees and one level's scenery out in the buffer that the kernels read."""

import mmap
import zlib
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, get_args

import numpy as np

from fml.models.core.table import Split, Tree, tests_of
from fml.models.objects.compiled.codes import MAX_CELLS, RawFeature, argument_of, base_of
from fml.models.objects.compiled.layout import LEAF_ENTRY, MODEL, NODE, Model
from fml.models.objects.equivalence import HISTORY
from fml.models.objects.masks import mask_of
from fml.models.objects.schema import WORLD, Schema, Stage
from fml.models.objects.units import in_pixels, step_in_pixels
from fml_engine.contract.board import Objects
from fml_engine.contract.compiled.jit import Bytes
from fml_engine.contract.errors import InputError
from fml_engine.contract.observation import ACTIONS, CATEGORIES


class FlatTrees:
    """Trees as the arrays `Model.nodes` and `Model.leaf_entries`, with `roots` by target."""

    def __init__(self, trees: Sequence[Tree], estimators: dict[int, tuple[list[int], int]]) -> None:
        """`estimators` has, by target, the raw features that one reads and its handle."""
        nodes: list[Any] = []
        entries: list[Any] = []
        self.roots, self.estimators = [], estimators
        self.tests = [tests_of(tree) for tree in trees]  # by target
        self.raw_features = [{test.feature.raw for test in tests} for tests in self.tests]
        for number, (raws, _) in estimators.items():
            self.raw_features[number].update(raws)
        for tree in trees:
            root = len(nodes)
            self.roots.append(root)
            for node in tree:
                if isinstance(node, Split):
                    feature = node.feature
                    test = node.threshold, feature.bits, feature.modulus, feature.phase
                    nodes.append((feature.raw, root + node.low, root + node.high, *test))
                else:
                    first = len(entries)
                    entries += zip(node.labels, accumulate(node.probabilities), strict=True)
                    nodes.append((RawFeature.LEAF, first, len(entries) - 1, node.cases, 0, 0, 0))
        self.nodes, self.leaf_entries = np.array(nodes, NODE), np.array(entries, LEAF_ENTRY)


def record_of(context: Bytes) -> Model:
    model: Model = context.view(MODEL)[0]
    return model


def build_context(schema: Schema, trees: FlatTrees) -> Bytes:
    """Return a context that still needs `set_board`. The schema's target t gets number t + 1."""
    # NumPy would ask for huge pages, and then clear megabytes for each byte that is written.
    context = np.frombuffer(mmap.mmap(-1, MODEL.itemsize, access=mmap.ACCESS_COPY), np.uint8)
    model = record_of(context)
    names = [info.name for info in schema.types]
    model.type_count, model.pushable = len(names), mask_of(schema.having("pushable"))
    for index, info in enumerate(schema.types):
        record = model.types[index]
        record.key, record.contacts = zlib.crc32(info.name.encode()), info.contacts
        record.category, record.frame = CATEGORIES.index(info.category), info.frame
        record.active, record.inherits_heading = info.active, info.inherits_heading
        record.recoils, record.wraps = info.recoils, info.wraps
        record.has_bump_effects = info.has_bump_effects
        record.ox, record.oy = info.heading
        actions = [ACTIONS.index(action) for action in dict.fromkeys(info.actions)]
        record.action_count, record.actions[: len(actions)] = len(actions), actions
        model.category_types[record.category] |= 1 << index
    for entry, move in zip(model.moves, schema.moves, strict=False):
        entry.kind, entry.onto = move.kind, move.onto
        entry.forward, entry.side = move.forward, move.side
    for index, rule in reversed(list(enumerate(schema.births))):
        birth = model.births[index]
        birth.child, birth.anchor = rule.child, rule.anchor
        birth.inherits_heading = rule.inherits_heading
        parent = model.world_births if rule.parent == WORLD else model.types[rule.parent]
        parent.first_birth, parent.responsive = index, True
        parent.birth_count += 1
    model.resource_count, model.lethal_health = 1 + len(schema.resources), schema.lethal_health
    model.unstaged = schema.unstaged
    for resource, name in enumerate([None, *schema.resources]):
        model.resource_types[resource] = names.index(name) if name in names else -1
    for reward in schema.rewards:
        model.scoring[reward.event][reward.subject] |= 1 << reward.other
        model.rewards[reward.event][reward.subject][reward.other] = reward.value

    _set_targets(model, schema, trees)
    return context


def _set_targets(model: Model, schema: Schema, trees: FlatTrees) -> None:
    """Tell each stage its targets, and each target its tree or estimator."""
    for number, target in enumerate(schema.targets, 1):
        if target.stage == "birth":
            model.births[target.subject].target = number
        elif target.stage == "stock":
            model.resource_targets[target.subject] = number
        elif target.stage == "ending":
            model.ending_target = number
        else:
            for index in target.types:
                setattr(model.types[index], f"{target.stage}_target", number)
                model.types[index].responsive |= target.stage == "fate"
    for number, (root, raws) in enumerate(zip(trees.roots, trees.raw_features, strict=True)):
        record, target = model.targets[number + 1], schema.targets[number]
        record.root, record.subject = root, target.subject
        record.stage = get_args(Stage).index(target.stage)
        record.reads_history = not raws.isdisjoint(HISTORY)
        counts = [raw for raw in raws if base_of(raw) == RawFeature.BORN_SO_FAR]
        record.births_read = mask_of(map(argument_of, counts))
    for number, (raw_features, handle) in trees.estimators.items():
        record = model.targets[number + 1]
        record.estimator, record.raw_count = handle, len(raw_features)
        record.raw_features[: len(raw_features)] = raw_features
    model.nodes[: len(trees.nodes)] = trees.nodes
    model.leaf_entries[: len(trees.leaf_entries)] = trees.leaf_entries


def set_board(
    context: Bytes, schema: Schema, board: tuple[int, int, int], scenery: Objects
) -> None:
    """Fit a context to a level: convert lengths to pixels, and lay out the scenery.

    `board` is width, height and block size in pixels. `scenery` is what `is_scenery` marks.
    """
    model = record_of(context)
    width, height, block = board
    columns, rows = -(-width // block), -(-height // block)
    if columns * rows > MAX_CELLS:
        raise InputError(f"the board has {columns * rows:,} cells; a model takes {MAX_CELLS:,}")
    model.width, model.height, model.block, model.per_block = width, height, block, 1 / block
    model.columns, model.rows = columns, rows
    for record, info in zip(model.types, schema.types, strict=False):
        record.step = step_in_pixels(info.step, block)
        record.w, record.h = (in_pixels(length, block) for length in info.size)
    for birth, rule in zip(model.births, schema.births, strict=False):
        birth.x, birth.y = (in_pixels(length, block) for length in rule.offset)
    grid = np.zeros(columns * rows, np.int64)
    cells = scenery["y"] // block * columns + scenery["x"] // block
    np.bitwise_or.at(grid, cells, 1 << scenery["type"].astype(np.int64))
    model.scenery[: len(grid)] = grid


def is_scenery(schema: Schema, board: tuple[int, int, int], objects: Objects) -> np.ndarray:
    """Mark the objects that are of a scenery type and fill exactly one cell of the board."""
    width, height, block = board
    x, y = objects["x"], objects["y"]
    typed = np.array([info.role == "scenery" for info in schema.types])[objects["type"]]
    inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
    fills = (x % block == 0) & (y % block == 0) & (objects["w"] == block) & (objects["h"] == block)
    return np.asarray(typed & inside & fills)

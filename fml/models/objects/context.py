"""Lay a schema, its trees and one level's scenery out in the buffer that the kernels read."""

import mmap
import zlib
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np

from fml.models.core.table import Split, Tree, tests_of
from fml.models.objects.compiled.codes import MAX_CELLS, RawFeature, Topic
from fml.models.objects.compiled.layout import MODEL, NODE, OPTION, Model
from fml.models.objects.resolution import HISTORY
from fml.models.objects.schema import WORLD, Schema, mask_of
from fml.models.objects.units import in_pixels, step_in_pixels
from fml_engine.contract.compiled.jit import Bytes
from fml_engine.contract.errors import InputError
from fml_engine.contract.observation import ACTIONS, CATEGORIES, Objects


class Forest:
    """Trees as the arrays of `Model.nodes` and `Model.options`."""

    def __init__(self, trees: Sequence[Tree]) -> None:
        nodes: list[Any] = []
        options: list[Any] = []
        self.roots = []
        self.tests = [tests_of(tree) for tree in trees]
        self.oracles: dict[int, tuple[list[int], int]] = {}  # by question: probes and a handle
        for tree in trees:
            root = len(nodes)
            self.roots.append(root)
            for node in tree:
                if isinstance(node, Split):
                    sensor = node.feature
                    test = node.threshold, sensor.bits, sensor.modulus, sensor.phase
                    nodes.append((sensor.raw, root + node.low, root + node.high, *test))
                else:
                    first = len(options)
                    options += zip(node.labels, accumulate(node.probabilities), strict=True)
                    nodes.append((RawFeature.LEAF, first, len(options) - 1, node.cases, 0, 0, 0))
        self.nodes, self.options = np.array(nodes, NODE), np.array(options, OPTION)

    @cached_property
    def probes(self) -> list[set[int]]:
        """By question, what its tree or its estimator reads."""
        probes = [{test.feature.raw for test in tests} for tests in self.tests]
        for number, (codes, _) in self.oracles.items():
            probes[number].update(codes)
        return probes


def record_of(context: Bytes) -> Model:
    model: Model = context.view(MODEL)[0]
    return model


def build_context(schema: Schema, forest: Forest) -> Bytes:
    """Return a context that still needs `set_board`. Question q of the schema is number q + 1."""
    # NumPy would ask for huge pages, and then clear megabytes for each byte that is written.
    context = np.frombuffer(mmap.mmap(-1, MODEL.itemsize, access=mmap.ACCESS_COPY), np.uint8)
    model = record_of(context)
    names = [kind.name for kind in schema.types]
    model.type_count, model.pushable = len(names), mask_of(schema.having("pushable"))
    for index, kind in enumerate(schema.types):
        record = model.kinds[index]
        record.key, record.contacts = zlib.crc32(kind.name.encode()), kind.contacts
        record.category, record.frame = CATEGORIES.index(kind.category), kind.frame
        record.active, record.inherits_heading = kind.active, kind.inherits_heading
        record.recoils, record.butts, record.wraps = kind.recoils, kind.butts, kind.wraps
        record.ox, record.oy = kind.heading
        actions = [ACTIONS.index(action) for action in dict.fromkeys(kind.actions)]
        record.action_count, record.actions[: len(actions)] = len(actions), actions
        model.category_types[record.category] |= 1 << index
    for entry, move in zip(model.moves, schema.moves, strict=False):
        entry.gait, entry.target = move.gait, move.target
        entry.forward, entry.side = move.forward, move.side
    for index, rule in reversed(list(enumerate(schema.births))):
        birth = model.births[index]
        birth.child, birth.anchor = rule.child, rule.anchor
        birth.inherits_heading = rule.inherits_heading
        parent = model.world_births if rule.parent == WORLD else model.kinds[rule.parent]
        parent.first_birth, parent.responsive = index, True
        parent.birth_count += 1
    model.stock_count, model.lethal_health = 1 + len(schema.resources), schema.lethal_health
    model.unstaged = schema.flat
    for stock, name in enumerate([None, *schema.resources]):
        model.stock_types[stock] = names.index(name) if name in names else -1
    for reward in schema.rewards:
        model.scoring[reward.event][reward.subject] |= 1 << reward.other
        model.rewards[reward.event][reward.subject][reward.other] = reward.value

    for number, question in enumerate(schema.questions, 1):
        if question.stage == "birth":
            model.births[question.subject].question = number
        elif question.stage == "stock":
            model.stock_questions[question.subject] = number
        elif question.stage == "ending":
            model.ending_question = number
        else:
            for index in question.types:
                setattr(model.kinds[index], f"{question.stage}_question", number)
                model.kinds[index].responsive |= question.stage == "fate"
    for number, (root, codes) in enumerate(zip(forest.roots, forest.probes, strict=True)):
        asked, question = model.questions[number + 1], schema.questions[number]
        asked.root, asked.subject = root, question.subject
        asked.topic = Topic[question.stage.upper()]
        asked.reads_history = not codes.isdisjoint(HISTORY)
        asked.births_read = mask_of([it >> 8 for it in codes if it & 255 == RawFeature.BORN_SO_FAR])
    for number, (probes, handle) in forest.oracles.items():
        asked = model.questions[number + 1]
        asked.oracle, asked.probe_count, asked.probes[: len(probes)] = handle, len(probes), probes
    model.nodes[: len(forest.nodes)] = forest.nodes
    model.options[: len(forest.options)] = forest.options
    return context


def set_board(
    context: Bytes, schema: Schema, board: tuple[int, int, int], scenery: Objects
) -> None:
    """`board` is width, height and block size. `scenery` comes from `is_scenery`."""
    model = record_of(context)
    width, height, block = board
    columns, rows = -(-width // block), -(-height // block)
    if columns * rows > MAX_CELLS:
        raise InputError(f"the board has {columns * rows:,} cells; a model takes {MAX_CELLS:,}")
    model.width, model.height, model.block, model.per_block = width, height, block, 1 / block
    model.columns, model.rows = columns, rows
    for record, kind in zip(model.kinds, schema.types, strict=False):
        record.step = step_in_pixels(kind.step, block)
        record.w, record.h = (in_pixels(length, block) for length in kind.size)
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
    typed = np.array([kind.role == "scenery" for kind in schema.types])[objects["type"]]
    inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
    fills = (x % block == 0) & (y % block == 0) & (objects["w"] == block) & (objects["h"] == block)
    return np.asarray(typed & inside & fills)

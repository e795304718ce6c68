"""Whatever the grammar offers is read by the kernels, has words, and may be stored."""

import re
from collections import defaultdict
from itertools import combinations

import numpy as np
import pytest
from msgspec.structs import replace

import fml
from fml.models.core import table
from fml.models.core.table import Condition, Feature, Leaf, Split
from fml.models.objects import grammar
from fml.models.objects.compiled.codes import Attribute, Selector
from fml.models.objects.explaining import effects
from fml.models.objects.explaining.conditions import Vocabulary
from fml.models.objects.grammar import Raw
from fml.models.objects.replay import record
from fml.models.objects.tables import build_table
from fml.models.objects.transitions import Transitions
from fml.models.objects.validation import first_problem
from support.vgdl import description, walled, write_files

SECTIONS = (
    "wall > Immovable; moth > RandomNPC; crate > Passive; gem > Resource; shot > Missile;"
    "nest > SpawnPoint stype=moth prob=0.1; avatar > ShootAvatar stype=shot;"
    "ball > Missile physicstype=CONT orientation=RIGHT speed=3 gravity=0.5",
    "avatar wall > stepBack; moth wall > stepBack; crate avatar > bounceForward;"
    "crate wall > undoAll; moth shot > killBoth scoreChange=1; shot wall > killSprite;"
    "gem avatar > collectResource; ball wall > wallBounce; avatar ball > killSprite",
    "w > wall; A > avatar; c > crate; g > gem; n > nest; b > ball",
    "SpriteCounter stype=avatar win=False; Timeout limit=40 win=False",
)


@pytest.fixture(scope="module")
def offers(tmp_path_factory):
    """A model of a game with a bit of everything, and each target's rows of all its candidates."""
    text = description("square_size=10", [map(str.strip, it.split(";")) for it in SECTIONS])
    level = walled("b  n  ", " gAcg ", "  c   ", "g     ").replace("/", "\n")
    game = fml.load_game(write_files(tmp_path_factory.mktemp("all") / "all.txt", text, [level]))
    data = fml.collect(game, steps=500, policy="random")
    dynamics = fml.TreeModel().fit(data).dynamics_
    schema, names = dynamics.schema, [it.name for it in dynamics.schema.types]
    for info in schema.types:
        info.counted = tuple(1 << names.index(it) for it in ("wall", "moth", "crate"))
    published = replace(schema, unstaged=True)
    raws = [
        grammar.candidates(published, it) | grammar.candidates(schema, it) for it in schema.targets
    ]
    raws = [dict(sorted(it.items())) for it in raws]
    return schema, dynamics.trees, record(Transitions(data), schema, dynamics.trees, raws).rows


def test_every_attribute_and_selector_is_offered_and_tells_rows_apart(offers):
    varying = {Raw.of(raw) for rows in offers[2] for raw in rows.raws if len(set(rows[raw])) > 1}
    assert {it.attribute for it in varying} == set(Attribute) - {Attribute.LEAF}
    assert {it.selector for it in varying} == set(Selector)


@pytest.mark.parametrize("part", ["attribute", "selector"])
def test_no_attribute_or_selector_is_read_as_another(offers, part):
    """A kernel cannot raise, so it would read one without a branch by the last branch."""
    differ = defaultdict(bool)
    for rows in offers[2]:
        alike = defaultdict(dict)
        for code in rows.raws:
            raw = Raw.of(code)
            alike[raw._replace(**{part: 0})][getattr(raw, part)] = rows[code]
        for columns in alike.values():
            for first, second in combinations(sorted(columns), 2):
                differ[first, second] |= not np.array_equal(columns[first], columns[second])
    assert len(differ) > 10
    assert [pair for pair, differs in differ.items() if not differs] == []


def test_every_test_and_effect_has_words_of_its_own(offers):
    schema, _, recorded = offers
    for target, rows in zip(schema.targets, recorded, strict=True):
        words = Vocabulary(schema, target, {})
        said = [effects.effect(schema, target, it) for it in range(len(target.effects))]
        said += [words.feature(Feature(raw)) for raw in rows.raws]
        for feature in build_table(schema, target, rows).features if len(rows.labels) else ():
            holds, fails = words.condition(Condition(feature)), words.condition(~Condition(feature))
            assert holds != fails
            said += [holds, fails]
        assert [it for it in said if re.search(r"^$|^ | $|  |[{}?]", it)] == []


def test_a_model_that_reads_everything_is_valid(offers):
    schema, trees, recorded = offers
    chains = []
    for tree, rows in zip(trees, recorded, strict=True):
        features = [Feature(raw, int(not Raw.of(raw).is_number)) for raw in rows.raws]
        last = len(tree) + len(features)
        splits = [Split(it, 0.5, last, last) for it in features]
        chains.append([*tree, *splits, Leaf([0], [1.0], 0)])
    summaries = [
        replace(
            it,
            rules=[*it.rules, replace(it.rules[0], leaves=[len(chain) - 1])],
            shares=[0.5] * len(table.tests_of(chain)),
        )
        for it, chain in zip(schema.summaries, chains, strict=True)
    ]
    assert first_problem(replace(schema, summaries=summaries), chains) is None

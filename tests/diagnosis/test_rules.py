"""Rules are matched to errors by their words, so these must be the words that `explain` uses."""

import pytest

from fml.diagnosis.objects import rules
from fml.models.objects.compiled.codes import Change, Stage
from fml.models.objects.explaining.effects import effect
from fml.models.objects.schema import NOTHING, Effect, ObjectType, Schema, Target
from fml.models.objects.validation import CHANGES

TOPICS = {
    **dict.fromkeys((Stage.MOVE, Stage.EDGE, Stage.CARRY, Stage.COLLISION), rules.OF_MOVES),
    **dict.fromkeys((Stage.TURN, Stage.IMPACT, Stage.HEADING), rules.OF_TURNS),
    Stage.FATE: rules.OF_REMOVALS,
}


@pytest.mark.parametrize("role", ["avatar", "mover"])
@pytest.mark.parametrize("stage", TOPICS, ids=lambda it: it.name)
def test_an_effect_has_the_words_of_its_own_topic_only(stage, role):
    schema = Schema([ObjectType("bat", "npc", role)], [])
    effects = NOTHING, *(Effect(Change(it), x=x) for it in CHANGES[stage] for x in (0, 1))
    for label, meant in enumerate(effects):
        said = effect(schema, Target(stage, (0,), 0, effects), label)
        topics = {stems for stems in TOPICS.values() if any(stem in said for stem in stems)}
        velocity = (
            {rules.OF_MOVES}
            if meant.change == Change.ACCELERATE or stage == Stage.IMPACT
            else set()
        )
        assert topics == {TOPICS[stage], *velocity}, said

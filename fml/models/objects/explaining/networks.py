"""The trees of one type as a pgmpy network."""

from functools import partial
from typing import Any

from fml.models.core.networks import NetworkBuilder
from fml.models.core.table import Tree, tests_of
from fml.models.objects.compiled.codes import RawFeature
from fml.models.objects.explaining import effects
from fml.models.objects.explaining.conditions import Vocabulary, askers
from fml.models.objects.schema import WORLD, Schema, Target
from fml_engine.contract.errors import InputError, suggest


def types_with_networks(schema: Schema) -> list[str]:
    owners = {index for question in schema.questions for index in _owners(schema, question)}
    return [schema.types[index].name for index in sorted(owners)]


def network_of(schema: Schema, trees: list[Tree], type_name: str) -> Any:
    """Sensors are yes-or-no roots. Names are identifiers, which BIF needs."""
    if type_name not in (known := types_with_networks(schema)):
        raise InputError(f"no type {type_name!r} that ever changed; {suggest(type_name, known)}")
    own = [kind.name for kind in schema.types].index(type_name)
    network = NetworkBuilder()
    for question, tree, account in zip(schema.questions, trees, schema.accounts, strict=True):
        if own in _owners(schema, question):
            typed = (test for test in tests_of(tree) if test.feature.raw == RawFeature.TYPE)
            network.add(
                effects.target(schema, question),
                tree,
                account,
                Vocabulary(schema, question, account.seen).condition,
                partial(effects.effect, schema, question),
                {test: bool(test.feature.bits >> own & 1) for test in typed},
            )
    return network.finish()


def _owners(schema: Schema, question: Target) -> tuple[int, ...]:
    if question.stage == "birth" and schema.births[question.subject].parent == WORLD:
        return (schema.births[question.subject].child,)
    return () if question.stage == "ending" else askers(schema, question)

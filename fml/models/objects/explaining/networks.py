"""The trees of one type as a pgmpy network."""

from functools import partial
from typing import Any

from fml.models.core.networks import NetworkBuilder
from fml.models.core.table import Tree, tests_of
from fml.models.objects import grammar
from fml.models.objects.compiled.codes import Stage
from fml.models.objects.explaining import effects
from fml.models.objects.explaining.conditions import Vocabulary
from fml.models.objects.schema import WORLD, Schema, Target
from fml_engine.contract.errors import InputError, suggest


def network_of(schema: Schema, trees: list[Tree], type_name: str) -> Any:
    """Return a network from the binary tests that a type's trees make to its targets."""
    owners = {index for target in schema.targets for index in _owners(schema, target)}
    if type_name not in (known := [schema.types[index].name for index in sorted(owners)]):
        raise InputError(f"no type {type_name!r} that ever changed; {suggest(type_name, known)}")
    type_id = [info.name for info in schema.types].index(type_name)
    network = NetworkBuilder()
    for target, tree, summary in zip(schema.targets, trees, schema.summaries, strict=True):
        if type_id in _owners(schema, target):
            typed = (test for test in tests_of(tree) if test.feature.raw == grammar.TYPE)
            network.add(
                effects.target_name(schema, target),
                tree,
                summary,
                Vocabulary(schema, target, summary.seen).condition,
                partial(effects.effect, schema, target),
                {test: bool(test.feature.bits >> type_id & 1) for test in typed},
            )
    return network.finish()


def _owners(schema: Schema, target: Target) -> tuple[int, ...]:
    """Return the types in whose networks a target belongs."""
    if target.stage == Stage.BIRTH and schema.births[target.subject].parent == WORLD:
        return (schema.births[target.subject].child,)
    if target.stage == Stage.HEADING:
        return target.types
    return () if target.stage >= Stage.SCORE else schema.actor_types(target)

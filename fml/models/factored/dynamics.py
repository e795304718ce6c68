"""The part of the `Dynamics` that all factored models share: they explain themselves alike."""

from abc import abstractmethod
from typing import Any

from fml.models.core.explanation import Explanation
from fml.models.core.protocols import Dynamics
from fml.models.factored.explain import Words, explain
from fml.models.factored.schema import Target
from fml_engine.contract.errors import InputError, suggest


class FactoredDynamics(Dynamics):
    """Its schema has `targets` and their `summaries`."""

    @abstractmethod
    def words_for(self, target: Target) -> Words: ...

    def explain(self) -> Explanation:
        words = list(map(self.words_for, self.schema.targets))
        return explain(words, self.trees, self.schema.summaries)

    def network(self, name: str) -> Any:
        from fml.models.core.networks import NetworkBuilder  # loads pgmpy

        if name not in (known := [self.words_for(it).subject for it in self.schema.targets]):
            raise InputError(f"nothing called {name!r} ever changed; {suggest(name, known)}")
        number, builder = known.index(name), NetworkBuilder()
        words = self.words_for(self.schema.targets[number])
        effects = list(map(words.effect, words.target.effects))
        parts = self.trees[number], self.schema.summaries[number], words.condition
        builder.add(f"next {name}", *parts, effects.__getitem__, {})
        return builder.finish()

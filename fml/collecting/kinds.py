"""The one table that says how each kind of observation is collected."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from fml.agents.learning.agent import LearningExplorer
from fml.agents.policies import Explorer, Memory, Policy, RandomPolicy, Start
from fml.collecting.least_tried import FluentExplorer
from fml_engine.contract.observation import Kind


class Collector(NamedTuple):
    explorer: Callable[[Memory], Explorer]  # for `policy="explore"`
    random: Callable[[Start], Policy]  # for `policy="random"`
    save_every: int  # steps; episodes are held back until they have this many together


COLLECTORS: dict[Kind, Collector] = {
    "objects": Collector(LearningExplorer, RandomPolicy, 0),
    "arrays": Collector(LearningExplorer, partial(RandomPolicy, with_nil=False), 200),
    "fluents": Collector(FluentExplorer, partial(RandomPolicy, sticky=False, with_nil=False), 200),
}

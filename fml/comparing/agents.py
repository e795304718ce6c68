"""The agents of a comparison, resolved to all their settings."""

import warnings
from typing import Any, NamedTuple

import msgspec

from fml.comparing.labels import canonical, labelled, split_label
from fml_engine.contract.errors import InputError
from fml_search.catalogue import PLANNERS, Named, make_planner


class Agent(NamedTuple):
    label: str
    settings: str  # canonical JSON: the planner's name and its keywords

    @property
    def uses_model(self) -> bool:
        return bool(msgspec.json.decode(self.settings)["planner"] != "random")


def resolve_agents(given: object, calls: int | None, ms: float | None) -> list[Agent]:
    """`calls` and `ms` are the budget of the agents that name none."""
    make_planner("mcts", calls=calls, ms=ms)  # refuses a bad budget even if no agent takes it
    agents: dict[str, Agent] = {}
    for label, item in labelled("agents", given):
        if isinstance(item, str):
            text, label = split_label(item, label)
            planner = make_planner(text, calls=calls, ms=ms)
        elif isinstance(item, Named):
            if type(item) is not type(make_planner(item.name)):
                raise InputError(
                    f"an agent is a {type(item).__name__}, which the workers would play as a plain "
                    f"{item.name!r}; give one of fml's own planners, or use fml.play"
                )
            text, planner = _describe(item), item
        else:
            raise InputError(f"an agent is {item!r}; give a name such as 'mcts', or fml.MCTS(...)")
        agent = Agent(label or text, canonical({"planner": planner.name, **_settings(planner)}))
        if twin := agents.get(agent.settings):
            message = f"agent {agent.label!r} has the settings of {twin.label!r}, so it is left out"
            warnings.warn(message, stacklevel=2)
        elif any(agent.label == other.label for other in agents.values()):
            raise InputError(f"two agents are called {agent.label!r}; give each its own label")
        else:
            agents[agent.settings] = agent
    return list(agents.values())


def remake(settings: str, seed: int) -> Named:
    keywords = msgspec.json.decode(settings)
    return make_planner(keywords.pop("planner"), seed=seed, **keywords)


def _settings(planner: Named) -> dict[str, Any]:
    """40 ms and 40.0 ms are one budget."""
    settings = planner.settings
    return settings | {"ms": float(settings["ms"])} if settings.get("ms") else settings


def _describe(planner: Named) -> str:
    """Return the shortest text that makes the planner: a name, and the settings that differ."""
    texts = []
    for name in PLANNERS:
        if (named := make_planner(name)).name == planner.name:
            changed = [
                f"{option}={value}".lower()
                for option, value in planner.settings.items()
                if value not in (None, named.settings[option])
            ]
            texts.append(",".join([name, *changed]))
    return min(texts, key=len)

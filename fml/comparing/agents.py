"""The agents of a comparison, resolved to all their settings."""

import copy
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from fml.comparing.labels import canonical, labelled, split_label
from fml.hyper.agent import HyperAgent
from fml.hyper.portfolios import planner_text, portfolio
from fml.planners import PLANNERS, Named, make_planner
from fml.workers.samples import sample_of
from fml_engine.contract.errors import InputError
from fml_engine.contract.own import fingerprint
from fml_search.own import OwnAgent, budget_of


class Agent(NamedTuple):
    label: str
    settings: str  # canonical JSON: the planner's name and its keywords
    own: Any = None  # a user's agent or its class, or the keywords of a planner that are no text

    @property
    def runs_own_code(self) -> bool:
        return "code" in msgspec.json.decode(self.settings)

    @property
    def searches(self) -> bool:
        return self.uses_model and msgspec.json.decode(self.settings)["planner"] in PLANNERS

    @property
    def uses_model(self) -> bool:
        return bool(msgspec.json.decode(self.settings)["planner"] != "random")


def resolve_agents(given: object, calls: int | None, ms: float | None) -> list[Agent]:
    """`calls` and `ms` are the budget of the agents that name none."""
    make_planner("mcts", calls=calls, ms=ms)  # refuses a bad budget even if no agent takes it
    agents: dict[str, Agent] = {}
    for label, item in _with_portfolios(labelled("agents", given)):
        agent = _resolved(item, label, calls, ms)
        if twin := agents.get(agent.settings):
            message = f"agent {agent.label!r} has the settings of {twin.label!r}, so it is left out"
            warnings.warn(message, stacklevel=2)
        elif any(agent.label == other.label for other in agents.values()):
            raise InputError(f"two agents are called {agent.label!r}; give each its own label")
        else:
            agents[agent.settings] = agent
    return list(agents.values())


def _with_portfolios(items: list[tuple[str | None, object]]) -> Iterator[tuple[str | None, object]]:
    for label, item in items:
        if isinstance(item, str) and item.startswith("portfolio:"):
            yield from portfolio(item.removeprefix("portfolio:")).items()
        else:
            yield label, item


def _resolved(item: object, label: str | None, calls: int | None, ms: float | None) -> Agent:
    own: Any = None
    if isinstance(item, str):
        text, label = split_label(item, label)
        planner = make_planner(planner_text(text), calls=calls, ms=ms)
    elif isinstance(item, Named) and type(item).__module__.startswith(
        ("fml_search.", "fml.hyper.", "fml.cards.")
    ):
        text, planner = describe(item), item
    elif hasattr(item, "act"):
        planner, own = OwnAgent(item, 0, budget_of(item, calls, ms)), item
        text = planner.name.rpartition(":")[2]
    else:
        raise InputError(
            f"an agent is {item!r}; give a name, fml.MCTS(...), or an object with act(state)"
        )
    settings = {"planner": planner.name, **_settings(planner)}
    if isinstance(planner, OwnAgent):
        settings["code"] = fingerprint(sample_of(planner))
    elif heuristic := getattr(planner, "heuristic", None):
        settings["code"], own = fingerprint(heuristic), {"heuristic": heuristic}
    elif isinstance(planner, HyperAgent):
        settings["tuned"], own = None, {"tuned": planner._tuned}  # its digest identifies it
    return Agent(label or text, canonical(settings), own)


def remake(agent: Agent, seed: int) -> Named:
    keywords = msgspec.json.decode(agent.settings)
    name, _ = keywords.pop("planner"), keywords.pop("code", None)
    if name not in PLANNERS and agent.own is not None:
        return OwnAgent(copy.deepcopy(agent.own), seed, keywords)
    return make_planner(name, seed=seed, **keywords | (agent.own or {}))


def _settings(planner: Named) -> dict[str, Any]:
    """40 ms and 40.0 ms are one budget."""
    settings = planner.settings
    return settings | {"ms": float(settings["ms"])} if settings.get("ms") else settings


def describe(planner: Named) -> str:
    """Return the shortest text that makes the planner: a name, and the settings that differ."""
    texts = []
    for name in PLANNERS:
        if (name == "hyper") != (planner.name == "hyper"):
            continue  # it is slow to make
        if (named := make_planner(name)).name == planner.name:
            changed = [
                f"{option}={value}".lower()
                for option, value in planner.settings.items()
                if value not in (None, named.settings.get(option)) and option != "digest"
            ]
            texts.append(",".join([name, *changed]))
    return min(texts, key=len)

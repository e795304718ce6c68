"""Agent specifications: all that is needed to identify a planner and to make it again."""

import copy
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from fml.agents.hyper.agent import HyperAgent
from fml.agents.hyper.portfolios import planner_text, portfolio
from fml.agents.registry import PLANNERS, AnyPlanner, make_planner, parse_planner
from fml.agents.resuming import custom_code_digest, is_builtin_planner
from fml.common.labels import canonical, default_label, labelled, split_label
from fml_engine.contract.errors import InputError
from fml_engine.contract.files import without_folders
from fml_search.custom import CustomAgent, budget_of


class Agent(NamedTuple):
    label: str
    settings: str  # canonical JSON: the planner's name, its keywords, and digests of code
    custom: Any = None  # a user's agent or its class
    unstored: tuple[tuple[str, Any], ...] = ()  # keywords of which `settings` has only a stand-in

    def played_by(self, fml_code: str) -> "Agent":
        """Add the digest of fml's code to the settings: with other code, it is another agent."""
        settings = msgspec.json.decode(self.settings) | {"fml_code": fml_code}
        return self._replace(settings=canonical(settings))

    @property
    def runs_custom_code(self) -> bool:
        return "code" in msgspec.json.decode(self.settings)

    @property
    def searches(self) -> bool:
        """Whether it is one of fml's searches, which must be able to copy its state."""
        return self.uses_model and msgspec.json.decode(self.settings)["planner"] in PLANNERS

    @property
    def uses_model(self) -> bool:
        return bool(msgspec.json.decode(self.settings)["planner"] != "random")


def resolve_agents(given: object, calls: int | None, ms: float | None) -> list[Agent]:
    """Resolve names, planners and users' agents, leaving out duplicates with a warning.

    `calls` and `ms` are the budget of the agents that name none.
    """
    make_planner("mcts", calls=calls, ms=ms)  # refuses a bad budget even if no agent takes it
    agents: dict[str, Agent] = {}
    items = list(_with_portfolios(labelled("agents", given)))
    for label, item in items:
        agent = _resolved(item, label, calls, ms)
        if isinstance(item, str) and split_label(item, label)[1] is None:
            agent = agent._replace(label=default_label(agent.label, [it for _, it in items]))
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
    custom: Any = None
    if isinstance(item, str):
        text, label = split_label(item, label)
        planner = make_planner(item := planner_text(text), calls=calls, ms=ms)
    elif isinstance(item, AnyPlanner) and is_builtin_planner(item):
        text, planner = without_folders(describe(item)), item
    elif hasattr(item, "act"):
        planner, custom = CustomAgent(item, 0, budget_of(item, calls, ms)), item
        text = planner.name.rpartition(":")[2]
    else:
        raise InputError(
            f"an agent is {item!r}; give a name, fml.MCTS(...), or an object with act(state)"
        )
    is_named = isinstance(planner, CustomAgent) and custom is None
    name = parse_planner(str(item))[0] if is_named else planner.name
    settings, unstored = {"planner": name, **_settings(planner)}, dict[str, Any]()
    for key, value in settings.items():
        if isinstance(value, str) and (short := without_folders(value)) != value:
            settings[key], unstored[key] = short, value
    if code := custom_code_digest(item, planner):
        settings["code"] = code
    if heuristic := getattr(planner, "heuristic", None):
        unstored["heuristic"] = heuristic
    elif isinstance(planner, HyperAgent):
        settings["tuned"], unstored["tuned"] = None, planner.tuned  # its digest identifies it
    return Agent(label or text, canonical(settings), custom, tuple(unstored.items()))


def keywords_of(settings: str) -> tuple[str, dict[str, Any]]:
    """Return the name of an agent's planner, and the keywords that make it."""
    keywords = msgspec.json.decode(settings)
    others = "planner", "code", "fml_code"
    return keywords["planner"], {key: it for key, it in keywords.items() if key not in others}


def remake(agent: Agent, seed: int) -> AnyPlanner:
    """Make a fresh planner from a specification."""
    name, keywords = keywords_of(agent.settings)
    if agent.custom is not None:
        return CustomAgent(copy.deepcopy(agent.custom), seed, keywords)
    return make_planner(name, seed=seed, **keywords | dict(agent.unstored))


def _settings(planner: AnyPlanner) -> dict[str, Any]:
    """Return the planner's settings with `ms` as a float, so that 40 and 40.0 are one budget."""
    settings = planner.settings
    return settings | {"ms": float(settings["ms"])} if settings.get("ms") else settings


def describe(planner: AnyPlanner) -> str:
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

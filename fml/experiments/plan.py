"""All the episodes that a comparison asks for, checked before any is played."""

import copy
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import NamedTuple

import msgspec

from fml.agents.spec import Agent, resolve_agents
from fml.common.defaults import EPISODES
from fml.common.labels import labelled
from fml.common.levels import parse_levels, require_levels
from fml.experiments.game_sets import Shard, load_each, parse_shard
from fml.experiments.jobs import Job, require_episodes, seeds_for
from fml.experiments.sources import NO_MODEL, TRUE, Context, Source, resolve_models
from fml.games.versus import against
from fml.results.store import GameRecord
from fml_engine.contract.errors import InputError
from fml_engine.contract.identity import why_unknown
from fml_engine.contract.seeds import require_seed
from fml_engine.contract.sources import fml_code
from fml_engine.contract.state import Game, require_learnable

MAX_EPISODES = 5_000_000


class GamePlan(NamedTuple):
    """One game, and what is played in it."""

    game: Game
    path: Path | None
    levels: list[int]
    models: list[Source]


class Plan(NamedTuple):
    """Agents x models x games x levels x episodes."""

    game_plans: list[GamePlan]
    agents: list[Agent]
    episodes: int  # on each level
    seed: int
    shard: Shard = Shard()  # of the trials: the games, levels and seeds

    def pairs(self, game_plan: GamePlan) -> list[tuple[Agent, Source]]:
        """Pair each agent with each model, model by model so that each is seldom loaded."""
        planners = [agent for agent in self.agents if agent.uses_model]
        others = [(agent, NO_MODEL) for agent in self.agents if not agent.uses_model]
        return [(agent, model) for model in game_plan.models for agent in planners] + others

    def game_records(self) -> Iterator[GameRecord]:
        for it in self.game_plans:
            yield it.game, it.path, {model.settings: model.label for _, model in self.pairs(it)}

    def size(self) -> int:
        """Count the jobs without listing them."""
        sizes = [len(self.pairs(it)) for it in self.game_plans for _ in it.levels]
        first, stride = self.shard
        return sum(
            size * len(range((first - place) % stride, self.episodes, stride))
            for place, size in enumerate(sizes)
        )

    def jobs(self) -> Iterator[Job]:
        """Yield all first episodes before any second one, so that a partial run is balanced."""
        levels = {level for game_plan in self.game_plans for level in game_plan.levels}
        seeds = {level: seeds_for(level, self.episodes, self.seed) for level in levels}
        rounds = [(game_plan, self.pairs(game_plan)) for game_plan in self.game_plans]
        for number in range(self.episodes):
            places = count(number)  # each level's episodes go round the shards
            for game_plan, pairs in rounds:
                taken = [level for level in game_plan.levels if self.shard.takes(next(places))]
                for agent, model in pairs:
                    for level in taken:
                        yield Job(game_plan.game, agent, model, level, seeds[level][number])


def make_plan(
    games: object,
    agents: object,
    models: object = "true",
    levels: Iterable[int] | str | None = None,
    episodes: int = EPISODES,
    seed: int = 0,
    calls: int | None = None,
    ms: float | None = None,
    fits: Path = Path(),
    shard: str | None = None,
    opponents: object = None,
) -> Plan:
    """Check the options of `compare`. `fits` is the folder for the models that recipes make."""
    episodes, seed = require_episodes(episodes), require_seed(seed)
    code = fml_code()
    resolved = [agent.played_by(code) for agent in resolve_agents(agents, calls, ms)]
    if isinstance(levels, Iterable):
        levels = parse_levels(levels) if isinstance(levels, str) else list(levels)
    game_plans = []
    for game, path in _with_opponents(_load_games(games), opponents, calls):
        scratch = copy.copy(game)  # checking a level builds it, and a suite's would fill gigabytes
        named = [] if levels is None else require_levels(scratch, levels)
        sources = resolve_models(models, Context(scratch, named, seed, fits, code))
        if sources != [TRUE]:
            require_learnable(game)
        if game.copy_problem and TRUE in sources and any(agent.searches for agent in resolved):
            raise InputError(f"{game.name}: {game.copy_problem}; compare on learned models only")
        game_plans.append(GamePlan(game, path, _levels_to_play(scratch, named, sources), sources))
    plan = Plan(game_plans, resolved, episodes, seed, parse_shard(shard))
    if plan.size() > MAX_EPISODES:
        raise InputError(f"that makes {plan.size():,} episodes; ask for {MAX_EPISODES:,} at most")
    _warn_of_unknown(plan)
    return plan


def _warn_of_unknown(plan: Plan) -> None:
    """Warn of each agent, model or game without a fingerprint: its episodes are never reused."""
    models = [model for it in plan.game_plans for model in it.models]
    entrants: list[Agent | Source] = [*plan.agents, *models]
    identities = {it.label: msgspec.json.decode(it.settings).get("code") for it in entrants}
    identities |= {game_plan.game.name: game_plan.game.digest for game_plan in plan.game_plans}
    for name, identity in identities.items():
        if cause := why_unknown(identity):
            message = f"{name} cannot be recognised, as {cause}; no stored episode of it is reused"
            warnings.warn(message, stacklevel=2)


def _load_games(given: object) -> list[tuple[Game, Path | None]]:
    """Load the games. Both a name and a digest must stand for one game in the results."""
    games = {(it.name, it.digest): (it, path and path.resolve()) for it, path in load_each(given)}
    for name, digest in games:
        for other, other_digest in games:
            if name == other and digest != other_digest:
                raise InputError(f"two games are called {name}; name one by adding ,label=NAME")
            if name != other and digest == other_digest:
                raise InputError(f"{name} and {other} are the same game; leave out one")
    return list(games.values())


def _with_opponents(
    games: list[tuple[Game, Path | None]], opponents: object, calls: int | None
) -> list[tuple[Game, Path | None]]:
    """Return each game once for each opponent, as a game of its own."""
    if opponents is None:
        return games
    given = [item for _, item in labelled("opponents", opponents)]
    matches = [(against(game, item, calls), path) for game, path in games for item in given]
    distinct = {game.digest: (game, path) for game, path in matches}.values()
    name, times = Counter(game.name for game, _ in distinct).most_common(1)[0]
    if times > 1:
        raise InputError(f"two games are called {name}; give each opponent a class of its own")
    return list(distinct)


def _levels_to_play(game: Game, named: list[int], sources: list[Source]) -> list[int]:
    """Return the named levels, or else those that no model was trained on."""
    trained = {level for it in sources for level in it.train_levels if game.split != "seats"}
    if trained.intersection(named):
        warnings.warn("a model is fitted on levels that it is tested on", stacklevel=2)
    if named:
        return named
    if unseen := [level for level in game.levels if level not in trained]:
        return require_levels(game, unseen)
    raise InputError(
        f"{game.name}: the models are trained on every level; train on fewer, or name the levels"
    )

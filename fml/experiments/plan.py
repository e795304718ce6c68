"""All the episodes that a comparison asks for, checked before any is played."""

import copy
import os
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import NamedTuple

import msgspec

from fml.agents.spec import Agent, resolve_agents
from fml.common.labels import labelled
from fml.common.levels import are_seats, parse_levels, require_levels
from fml.experiments.episodes import seeds_for
from fml.experiments.models import NO_MODEL, TRUE, Fits, Source, resolve_models
from fml.games.registry import load_games
from fml.games.versus import against
from fml.results.records import GameRecord, Key
from fml.workers.shards import Shard, parse_shard
from fml_engine.contract.errors import InputError, require_count
from fml_engine.contract.identity import why_unknown
from fml_engine.contract.seeds import require_seed
from fml_engine.contract.sources import fml_code
from fml_engine.contract.state import Game, require_game, require_learnable

MAX_EPISODES = 5_000_000


class Arena(NamedTuple):
    """One game, and what is played in it."""

    game: Game
    path: Path | None
    levels: list[int]
    models: list[Source]


class Job(NamedTuple):
    game: Game
    agent: Agent
    model: Source
    level: int
    seed: int

    @property
    def key(self) -> Key:
        return self.game.digest, self.agent.settings, self.model.settings, self.level, self.seed


class Plan(NamedTuple):
    arenas: list[Arena]
    agents: list[Agent]
    episodes: int  # on each level
    seed: int
    shard: Shard = Shard()  # of the runs: the games, levels and seeds

    def pairs(self, arena: Arena) -> list[tuple[Agent, Source]]:
        """Each agent with each model; one model's come together, so that it is seldom loaded."""
        planners = [agent for agent in self.agents if agent.uses_model]
        others = [(agent, NO_MODEL) for agent in self.agents if not agent.uses_model]
        return [(agent, model) for model in arena.models for agent in planners] + others

    def game_records(self) -> Iterator[GameRecord]:
        for arena in self.arenas:
            models = {model.settings: model.label for _, model in self.pairs(arena)}
            yield GameRecord(arena.game.digest, arena.game.name, arena.path, models)

    def size(self) -> int:
        sizes = [len(self.pairs(arena)) for arena in self.arenas for _ in arena.levels]
        first, stride = self.shard
        return sum(
            size * len(range((first - place) % stride, self.episodes, stride))
            for place, size in enumerate(sizes)
        )

    def jobs(self) -> Iterator[Job]:
        """Every first episode comes before any second one, so that a partial run is balanced."""
        levels = {level for arena in self.arenas for level in arena.levels}
        seeds = {level: seeds_for(level, self.episodes, self.seed) for level in levels}
        rounds = [(arena, self.pairs(arena)) for arena in self.arenas]
        for number in range(self.episodes):
            places = count(number)  # each level's episodes go round the shards
            for arena, pairs in rounds:
                taken = [level for level in arena.levels if self.shard.takes(next(places))]
                for agent, model in pairs:
                    for level in taken:
                        yield Job(arena.game, agent, model, level, seeds[level][number])


def make_plan(
    games: object,
    agents: object,
    models: object,
    levels: Iterable[int] | str | None,
    episodes: int,
    seed: int,
    calls: int | None,
    ms: float | None,
    fits: Path,
    shard: str | None = None,
    opponents: object = None,
) -> Plan:
    """`fits` is the folder for the models that recipes make."""
    episodes, seed = require_count("episodes", episodes, most=100_000), require_seed(seed)
    code = fml_code()
    resolved = [agent.played_by(code) for agent in resolve_agents(agents, calls, ms)]
    if isinstance(levels, Iterable):
        levels = parse_levels(levels) if isinstance(levels, str) else list(levels)
    arenas = []
    for game, path in _seated(_load_games(games), opponents, calls):
        twin = copy.copy(game)  # checking a level builds it, and a suite's would fill gigabytes
        asked = [] if levels is None else require_levels(twin, levels)
        sources = resolve_models(models, twin, asked, seed, Fits(fits, code))
        if sources != [TRUE]:
            require_learnable(game)
        problem = game.copy_problem
        if problem and TRUE in sources and any(agent.searches for agent in resolved):
            raise InputError(f"{game.name}: {problem}; compare on learned models only")
        arenas.append(Arena(game, path, _levels_to_play(twin, asked, sources), sources))
    plan = Plan(arenas, resolved, episodes, seed, parse_shard(shard))
    if plan.size() > MAX_EPISODES:
        raise InputError(f"that makes {plan.size():,} episodes; ask for {MAX_EPISODES:,} at most")
    _warn_of_unknown(plan)
    return plan


def _warn_of_unknown(plan: Plan) -> None:
    """Say why the episodes of something will be played again by every run."""
    entrants: list[Agent | Source] = [
        *plan.agents,
        *(it for arena in plan.arenas for it in arena.models),
    ]
    identities = {it.label: msgspec.json.decode(it.settings).get("code") for it in entrants}
    identities |= {arena.game.name: arena.game.digest for arena in plan.arenas}
    for name, identity in identities.items():
        if cause := why_unknown(identity):
            message = f"{name} cannot be recognised, as {cause}; no stored episode of it is reused"
            warnings.warn(message, stacklevel=2)


def _load_games(given: object) -> list[tuple[Game, Path | None]]:
    loaded: list[tuple[Game, Path | None]] = []
    for _, item in labelled("games", given):
        if isinstance(item, str | os.PathLike):
            loaded += [
                (game, path and path.resolve()) for game, path in load_games([os.fspath(item)])
            ]
        else:
            loaded.append((require_game(item), None))
    games = {(game.name, game.digest): (game, path) for game, path in loaded}
    for name, digest in games:
        for other, other_digest in games:
            if name == other and digest != other_digest:
                raise InputError(f"two games are called {name}; rename or leave out one")
            if name != other and digest == other_digest:
                raise InputError(f"{name} and {other} are the same game; leave out one")
    return list(games.values())


def _seated(
    games: list[tuple[Game, Path | None]], opponents: object, calls: int | None
) -> list[tuple[Game, Path | None]]:
    """Each game counts as another against each opponent."""
    if opponents is None:
        return games
    given = [item for _, item in labelled("opponents", opponents)]
    seated = [(against(game, item, calls), path) for game, path in games for item in given]
    distinct = {game.digest: (game, path) for game, path in seated}.values()
    name, times = Counter(game.name for game, _ in distinct).most_common(1)[0]
    if times > 1:
        raise InputError(f"two games are called {name}; give each opponent a class of its own")
    return list(distinct)


def _levels_to_play(game: Game, asked: list[int], sources: list[Source]) -> list[int]:
    """By default those that no model was trained on, for all agents alike."""
    trained = {level for it in sources for level in it.train_levels if not are_seats(game)}
    if trained.intersection(asked):
        warnings.warn("a model is fitted on levels that it is tested on", stacklevel=2)
    if asked:
        return asked
    if unseen := [level for level in game.levels if level not in trained]:
        return require_levels(game, unseen)
    raise InputError(
        f"{game.name}: the models are trained on every level; train on fewer, or name the levels"
    )

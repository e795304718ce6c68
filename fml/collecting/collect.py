"""Play episodes with a policy until a number of steps is reached."""

import copy
import random
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeGuard

from fml.agents.first_use import compile_for
from fml.agents.policies import AgentPolicy, Memory, Policy, Start
from fml.agents.registry import as_planner
from fml.agents.resuming import custom_code_digest, is_builtin_planner, require_same_settings
from fml.collecting.kinds import COLLECTORS
from fml.collecting.loading import load_dataset
from fml.common.defaults import STEPS
from fml.common.levels import require_levels, training_levels
from fml.common.version import __version__
from fml.workers.folders import fill_folders
from fml.workers.tasks import Task
from fml_datasets.dataset import Dataset
from fml_datasets.episode import Episode
from fml_datasets.kinds import start_recording
from fml_engine.contract.custom import import_name, is_import_name
from fml_engine.contract.errors import InputError, require_count, suggest
from fml_engine.contract.files import PathLike, as_path, without_folders
from fml_engine.contract.identity import fingerprint, why_unknown
from fml_engine.contract.seeds import derive_seed, require_seed
from fml_engine.contract.sources import fml_code
from fml_engine.contract.state import Game, StateLike, observe_all, require_learnable
from fml_engine.vgdl.game import VGDLGame
from fml_search.mcts.planner import MCTS

POLICIES = "explore", "random"
_SHORT_EPISODE = 150  # ticks
_COMPILED_SAVE_EVERY = 200_000  # steps, which take about a second
_RESET_COST = 20  # in ticks; a level that kills at once would take thousands of episodes


def collect(
    game: Game,
    *,
    levels: Iterable[int] | None = None,
    steps: int = STEPS,
    policy: Any = "explore",
    seed: int = 0,
    out: PathLike | None = None,
    cluster: Any = None,
    progress: Callable[[int, int], None] | None = None,
) -> Dataset:
    """Record exactly `steps` transitions, shared among the levels (by default 0 to 2).

    With `out`, the episodes are stored in that folder as they end, and a second call with the same
    settings and code resumes. `progress` is called with the transitions done and their number. The
    policy may be an agent of your own, which is given the true state. With `cluster`, a Dask client
    or address, one of its workers plays, and `out` is written at the end.
    """
    game = require_learnable(game)
    levels = training_levels(game) if levels is None else require_levels(game, levels)
    steps = require_count("steps", steps)
    seed = require_seed(seed)
    require_policy(policy)
    if cluster is not None:
        return _on_cluster(game, out, cluster, levels=levels, steps=steps, policy=policy, seed=seed)
    if out is None:
        return Dataset(_episodes(game, levels, steps, policy, seed, progress=progress))

    from fml_datasets.folder import Collection, read_episodes, writing  # loads pyarrow

    settings: dict[str, object] = {
        "fml_version": __version__,
        "game": game.name,
        "digest": game.digest,
        "levels": levels,
        "steps": steps,
        "policy": _name_of(policy),
        "seed": seed,
        "fml_code": fml_code(),
        "own_code": policy_code(policy),
    }
    out = as_path(out)
    with writing(out) as writer:
        stored = writer.manifest.collection
        if stored:
            require_same_settings(out, stored.settings, settings)
        elif writer.manifest.parts:
            raise InputError(f"{out}: holds another dataset already; choose another folder")
        memory = stored.memory if stored else {}
        episodes = read_episodes(out, writer.manifest.parts)
        rest = _episodes(game, levels, steps, policy, seed, episodes, memory, progress)
        writer.delete_unlisted_parts()
        saved, unsaved, missing = len(episodes), 0, steps - sum(map(len, episodes))
        least = _COMPILED_SAVE_EVERY if _is_compiled(game, policy) else 0
        for episode in rest:
            episodes.append(episode)
            if (unsaved := unsaved + len(episode)) == missing:  # few large parts pack far better
                writer.replace_from(0, episodes, Collection(settings, memory))
            elif unsaved >= max(least, COLLECTORS[episode.kind].save_every):
                writer.add(episodes[saved:], Collection(settings, copy.deepcopy(memory)))
                saved, unsaved, missing = len(episodes), 0, missing - unsaved
    return Dataset(episodes)


def _collect_into(game: Game, folder: Path, options: dict[str, Any]) -> None:
    collect(game, out=folder, **options)


def _on_cluster(game: Game, out: PathLike | None, cluster: Any, **options: Any) -> Dataset:
    with tempfile.TemporaryDirectory(prefix="fml-") as scratch:
        folder = as_path(scratch if out is None else out)
        fill_folders({folder: Task(_collect_into, game, (options,))}, 1, cluster, lambda *_: None)
        return load_dataset(folder)


def explore(game: Game, levels: list[int], policy: str, seed: int) -> Iterator[Episode]:
    """Yield episodes without end."""
    return _episodes(game, levels, 2**62, policy, seed)


def require_policy(policy: Any) -> None:
    if isinstance(policy, str) and is_import_name(policy.partition(",")[0]):
        as_planner(policy, 0)
    elif not hasattr(policy, "act") and policy not in POLICIES:
        raise InputError(f"unknown policy {policy!r}; {suggest(policy, POLICIES)}")


def policy_code(policy: Any) -> str | None:
    """Return a fingerprint of a policy that is an agent, or None for a built-in one."""
    if isinstance(policy, str) and policy in POLICIES:
        return None
    planner = as_planner(policy, 0)
    code = custom_code_digest(policy, planner)
    if not is_builtin_planner(planner) or why_unknown(code):
        return code
    settings = planner.settings | {"tuned": None}  # a hyper-agent's digest identifies its file
    return fingerprint(planner.name, settings, getattr(planner, "seed", None), code)


def _name_of(policy: Any) -> str:
    return without_folders(policy) if isinstance(policy, str) else import_name(policy)


def collect_test_episodes(game: Game, levels: Iterable[int], steps: int, seed: int) -> Dataset:
    """Record the random play on which models are scored, cut at 150 ticks."""
    levels, steps = require_levels(game, levels), require_count("steps", steps)
    seed = derive_seed(seed, "test episodes")
    return Dataset(_episodes(game, levels, steps, "random", seed, limit=lambda _: _SHORT_EPISODE))


def replay(game: Game, level: int, seed: int, actions: Sequence[str], policy: str) -> Episode:
    """Record an episode that was played before."""
    if isinstance(game, VGDLGame):
        from fml.collecting.compiled_play import replayed_episode  # compiles

        return replayed_episode(game, level, seed, actions, policy)
    state = game.reset(level, seed)
    recorder = start_recording(game, level, seed, policy, observe_all(state))
    for action in actions:
        state.step(action)
        recorder.add(observe_all(state))
    return recorder.finish()


def _rising_limit(number: int) -> int:
    """Return 150, 300, 150, 600, 150, ...: many fresh starts, and now and then a long episode."""
    return _SHORT_EPISODE * (number & -number)


def _is_compiled(game: Game, policy: Any) -> TypeGuard[VGDLGame]:
    return policy == "random" and isinstance(game, VGDLGame)


def _play(state: StateLike, agent: Policy, start: Start, ticks: int) -> Episode:
    seen = start.first
    while not (seen.done or agent.gives_up) and seen.tick < min(ticks, agent.limit):
        state.step(agent.act())
        start.recorder.add(observe_all(state))
        agent.see(seen := state.observe())
    return start.recorder.finish()


def _episodes(
    game: Game,
    levels: list[int],
    steps: int,
    policy: Any,
    seed: int,
    earlier: Sequence[Episode] = (),
    memory: Memory | None = None,
    progress: Callable[[int, int], None] | None = None,
    limit: Callable[[int], int] = _rising_limit,
) -> Iterator[Episode]:
    """Yield the episodes that follow `earlier`, each on the level that has had the fewest steps.

    `limit(n)` is the step limit of a level's n-th episode, counted from 1. The explorer updates
    `memory` in place.
    """
    if policy == "explore":
        compile_for(game, MCTS(), learning=True)
    episodes, explorer, memory = list(earlier), None, {} if memory is None else memory
    played: Counter[int] = Counter(episode.origin.level for episode in earlier)
    spent: Counter[int] = Counter()
    for episode in earlier:
        spent[episode.origin.level] += len(episode)
    while spent.total() < steps:
        level = min(levels, key=lambda level: spent[level] + _RESET_COST * played[level])
        played[level] += 1
        ticks = min(-(-steps // len(levels)), steps - spent.total())
        episode_seed = derive_seed(seed, "collect", level, played[level])
        if _is_compiled(game, policy):
            from fml.collecting.compiled_play import random_episode  # compiles

            episodes.append(
                random_episode(game, level, episode_seed, min(ticks, limit(played[level])))
            )
        else:
            state = game.reset(level, episode_seed)
            recorder = start_recording(
                game, level, episode_seed, _name_of(policy), observe_all(state)
            )
            seen = state.observe()
            start = Start(level, random.Random(episode_seed), seen, limit(played[level]), recorder)
            if policy == "explore":
                explorer = explorer or COLLECTORS[seen.kind].explorer(memory)
                agent = explorer.begin(start, episodes)
            elif policy == "random":
                agent = COLLECTORS[seen.kind].random(start)
            else:
                agent = AgentPolicy(as_planner(policy, episode_seed), state)
            episodes.append(_play(state, agent, start, ticks))
            if explorer:
                explorer.end()
        spent[level] += len(episodes[-1])
        yield episodes[-1]
        if progress:
            progress(spent.total(), steps)

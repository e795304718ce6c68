"""Play one game's levels in order, each until it is won, and store every episode as it ends."""

import copy
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import msgspec

from fml.agents.learning.agent import POLICY, LearningAgent
from fml.agents.learning.discoveries import Discoveries, Discovery
from fml.agents.learning.playing import play_learning
from fml.agents.registry import make_planner
from fml.agents.result import Result
from fml.agents.resuming import require_same_settings
from fml.experiments.learning_agents import Learner
from fml.experiments.stages import Progress, Stages, silent
from fml.models.learners.registry import load_model
from fml.report.learning import render_learning
from fml.results.learning import LearningResults, LearningRun, LearningSettings, read_learning
from fml_datasets.episode import Episode
from fml_datasets.kinds import origin_of, recorder_of
from fml_engine.contract.errors import InputError
from fml_engine.contract.files import is_vacant, locked, write_atomically
from fml_engine.contract.seeds import derive_seed
from fml_engine.contract.state import Game, State

_TRUE_EPISODES = 3  # in a world without levels, where each shows the same

OnDiscovery = Callable[[Discovery], object]


def learn_game(
    game: Game,
    out: Path,
    settings: LearningSettings,
    planner: str,
    learners: Sequence[Learner],
    seeds: Sequence[int],
    on_discovery: OnDiscovery | None,
    workers: int = 1,
    stages: Stages = silent,
) -> LearningResults:
    """Start, resume or extend the runs in the folder `out`, and return all that it then holds.

    The report follows the first of these runs that has a model.
    """
    path = out / "learning.json"
    if out.is_dir() and not is_vacant(out) and not path.exists():
        raise InputError(f"{out}: holds other files; choose another folder")
    with locked(out):
        results = read_learning(path) if path.exists() else LearningResults(settings=settings)
        require_same_settings(out, *map(msgspec.to_builtins, (results.settings, settings)))
        results.runs = [it for it in results.runs if it.finished or it.memory or it.agent == "true"]
        runs = [
            (it, _run_of(results, it.label, seed, it.code, out))
            for it in learners
            for seed in seeds
        ]
        for learner, run in runs:
            stage = f"Learning ({run.agent}, seed {run.seed})" if runs[1:] else "Learning"
            if not run.finished:
                _Protocol(game, results, path, run, stages(stage)).learn(learner, on_discovery)
            if run.number:
                _leave_files(game, learner, run, run.folder(out))
        for name in ("random",) if game.copy_problem else ("true", "random"):
            progress = stages("Playing on the true game" if name == "true" else "Playing at random")
            for seed in seeds:
                if not (run := _run_of(results, name, seed, None, out)).finished:
                    _Protocol(game, results, path, run, progress).play_baseline(planner)
        shown = next((run for _, run in runs if run.number), runs[0][1])
        model = load_model(shown.folder(out) / "model.fml") if shown.number else None
        write_atomically(out / "report.html", render_learning(results, game, shown, model).encode())
        return results


def _run_of(
    results: LearningResults, agent: str, seed: int, code: str | None, out: Path
) -> LearningRun:
    """Return a stored run, or add a new one."""
    for run in results.runs:
        if run.agent == agent and (run.own_code or code) and run.played:
            require_same_settings(out, {"own_code": run.own_code}, {"own_code": code})
        if (run.agent, run.seed) == (agent, seed):
            return run
    results.runs.append(LearningRun(agent, seed, code))
    return results.runs[-1]


def _leave_files(game: Game, learner: Learner, run: LearningRun, folder: Path) -> None:
    """Write a run's dataset and its model, unless they are there."""
    data, model = folder / "dataset", folder / "model.fml"
    if not (model.exists() and data.exists()):
        agent = learner(run.seed)
        agent.resume([_recorded(game, it) for it in run.played], {})
        if not data.exists():
            agent.data.save(data)
        if not model.exists():
            agent.model.save(model)


class _Protocol:
    """One run. In a world without levels, episodes go on until the steps are used."""

    def __init__(
        self, game: Game, results: LearningResults, path: Path, run: LearningRun, progress: Progress
    ) -> None:
        self._game, self._results, self._path = game, results, path
        self._settings, self._run, self._progress = results.settings, run, progress

    def learn(self, learner: Learner, on_discovery: OnDiscovery | None) -> None:
        """Our agent goes on after its last whole episode. A user's starts again."""
        game, run, agent = self._game, self._run, learner(self._run.seed)
        if learner.is_ours:
            agent.resume([_recorded(game, it) for it in run.played], run.memory)
        watched = agent if isinstance(agent, LearningAgent) else None
        discoveries = Discoveries(watched.planning_model if watched else None, run.discoveries)
        found, refits = list[Discovery](), watched.refits if watched else 0

        def on_tick(tick: int) -> None:
            nonlocal refits
            self._progress(start + tick, self._settings.steps)
            if watched and watched.planning_model and watched.refits > refits:
                refits, place = watched.refits, (start + tick, len(run.played), tick)
                for discovery in discoveries.in_model(watched.planning_model, *place):
                    found.append(discovery)
                    if on_discovery:
                        on_discovery(discovery)

        while trial := self._next_trial():
            (level, seed, left), start = trial, run.steps
            options: dict[str, Any] = {"limit": left, "may_give_up": True, "on_tick": on_tick}
            try:
                run.played.append(play_learning(game, agent, level, seed, **options))
            except InputError as error:
                raise InputError(f"agent {run.agent}, level {level}: {error}") from None
            run.discoveries += found
            found.clear()
            run.memory = copy.deepcopy(agent.memory) if learner.is_ours else {}
            self._results.save(self._path)
        if watched and watched.planning_model and watched.planning_model.can_be_saved:
            run.number = 1 + sum(bool(it.number) for it in self._results.runs)
        self._finish()

    def play_baseline(self, planner: str) -> None:
        run, settings = self._run, self._settings
        is_endless = self._game.split == "seeds" and run.agent == "true"
        while (trial := self._next_trial()) and not (
            is_endless and run.played[_TRUE_EPISODES - 1 :]
        ):
            level, seed, left = trial
            text = planner if run.agent == "true" else "random"
            agent = make_planner(text, calls=settings.calls, ms=settings.ms, seed=seed)
            state, actions, start = self._game.reset(level, seed), list[str](), run.steps
            agent.reset()
            while len(actions) < left:
                if (state.header if isinstance(state, State) else state.observe()).done:
                    break
                actions.append(agent.act(state))
                state.step(actions[-1])
                self._progress(start + len(actions), settings.steps)
            seen = state.observe()
            run.played.append(Result(level, seed, seen.outcome, seen.score, tuple(actions)))
            if run.agent == "true":  # the other is too quick to need it
                self._results.save(self._path)
        self._finish()

    def _next_trial(self) -> tuple[int, int, int] | None:
        """Return the next episode's level, seed and most ticks, or None if the run is over."""
        run, levels = self._run, self._settings.levels
        won, left = (
            0 if self._game.split == "seeds" else len(run.won_at),
            self._settings.steps - run.steps,
        )
        if (
            won == len(levels)
            or left <= 0
            or (run.played and not run.played[-1].ticks and not run.played[-1].won)
        ):
            return None
        attempt = sum(it.level == levels[won] for it in run.played)
        return levels[won], derive_seed(run.seed, "learn", levels[won], attempt), left

    def _finish(self) -> None:
        run = self._run
        *_, last = run.played[-1].observations(self._game)
        run.finished, run.memory = True, {}
        run.is_cut = not last.done and run.steps == self._settings.steps
        self._results.save(self._path)


def _recorded(game: Game, result: Result) -> Episode:
    shown = list(result.observations(game))
    return recorder_of(origin_of(game, result.level, result.seed, POLICY, shown[0]), shown).finish()

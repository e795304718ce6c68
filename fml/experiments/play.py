"""What `fml play` does: one agent's episodes in one or more games, which are not stored."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import msgspec

from fml.agents.learning.agent import LearningAgent
from fml.agents.learning.playing import play_learning
from fml.agents.play import play
from fml.agents.registry import Watchable, default_planner, make_planner
from fml.agents.result import Result
from fml.agents.spec import remake
from fml.common.defaults import PLANNER
from fml.common.levels import require_levels
from fml.experiments.game_sets import GameSet
from fml.experiments.jobs import Job, named_agent, trials_for
from fml.experiments.scheduler import count_workers, play_in_threads
from fml.experiments.sources import TRUE, in_memory, open_model
from fml.experiments.stages import Stages
from fml.games.versus import against
from fml.models.model import Model
from fml.report.page import render_searches
from fml.report.searches import Watched
from fml.results.store import Key
from fml.results.tally import AgentSummary, summarise_agent
from fml_datasets.dataset import Dataset
from fml_engine.contract.errors import InputError
from fml_engine.contract.files import require_writable
from fml_engine.contract.state import Game


class Learning(NamedTuple):
    """The same episodes on a frozen model, and by an agent that learns on from it."""

    frozen: list[Result]
    learning: list[Result]
    refits: list[int]  # in each of `learning`

    @property
    def summary(self) -> AgentSummary:
        """That of `learning`. It has no interval, since each episode depends on those before."""
        summary = summarise_agent(self.learning)
        summary.win_rate = msgspec.structs.replace(summary.win_rate, low=None, high=None)
        return summary


class Session:
    """The jobs of one agent, checked before any is played. The options are those of `fml play`."""

    def __init__(
        self,
        game_set: GameSet,
        planner: str | None,
        model: str | None,
        opponent: str | None,
        levels: Iterable[int],
        episodes: int,
        calls: int | None,
        ms: float | None,
        seed: int,
        workers: int | None,
    ) -> None:
        if planner is None:
            planner = default_planner(game_set.games[0]) if game_set.alone else PLANNER
        make_planner(planner, calls=calls, ms=ms, seed=seed)  # refuses bad options
        agent = named_agent(planner, calls, ms)
        if model and not agent.uses_model:
            raise InputError("the random planner uses no model; leave out --model or --planner")
        if model and not game_set.alone:
            raise InputError(
                f"{model}: a model is of one game; give that game, or leave out --model"
            )
        if opponent is not None:
            games: list[Game] = [against(game, opponent, calls) for game in game_set.games]
            game_set = game_set._replace(games=games)
        self.agent_name = "learned" if model else "true" if agent.uses_model else "random"
        self._game_set, self._workers = game_set, count_workers(workers)
        self._model = open_model(model) if model else None
        source = in_memory(self._model) if self._model else TRUE
        self.jobs = [
            Job(game, agent, source, *trial)
            for game in game_set.games
            for trial in trials_for(require_levels(game, levels), episodes, seed)
        ]

    def play(self, stages: Stages) -> dict[str, list[Result]]:
        """Return the episodes by game, ordered by level."""
        stages_of = self._game_set.stages
        return {it.name: self._play(it, stages_of(stages, it)) for it in self._game_set.games}

    def _play(self, game: Game, stages: Stages) -> list[Result]:
        jobs, progress = [job for job in self.jobs if job.game is game], stages("Playing")
        results: dict[Key, Result] = {}

        def keep(job: Job, result: Result) -> None:
            results[job.key] = result
            progress(len(results), len(jobs))

        progress(0, len(jobs))
        play_in_threads(jobs, self._workers, keep)
        return [results[job.key] for job in sorted(jobs, key=lambda job: job.level)]

    def learn(self, stages: Stages, save_as: Path | None, overwrite: bool) -> Learning:
        """Play on the frozen model, and then again in turn while learning.

        `save_as` is a file for the model that is also fitted on all the learning episodes.
        """
        if not isinstance(self._model, Model):
            raise InputError("--learn refits one of fml's models; give a model file")
        _, agent, _, _, seed = self.jobs[0]
        learner = LearningAgent(model=self._model, planner=remake(agent, seed), seed=seed)
        played = Learning(self._play(self.jobs[0].game, stages), [], [])
        progress = stages("Playing and learning")
        for done, (game, _, _, level, seed) in enumerate(self.jobs):
            progress(done, len(self.jobs))
            played.learning.append(play_learning(game, learner, level, seed))
            played.refits.append(learner.refits - sum(played.refits))
        if save_as:
            new = learner.data.episodes[len(self._model.data_.episodes) :]
            self._model.update(Dataset(new), progress=stages("Fitting"))
            require_writable(save_as, overwrite, "--overwrite")  # it may have been made meanwhile
            self._model.save(save_as, overwrite=overwrite)
        return played

    def watch(self, stages: Stages) -> tuple[Result, str]:
        """Play the only job, and return its result and an HTML page of its search trees."""
        ((game, agent, _, level, seed),) = self.jobs
        if not isinstance(planner := remake(agent, seed), Watchable):
            raise InputError(
                f"the {planner.name} planner has no tree; leave out --tree or --planner"
            )
        if game.hides_cards:
            raise InputError(
                "a duel's agents search many states, and show no tree; leave out --tree"
            )
        watched, progress = Watched(planner), stages("Playing")
        result = play(game, watched, model=self._model, level=level, seed=seed, progress=progress)
        return result, render_searches(watched, result, game, learned=self._model is not None)

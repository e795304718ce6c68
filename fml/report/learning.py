"""Show how agents learned a game: the report of `fml learn`, and its GIF."""

from itertools import accumulate, islice
from pathlib import Path
from typing import Any, NamedTuple

from fml.agents.learning.agent import POLICY
from fml.collecting.collect import replay
from fml.models.model import Model
from fml.models.objects.state import ObjectDynamics
from fml.models.views import object_view
from fml.report.page import template
from fml.report.replays import record_replay
from fml.results.learning import BASELINES, LearningResults, LearningRun, standings
from fml_datasets.objects.episode import visible_types
from fml_engine.contract.gifs import write_gif
from fml_engine.contract.rendering.looks import choose_looks
from fml_engine.contract.state import Game

_MOST_EPISODES, _ENOUGH_TICKS = 12, 2_500  # of the replay
_COLOURS = "#2160e0", "#e07b21", "#8e44c9", "#dc1f3c", "#7a5c2e", "#d45fb0"
_BASELINE_COLOURS = dict(zip(BASELINES, ("#12a37f", "#a7aebb"), strict=True))
_MOST_MARKS = 12
_GIF_FRAMES = 400
_RULE_MS, _LINGERING = 1_500, 10  # for which a discovery halts the GIF, and its ticks on show


class Chart(NamedTuple):
    label: str  # of the vertical axis
    steps: int  # at the right edge
    low: float
    high: float
    lines: list[tuple[str, list[tuple[float, float]]]]  # an agent and the points of one run

    @property
    def marks(self) -> list[float]:
        """The values that get a line: each whole number if those are few, and else five."""
        span = self.high - self.low
        parts = int(span) if span in range(1, _MOST_MARKS) else 4
        return [self.low + span * it / parts for it in range(parts + 1)]


def render_learning(
    results: LearningResults, game: Game, shown: LearningRun, model: Model | None
) -> str:
    """Return one self-contained page. `model` is the one that the `shown` run ended with."""
    runs = [it for it in results.runs if it.finished]
    by_agent = standings(runs)
    learners = [it for it in by_agent if it not in BASELINES]
    colours = {name: _COLOURS[at % len(_COLOURS)] for at, name in enumerate(learners)}
    is_drawn = model and (isinstance(model.dynamics_, ObjectDynamics) or object_view(model))
    return template("learning.html").render(
        _replays(shown, game, model) if model and is_drawn else {},
        settings=results.settings,
        standings=by_agent,
        colours=colours | _BASELINE_COLOURS,
        chart=_returns(runs) if game.split == "seeds" else _levels_won(runs, results),
        first=shown,
        rules=model.explain().splitlines() if model else [],
    )


def _levels_won(runs: list[LearningRun], results: LearningResults) -> Chart:
    """The chart ends with the longest run but for random play, which seldom ends early."""
    steps, lines = max(1, *(it.steps for it in runs if it.agent != "random")), []
    for run in runs:
        wins = [it for it in run.won_at if it <= steps]
        corners = [(step, count + up) for count, step in enumerate(wins) for up in (0, 1)]
        lines.append((run.agent, [(0.0, 0.0), *corners, (steps, len(wins))]))
    return Chart("levels won", steps, 0, len(results.settings.levels), lines)


def _returns(runs: list[LearningRun]) -> Chart:
    lines = []
    for run in runs:
        played = run.whole_episodes
        ends = accumulate(float(it.ticks) for it in played)
        lines.append((run.agent, list(zip(ends, (it.score for it in played), strict=True))))
    returns = [score for _, points in lines for _, score in points]
    low, steps = min(returns), max(1, *(it.steps for it in runs))
    return Chart("return of an episode", steps, low, max(*returns, low + 1e-9), lines)


def _replays(run: LearningRun, game: Game, model: Model) -> dict[str, Any]:
    """Choose the episodes with a discovery first, and then the wins."""
    telling, chosen = {it.episode for it in run.discoveries}, list[int]()
    ranked = sorted(
        range(len(run.played)), key=lambda it: (it not in telling, not run.played[it].won)
    )
    for number in ranked[:_MOST_EPISODES]:
        ticks = sum(run.played[it].ticks for it in (*chosen, number))
        if run.played[number].ticks and (not chosen or ticks <= _ENOUGH_TICKS):
            chosen.append(number)
    shown = [run.played[it] for it in sorted(chosen)]
    episodes: list[Any] = [replay(game, it.level, it.seed, it.actions, POLICY) for it in shown]
    if view := object_view(model):
        model, episodes = view.model, list(map(view.episode, episodes))
    starts = [next(episode.observations()) for episode in episodes]
    looks = choose_looks(starts, visible_types(model.data_.episodes))
    replays = {
        number: record_replay(model, episode, list(looks))
        for number, episode in zip(sorted(chosen), episodes, strict=True)
    }
    for it in run.discoveries:
        if it.episode in replays:
            replays[it.episode].frames[it.tick].discoveries.append(str(it))
    data = {"looks": list(looks.values()), "replays": list(replays.values())}
    return {"shown": shown, "looks": looks, "data": data}


def save_learning_gif(run: LearningRun, game: Game, path: Path, overwrite: bool) -> None:
    """Write the first 400 frames of a run, with each rule under the board as it is found."""
    found: dict[tuple[int, int], list[str]] = {}
    for it in run.discoveries:
        found.setdefault((it.episode, it.tick), []).append(it.rule)
    starts = accumulate((it.ticks for it in run.played), initial=0)
    frames = (
        (seen, f"level {result.level}, tick {start + seen.tick:,} of the run", (number, seen.tick))
        for number, (result, start) in enumerate(zip(run.played, starts, strict=False))
        for seen in result.observations(game)
    )
    shown, captions, pauses, lines, left = [], [], [], list[str](), 0
    for seen, place, moment in islice(frames, _GIF_FRAMES):
        rules = found.get(moment, [])
        lines, left = (rules, _LINGERING) if rules else (lines * (left > 0), left - 1)
        shown.append(seen)
        captions.append([place, *lines])
        pauses.append(_RULE_MS if rules else 0)
    write_gif(shown, path, overwrite, captions=captions, pauses=pauses)

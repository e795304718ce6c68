"""An agent that learns while it plays, from nothing or from a frozen model's data."""

import math
import tempfile
import time
from statistics import median

import fml
from fml.agents.learning.playing import play_learning
from fml.common.intervals import retention
from fml.results.learning import LearningRun, standings
from harness import suites
from harness.results import Row
from measures.keeping import training_data
from measures.retention import lost_levels
from measures.summaries import column, with_interval

TRIES = 3


def from_nothing(name: str, steps: int = 2_000, runs: int = 1) -> Row:
    """Play level after level as `fml learn` does, and count the levels won in all runs."""
    play_learning(fml.load_game("crates"), fml.LearningAgent(), 0, 0, limit=20)  # loads the code
    starts: dict[str, float] = {}
    with tempfile.TemporaryDirectory() as folder:  # a resumed run could not be timed
        (learned,) = fml.learn(
            suites.game_file(name),
            out=folder,
            steps=steps,
            runs=runs,
            workers=1,
            on_stage=lambda stage: starts.setdefault(stage.split()[0], time.process_time()),
        )
    own, levels = [it for it in learned.runs if it.agent == "learning"], learned.settings.levels
    row: Row = {"levels": runs * len(levels)}
    row |= {
        agent: round(runs * it.levels_won.value) for agent, it in standings(learned.runs).items()
    }
    row["steps_to_first_win"] = _median_steps(own, 1)
    row["steps_to_last_win"] = _median_steps(own, len(levels))
    if "Learning" in starts:
        seconds = starts["Playing"] - starts["Learning"]
        row["ms_per_tick"] = 1e3 * seconds / sum(run.steps for run in own)
    return row


def suite(rows: list[Row]) -> Row:
    levels, learning, true = (column(rows, key) for key in ("levels", "learning", "true"))
    summary = {key: sum(column(rows, key)) for key in ("levels", "learning", "true", "random")}
    summary |= with_interval("over_true", retention(learning, true, levels))
    return summary | {
        "ms_per_tick": median(times) if (times := column(rows, "ms_per_tick")) else None
    }


def from_frozen(name: str, steps: int = 20_000, episodes: int = 2) -> Row:
    """Start from a frozen model's data, and try thrice each level that this model lost."""
    game, lost, won = suites.load(name), lost_levels(name, steps, episodes), 0
    for level in lost:
        agent = fml.LearningAgent(data=training_data(game, steps)[0])
        tries = (play_learning(game, agent, level, seed, may_give_up=True) for seed in range(TRIES))
        won += any(result.won for result in tries)
    return {"lost_levels": len(lost), "won": won}


def _median_steps(runs: list[LearningRun], levels: int) -> float | None:
    """Return the steps until so many levels were won, or None if too few runs got that far."""
    steps = median(it.won_at[levels - 1] if len(it.won_at) >= levels else math.inf for it in runs)
    return steps if math.isfinite(steps) else None

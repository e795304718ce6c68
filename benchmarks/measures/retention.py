"""Learn a game on levels 0-2, and play and predict levels 3-4 with the frozen model.

The protocol is that of `fml run`. Beyond what `fml compare` gives, this scores the endings of the
true agent's episodes, the change F1 and its ceiling, and the cost of collecting and fitting.
"""

import json
import resource
import time
from functools import cache, partial
from itertools import product
from statistics import geometric_mean, mean

import fml
from fml.collecting.collect import replay
from fml.common.intervals import retention, win_rate
from fml.evaluation.objects.scorer import score_endings
from fml.experiments.jobs import trials_for
from fml_datasets.episode import Episode
from fml_engine.contract.state import Game
from harness import suites
from harness.results import Row
from measures.keeping import stored, training_data, training_folder
from measures.rollouts import steps_per_second
from measures.summaries import column, with_interval

AGENTS = "learned", "true", "random"
ENDINGS = {"win": "wins", "loss": "losses"}
ENDING_COUNTS = [
    f"{kind}_{outcomes}" for outcomes in ENDINGS.values() for kind in ("right", "predicted", "real")
]


def frozen_model(name: str, steps: int = 20_000, episodes: int = 2, test_steps: int = 1_000) -> Row:
    """Return each agent's wins, and the model's figures. `episodes` are those on each level."""
    game, folder = suites.load(name), training_folder(name, steps)
    fitted = cache(partial(_learn, game, steps, test_steps))
    figures = stored(folder / "model.json", lambda: fitted()[1])
    trials = trials_for(suites.TEST_LEVELS, episodes, seed=0)
    counts = dict.fromkeys([*AGENTS, *ENDING_COUNTS], 0)

    def play(agent: str, level: int, seed: int) -> Row:
        planner = "random" if agent == "random" else fml.MCTS(seed=seed)
        model = fitted()[0] if agent == "learned" else None
        result = fml.play(game, planner, model=model, level=level, seed=seed)
        row = {agent: int(result.won)}
        if agent == "true":
            row |= _endings(fitted()[0], replay(game, level, seed, result.actions, "mcts"))
        return row

    for agent, (level, seed) in product(AGENTS, trials):
        played = stored(folder / f"{agent}-{level}-{seed}.json", partial(play, agent, level, seed))
        counts |= {key: counts[key] + count for key, count in played.items()}
    return {"episodes": len(trials)} | counts | figures


def lost_levels(name: str, steps: int, episodes: int) -> list[int]:
    """Return the test levels that the frozen model always lost, and the true game's agent won."""
    frozen_model(name, steps, episodes)

    def won(agent: str, level: int) -> bool:
        files = training_folder(name, steps).glob(f"{agent}-{level}-*.json")
        return any(json.loads(file.read_text())[agent] for file in files)

    return [it for it in suites.TEST_LEVELS if won("true", it) and not won("learned", it)]


def suite(rows: list[Row]) -> Row:
    """Sum the counts and average the accuracies. The intervals count each game once."""
    episodes, won = column(rows, "episodes"), {it: column(rows, it) for it in AGENTS}
    summary = {key: sum(column(rows, key)) for key in ("episodes", *AGENTS, *ENDING_COUNTS)}
    summary |= with_interval("retention", retention(won["learned"], won["true"], episodes))
    for agent in AGENTS:
        summary |= with_interval(f"{agent}_rate", win_rate(won[agent], episodes))
    for key in "exact", "exact_at_20", "change_f1", "ceiling":
        summary[key] = mean(values) if (values := column(rows, key)) else None
    return summary | {"steps_per_second": geometric_mean(column(rows, "steps_per_second"))}


def _learn(game: Game, steps: int, test_steps: int) -> tuple[fml.TreeModel, Row]:
    data, rate = training_data(game, steps)
    start = time.process_time()
    model = fml.TreeModel().fit(data)
    row = {
        "fit_seconds": time.process_time() - start,
        "megabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3,
        "collected_per_second": rate,
        "steps_per_second": steps_per_second(model.start(game.reset().observe()), 0.2),
        "wins_seen": sum(episode.outcome == "win" for episode in data.episodes),
        "rules": len(model.explain().splitlines()),
    }
    evaluation = fml.evaluate(model, game, steps=test_steps)
    return model, row | {
        "exact": evaluation.exact.model.value,
        "exact_at_20": evaluation.exact_at[20].model.value,
        "change_f1": evaluation.change_f1.model.value,
        "ceiling": evaluation.ceiling.value,
    }


def _endings(model: fml.TreeModel, episode: Episode) -> Row:
    """Count the endings that were predicted, those that were real, and those that were both."""
    endings, counts = score_endings(model, [episode]), {}
    for outcome, plural in ENDINGS.items():
        scores = getattr(endings, outcome)
        counts[f"right_{plural}"] = round((scores.recall.value or 0) * scores.recall.count)
        counts[f"predicted_{plural}"] = scores.precision.count
        counts[f"real_{plural}"] = scores.recall.count
    return counts

"""`fml learn`, and the tables of `fml compare --learn`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import fml
from fml.cli import options
from fml.cli.console import ProgressBars, print_json, print_line, print_table, say
from fml.common import defaults

if TYPE_CHECKING:
    from fml.experiments.learn import Learned


def learn(
    games: options.Games,
    out: Annotated[
        Path | None,
        Option(
            help="Folder to fill, or to resume; several games get sub-folders.",
            show_default="out/learn/GAME",
        ),
    ] = None,
    steps: Annotated[int, Option(help="Ticks to play in all.")] = defaults.LEARNING_STEPS,
    levels: Annotated[
        str | None, Option("--levels", "--level", help="Such as 0-2.", show_default="all")
    ] = None,
    learner: Annotated[
        str | None, Option(help="Such as rules, with any options.", show_default="tree")
    ] = None,
    model: Annotated[
        str | None, Option(help="Model file to start from.", show_default="nothing")
    ] = None,
    planner: options.Planner = None,
    calls: options.Calls = None,
    ms: options.Ms = None,
    runs: Annotated[int, Option(help="Runs, each from the start with the next seed.")] = 1,
    max_ticks: options.MaxTicks = None,
    win: options.Win = None,
    loss: options.Loss = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    gif: Annotated[Path | None, Option(help="GIF file to write, of the first run.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace that file.")] = False,
    json: options.Json = False,
) -> None:
    """Learn a game while playing it, level after level, and print each rule as it is found."""
    keywords: dict[str, Any] = locals() | {"planner": planner or defaults.PLANNER}
    from fml.report.learning import save_learning_gif

    for name in ("gif", "overwrite", "json"):
        del keywords[name]
    if gif:
        options.require_writable(gif, overwrite)
    learned = learn_and_print(keywords, json, tells_rules=True)
    if gif:
        save_learning_gif(learned[0].runs[0], learned[0].game, gif, overwrite)
        say(f"Saved {gif}")


def learn_and_print(keywords: dict[str, Any], json: bool, tells_rules: bool) -> "list[Learned]":
    """Call `fml.learn`. With `json`, the rules go to standard error as they are found."""
    from fml.results.learning import standings

    tell = (say if json else print_line) if tells_rules else None
    with ProgressBars() as bars:
        watcher = (lambda it: tell(str(it))) if tell else None
        learned = fml.learn(**keywords, on_discovery=watcher, progress=bars.update, on_stage=bars)
    pooled = standings(run for it in learned for run in it.runs)
    if json:
        print_json({"games": list(map(_record, learned)), "agents": pooled})
        return learned
    rows = [(it.game.name, *row) for it in learned for row in it.standings.items()]
    rows += [("all", *row) for row in pooled.items()] if learned[1:] else []
    header = "game", "agent", "runs", "levels won", "first win at", "steps", "last return"
    hidden = set() if learned[1:] else {0}
    if all(it.game.split == "seeds" and not any(run.won_at for run in it.runs) for it in learned):
        hidden |= {3, 4}
    table = [header, *([game, agent, *_cells(it)] for game, agent, it in rows)]
    titles, *cells = ([str(it) for at, it in enumerate(row) if at not in hidden] for row in table)
    print_table(titles, cells)
    for it in learned:
        if run := next((run for run in it.runs if run.number), None):
            say(f"Model: {run.folder(it.path) / 'model.fml'}")
        say(f"Report: {it.report}")
    return learned


def _cells(standing: Any) -> list[object]:
    from fml.common.intervals import score_text

    won, first = standing.levels_won, standing.first_win
    interval = "" if won.low is None else f" ({max(won.low, 0):.1f} to {won.high:.1f})"
    counts = f"{round(won.value, 2):g}{interval}", "never" if first is None else f"{first:,.0f}"
    return [standing.runs, *counts, f"{standing.steps:,.0f}", score_text(standing.last_return)]


def _record(learned: "Learned") -> dict[str, object]:
    runs = [
        {"agent": it.agent, "seed": it.seed, "steps": it.steps, "episodes": len(it.played)}
        | {"files": it.number and str(it.folder(learned.path))}
        | {"won_at": it.won_at, "discoveries": list(map(str, it.discoveries))}
        for it in learned.runs
    ]
    place = {"game": learned.game.name, "out": str(learned.path), "levels": learned.settings.levels}
    return place | {"agents": learned.standings, "runs": runs}

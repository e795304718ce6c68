"""What `fml run` prints."""

from msgspec.structs import asdict

from fml.agents.result import DIFFERENT_SEARCHES, searches_differ
from fml.cli.console import levels_text, output, print_json, print_line, print_table, say
from fml.cli.played import mean_score, print_agents, print_algorithms, print_choices, print_illegal
from fml.cli.predictions import print_evaluation
from fml.experiments.run import Run, Runs
from fml.report.formats import budget
from fml.report.returns import return_tables
from fml.results.returns import Returns
from fml.results.run import PlaySummary


def print_runs(runs: Runs, json: bool) -> None:
    for run in runs:
        if reason := run.summary.no_true_agent:
            say(f"warning: no agent plans on the true {run.game.name}: {reason}")
    several = len(runs.by_learner) > 1
    if json:
        records = {learner: _record(runs, learner) for learner in runs.by_learner}
        print_json({"learners": records} if several else records[runs[0].settings.learner])
        return
    for learner, games in runs.by_learner.items():
        if several:
            output.print(f"Learner: {learner}")
        if runs.one_game:
            _print_run(games[0])
        else:
            _print_pooled(games, runs.pooled[learner])


def _record(runs: Runs, learner: str) -> dict[str, object]:
    games = runs.by_learner[learner]
    records = [
        dict(settings=it.settings, training=it.training, **asdict(it.summary), out=str(it.path))
        for it in games
    ]
    if runs.one_game:
        return records[0]
    return {"games": records, **asdict(runs.pooled[learner]), "out": str(games[0].path.parent)}


def _print_run(run: Run) -> None:
    settings, summary, training = run.settings, run.summary, run.training
    by_seeds = run.game.split != "levels"
    took = f" in {training.seconds:.1f} seconds" if training else ""
    planner = settings.planner
    if settings.calls or settings.ms:
        planner += f" at {budget(settings.calls, settings.ms)} a move"
    trained, tested = map(levels_text, (settings.train_levels, settings.test_levels))
    trained, tested = ("training seeds", "held-out seeds") if by_seeds else (trained, tested)
    transitions = f"{training.transitions if training else settings.steps:,} transitions"
    output.print(f"{settings.game}: fitted on {transitions} of {trained}{took}\n")
    print_evaluation(summary.evaluation, "the true agent", diagnose=False)
    output.print(f"Play on {tested}, {planner}")
    print_choices(run.played["learned"])
    if summary.returns:
        _print_returns({settings.game: summary.returns}, False)
        for name, it in summary.agents.items():
            if it.illegal_moves is not None:
                print_illegal(name, it.illegal_moves)
        if run.game.is_environment:
            output.print("--win says which endings count as wins.")
    else:
        _print_play(summary)
    for name, played in run.played.items():
        print_algorithms(name, played)
    if searches_differ(run.played):
        print_line(DIFFERENT_SEARCHES)
    print_line(f"Report: {run.report}")


def _print_returns(games: dict[str, Returns], name_games: bool) -> None:
    tables = return_tables(games, name_games)
    if not name_games:
        tables["returns"] = tables["returns"]._replace(
            title="No episode was won, so ranked by return"
        )
    for table in (it for it in tables.values() if it.rows):
        output.print(table.title)
        print_table(table.header, table.rows)


def _print_pooled(runs: list[Run], pooled: PlaySummary) -> None:
    rows = []
    for run in runs:
        print_choices(run.played["learned"], f"{run.game.name}, level")
        for agent, played in run.played.items():
            print_algorithms(f"{run.game.name}, {agent}", played)
        agents = (run.summary.agents[name] for name in pooled.agents)
        cells = (f"{it.wins} of {it.episodes}, score {mean_score(it)}" for it in agents)
        rows.append((run.game.name, *cells, run.summary.retention))
    returns = {run.game.name: run.summary.returns for run in runs if run.summary.returns}
    _print_returns(returns, True)
    if len(returns) < len(runs):
        print_table(("game", *pooled.agents, "retention (95%)"), rows)
        output.print("All games, pooled; the intervals count each game once")
        _print_play(pooled)
    print_line(f"Reports: {runs[0].path.parent / 'GAME' / 'report.html'}")


def _print_play(summary: PlaySummary) -> None:
    print_agents(summary.agents)
    output.print(f"Retention {summary.retention}; over random {summary.retention_over_random}")

"""Played episodes and their summaries, as tables and as `--json` prints them."""

from collections.abc import Iterable, Sequence
from typing import Any

from msgspec.structs import asdict

from fml.agents.result import Result, moves_by_algorithm
from fml.cli.console import output, print_json, print_line, print_table
from fml.common.intervals import score_text
from fml.common.labels import counted
from fml.experiments.play import Learning
from fml.results.tally import AgentSummary, summarise_agent

NO_OUTCOMES = "No episode was won or lost, so go by the score. (For gym: games, see --win.)"


def print_played(agent: str, played: dict[str, list[Result]], alone: bool, json: bool) -> None:
    """Print an agent's episodes, which are given by game. A game that is `alone` is not named."""
    summary = summarise_agent(*played.values())
    if json:
        records = [_record(game, agent, results) for game, results in played.items()]
        print_json(records[0] if alone else {"games": records, "agent": agent, **asdict(summary)})
        return
    shown = slice(1 if alone else 0, None)
    episodes = [(game, result) for game, results in played.items() for result in results]
    rows = (
        [game, it.level, it.seed, it.outcome or "none", f"{it.score:g}", it.ticks][shown]
        for game, it in episodes
    )
    print_table(("game", "level", "seed", "outcome", "score", "ticks")[shown], rows)
    print_choices(it for _, it in episodes)
    print_agents({agent: summary})
    for game, results in played.items():
        print_algorithms(agent if alone else game, results)
    if agent != "human" and not any(it.outcome for _, it in episodes):
        output.print(NO_OUTCOMES)


def print_learning(game: str, played: Learning, json: bool) -> None:
    frozen, learning, refits = played
    if json:
        record = _record(game, "learning", learning)
        record["win_rate"] = played.summary.win_rate
        for episode, count in zip(record["played"], refits, strict=True):
            episode["refits"] = count
        print_json(record | {"refits": sum(refits), "frozen": _record(game, "frozen", frozen)})
        return
    by_trial = {(it.level, it.seed): it for it in frozen}
    rows = (
        (it.level, it.seed, _in_brief(by_trial[it.level, it.seed]), _in_brief(it), count)
        for it, count in zip(learning, refits, strict=True)
    )
    print_table(("level", "seed", "frozen", "learning", "refits"), rows)
    print_agents({"frozen": summarise_agent(frozen), "learning": played.summary})
    print_algorithms("frozen", frozen)
    print_algorithms("learning", learning)


def _record(game: str, agent: str, played: Sequence[Result]) -> dict[str, Any]:
    return {
        "game": game,
        "agent": agent,
        **asdict(summarise_agent(played)),
        "algorithms": moves_by_algorithm(played) or None,
        "played": [{**asdict(it), "won": it.won, "ticks": it.ticks} for it in played],
    }


def _in_brief(result: Result) -> str:
    return f"{result.outcome or 'none'}, score {result.score:g}, tick {result.ticks}"


def mean_score(agent: AgentSummary) -> str:
    return "n/a" if agent.mean_score is None else score_text(agent.mean_score)


def print_agents(agents: dict[str, AgentSummary]) -> None:
    rows = (
        (name, f"{it.wins} of {it.episodes}", it.win_rate, mean_score(it), f"{it.mean_ticks:.0f}")
        for name, it in agents.items()
    )
    print_table(("agent", "wins", "win rate (95%)", "mean score", "mean ticks"), rows)
    for name, it in agents.items():
        if it.illegal_moves is not None:
            print_illegal(name, it.illegal_moves)


def print_illegal(agent: str, count: int) -> None:
    replaced = ", each replaced by a random legal one" if count else ""
    print_line(f"{agent} chose {counted(count, 'illegal move')}{replaced}")


def print_algorithms(agent: str, played: Sequence[Result]) -> None:
    """Say which searches played, if MCTS handed over to another."""
    if moves := moves_by_algorithm(played):
        parts = (f"{counted(count, 'move')} by {name}" for name, count in moves.items())
        print_line(f"{agent}: {', '.join(parts)}")


def print_choices(played: Iterable[Result], heading: str = "Level") -> None:
    """Say what a hyper-agent played with: each level's first choice of each configuration."""
    firsts = {(it.level, it.choice.partition(" ")[0]): it for it in [*played][::-1] if it.choice}
    for _, it in sorted(firsts.items(), key=lambda item: item[0]):
        print_line(f"{heading} {it.level}: played with {it.choice}")

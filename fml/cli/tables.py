"""Results as tables for the terminal."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.table import Table

from fml.agents.result import Result, moves_by_algorithm
from fml.cli.console import output
from fml.common.intervals import score_text
from fml.results.tally import AgentSummary

NO_OUTCOMES = "No episode was won or lost, so go by the score. (For gym: games, see --win.)"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(*header, box=box.SIMPLE_HEAD, pad_edge=False)
    for row in rows:
        table.add_row(*map(str, row))
    for column in table.columns:
        column.overflow = "fold"
    output.print(table)


def print_agents(agents: dict[str, AgentSummary]) -> None:
    print_table(
        ("agent", "wins", "win rate (95%)", "mean score", "mean ticks"),
        (
            (
                name,
                f"{it.wins} of {it.episodes}",
                it.win_rate,
                score_text(it.mean_score or 0),
                f"{it.mean_ticks:.0f}",
            )
            for name, it in agents.items()
        ),
    )
    for name, it in agents.items():
        if it.illegal_moves is not None:
            print_illegal(name, it.illegal_moves)


def print_illegal(agent: str, count: int) -> None:
    replaced = ", each replaced by a random legal one" * bool(count)
    output.print(f"{agent} chose {counted(count, 'illegal move')}{replaced}", soft_wrap=True)


def print_algorithms(agent: str, played: Sequence[Result]) -> None:
    """Say which searches played, if MCTS handed over to another."""
    if moves := moves_by_algorithm(played):
        parts = (f"{counted(count, 'move')} by {name}" for name, count in moves.items())
        output.print(f"{agent}: {', '.join(parts)}", soft_wrap=True)


def print_choices(played: Iterable[Result], heading: str = "Level") -> None:
    """Of a hyper-agent: for each level, the first of each configuration."""
    told = {(it.level, it.choice.partition(" ")[0]): it for it in [*played][::-1] if it.choice}
    for _, it in sorted(told.items(), key=lambda item: item[0]):
        output.print(f"{heading} {it.level}: played with {it.choice}", soft_wrap=True)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def levels_text(levels: Sequence[int]) -> str:
    return f"level{'s' * (len(levels) > 1)} {', '.join(map(str, levels))}"

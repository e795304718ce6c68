"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from fml.common.defaults import CALLS, PLANNER
from fml_engine.contract import files
from fml_engine.contract.errors import InputError

GAMES_HELP = "VGDL or GDL files, or games or suites that `fml games` lists."
Games = Annotated[list[str], Argument(help=f"{GAMES_HELP} Or gym:ID for Gymnasium.")]
MaxTicks = Annotated[
    int | None, Option(help="Cut a Gymnasium episode.", show_default="its own limit, or 500")
]
Win = Annotated[
    str | None,
    Option(help="Gymnasium's endings that are wins: terminated, truncated, reward>0, ..."),
]
Loss = Annotated[str | None, Option(help="Likewise for losses.")]
Columns = Annotated[
    list[str] | None,
    Option("--column", help="A log's column: episode=run, or ignore=note. Repeat it."),
]
Steps = Annotated[int, Option(help="Transitions to collect.")]
Policy = Annotated[str, Option(help="How to collect: explore, random, or module:Class.")]
Calls = Annotated[int | None, Option(help="Model calls a move.", show_default=str(CALLS))]
Ms = Annotated[float | None, Option(help="Milliseconds a move, in place of --calls.")]
Planner = Annotated[
    str | None,
    Option(
        help="A name with any options, such as rhea,length=14; or module:Class.",
        show_default=PLANNER,
    ),
]
Learners = Annotated[
    list[str] | None,
    Option(
        "--learner",
        help="Such as rules, knowledge-base or bayes, with any options; repeat it for several.",
        show_default="tree",
    ),
]
Seed = Annotated[int, Option(help="The same seed gives the same result.")]
Workers = Annotated[int | None, Option(help="Episodes played at once.", show_default="all cores")]
Timeout = Annotated[
    float | None,
    Option(
        help="Seconds after which a move with your own code counts as hung.",
        show_default="60, and more for the budget",
    ),
]
MemoryMb = Annotated[
    int | None,
    Option(
        help="Megabytes that an episode with your own code may take.",
        show_default="half a worker's share, at least 2000",
    ),
]
Cluster = Annotated[str | None, Option(help="Address of a Dask scheduler to work on.")]
Shard = Annotated[str | None, Option(help="Do one of N parts, as in 3/8.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object, for scripts.")]


def parse_columns(given: list[str] | None) -> dict[str, Any]:
    columns: dict[str, Any] = {"ignore": [], "sensor": []}
    for item in given or ():
        role, equals, name = (part.strip() for part in item.partition("="))
        repeats = role.lower() in ("ignore", "sensor")
        if not equals or (role.lower() in columns and not repeats):
            raise InputError(f"--column {item!r}: write each once as ROLE=NAME, like episode=run")
        columns[role.lower()] = [*columns[role.lower()], name] if repeats else name
    return columns


def require_writable(path: Path, overwrite: bool) -> None:
    files.require_writable(path, overwrite, "--overwrite")

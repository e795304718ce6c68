"""Play the tables of the shipped hyper-agent, and train it. A second call resumes.

    python benchmarks/hyper_agent.py search    # prints the settings that complement each other
    python benchmarks/hyper_agent.py train     # rewrites fml/agents/hyper/shipped.json

The portfolio `objects` comes from `search`. `train` needs `pip install minatar`.
"""

import argparse
import subprocess
import sys
import tomllib
from collections.abc import Iterable

from harness import paths, suites

GAMES = tomllib.loads((paths.BENCHMARKS / "hyper_agent.toml").read_text())
WORK = paths.REPOSITORY / "out" / "hyper-agent"
SHIPPED = paths.REPOSITORY / "fml" / "agents" / "hyper" / "shipped.json"
_TOO_SLOW = 2101, 2190  # seeds of generated games
_CUT = "--max-ticks", 200


def fml(*arguments: object) -> None:
    if code := subprocess.run([sys.executable, "-m", "fml", *map(str, arguments)]).returncode:
        sys.exit(code)


def generated(first: int, end: int) -> list[str]:
    return [f"generated-{seed}" for seed in range(first, end) if seed not in _TOO_SLOW]


def play(name: str, games: Iterable[str], portfolio: str, calls: int, *options: object) -> str:
    """Fill a results file, and return its path."""
    out = WORK / f"{name}.sqlite"
    sources = [it if it.startswith("gym:") else suites.game_file(it) for it in games]
    agents = "--agent", f"portfolio:{portfolio}", "--calls", calls
    fml("compare", *sources, *agents, *options, "--out", out)
    return str(out)


def search() -> None:
    games = GAMES["gvgai"] + generated(2000, 2080)
    table = play("search", games, "sampled", 300, "--levels", 3, "--episodes", 1)
    fml("tune", table, "--keep", 7, "--out", WORK / "search.json", "--overwrite")


def train() -> None:
    repeats, tables = ("--episodes", 4), []
    for calls, last_seed in (100, 2199), (900, 2130):
        games, levels = GAMES["gvgai"] + generated(2080, last_seed + 1), ("--levels", 4, *repeats)
        recipe = "--model", "tree,steps=3000"
        tables.append(play(f"true-{calls}", games, "objects", calls, *levels))
        tables.append(play("learned", GAMES["learned"], "objects", calls, *recipe, *levels))
        recipe = "--model", "tree,steps=5000"
        tables.append(play("worlds", GAMES["worlds"], "arrays", calls, *recipe, *repeats, *_CUT))
    named = [f"--game={it}" for it in GAMES["worlds"]]
    fml("tune", *sorted(set(tables)), *named, *_CUT, "--trials", 6, "--out", SHIPPED, "--overwrite")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("job", choices=["search", "train"])
    suites.offer_reference_games()
    {"search": search, "train": train}[parser.parse_args().job]()

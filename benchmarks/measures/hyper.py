"""Play the tables that the hyper-agent is trained on, and cross-validate it on them."""

import subprocess
import sys
import tomllib
from collections.abc import Iterable
from pathlib import Path

import msgspec

from fml.experiments.tuning.assessment import Assessment
from fml.experiments.tuning.tune import Findings
from harness import paths, suites
from harness.results import Row
from measures.summaries import with_interval

GAMES = tomllib.loads((paths.BENCHMARKS / "comparisons" / "hyper-agent-games.toml").read_text())
_TOO_SLOW = 2101, 2190  # seeds of generated games
_CUT = "--max-ticks", 200


def gains(_: str, tiny: bool = False) -> list[Row]:
    """Train an agent like the shipped one, and return its figures on held-out games."""
    folder = Path("hyper-agent")
    if tiny:
        options = "--levels", 4, "--episodes", 2
        tables = [play(folder / "tiny.sqlite", ["bait", "frogs", "zelda"], "objects", 5, *options)]
    else:
        tables = training_tables(folder)
    found = msgspec.json.decode(tune(tables, folder / "tuned.json", "--json"), type=Findings)
    tried = found.with_trials
    assert tried
    assert found.with_rules
    whole = _row("all", found, tried) | {"episodes": found.episodes}
    whole |= {"trial_calls": tried.trial_calls, "episode_calls": tried.episode_calls}
    whole |= with_interval("shuffled_gain", found.shuffled.gain)
    whole |= with_interval("rules_gain", found.with_rules.gain)
    return [whole, *(_row(name, it, tried.parts[name]) for name, it in found.parts.items())]


def training_tables(folder: Path) -> list[Path]:
    """Fill the results files of true games, learned games and learned Gymnasium worlds."""
    repeats, learned, worlds = (
        ("--episodes", 4),
        folder / "learned.sqlite",
        folder / "worlds.sqlite",
    )
    tables, levels = [learned, worlds], ("--levels", 4, *repeats)
    for calls, last_seed in (100, 2199), (900, 2130):
        games = GAMES["gvgai"] + generated(2080, last_seed + 1)
        tables.append(play(folder / f"true-{calls}.sqlite", games, "objects", calls, *levels))
        play(learned, GAMES["learned"], "objects", calls, "--model", "tree,steps=3000", *levels)
        recipe = "--model", "tree,steps=5000"
        play(worlds, GAMES["worlds"], "arrays", calls, *recipe, *repeats, *_CUT)
    return sorted(tables)


def tune(tables: list[Path], out: Path, *options: str) -> str:
    """Write an agent to `out`, and return what `fml tune` printed."""
    has_worlds = any(it.stem == "worlds" for it in tables)
    worlds = [*(f"--game={it}" for it in GAMES["worlds"]), *_CUT] if has_worlds else []
    return fml("tune", *tables, *worlds, "--trials", 6, "--out", out, "--overwrite", *options)


def play(out: Path, games: Iterable[str], portfolio: str, calls: int, *options: object) -> Path:
    """Fill a results file, and return its path."""
    sources = [it if it.startswith("gym:") else suites.game_file(it) for it in games]
    agents = "--agent", f"portfolio:{portfolio}", "--calls", calls
    fml("compare", *sources, *agents, *options, "--out", out)
    return out


def generated(first: int, end: int) -> list[str]:
    return [f"generated-{seed}" for seed in range(first, end) if seed not in _TOO_SLOW]


def fml(*arguments: object) -> str:
    """Run a command of fml and return its output. Exit if it fails."""
    command = [sys.executable, "-m", "fml", *map(str, arguments)]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(done.returncode)
    return done.stdout


def _row(case: str, found: Assessment, with_trials: Assessment) -> Row:
    row = {"case": case, "games": found.game_count, "single_best": found.single_best}
    row |= with_interval("oracle_lead", found.oracle_lead) | with_interval("gain", found.gain)
    return row | with_interval("trials_gain", with_trials.gain)

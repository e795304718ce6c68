"""`fml compare` and `fml merge`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import fml
from fml.cli import options
from fml.cli.console import ProgressBars, print_result, say
from fml.cli.learn import learn_and_print
from fml.common import defaults
from fml.experiments.config import read_config
from fml_engine.contract.errors import InputError

_OUT = "out/compare.sqlite"
_ENDINGS = "max_ticks", "win", "loss"
_STORED = (".sqlite", ".sqlite3", ".db")


def compare(
    games: Annotated[
        list[str] | None,
        Argument(help="Games or suites to play, or one TOML file, or one results file to read."),
    ] = None,
    agent: Annotated[
        list[str] | None,
        Option(
            "--agent",
            "--planner",
            help="A planner with any options, module:Class or portfolio:varied. Repeat it.",
        ),
    ] = None,
    opponent: Annotated[
        list[str] | None,
        Option(help="The planner in the other seats. Repeat it.", show_default="random"),
    ] = None,
    model: Annotated[
        list[str] | None,
        Option(
            help="true, a file, module:Class, or a recipe: tree,steps=1000+5000. Repeat it.",
            show_default="true",
        ),
    ] = None,
    learner: Annotated[
        list[str] | None, Option(help="Adds a learner's default recipe to the models. Repeat it.")
    ] = None,
    levels: Annotated[
        str | None, Option(help="Such as 3, 0-2 or 0,2,4.", show_default="all not trained on")
    ] = None,
    episodes: Annotated[
        int | None, Option(help="On each level.", show_default=str(defaults.EPISODES))
    ] = None,
    calls: options.Calls = None,
    ms: options.Ms = None,
    max_ticks: options.MaxTicks = None,
    win: options.Win = None,
    loss: options.Loss = None,
    seed: Annotated[
        int | None, Option(help="The same seed gives the same result.", show_default="0")
    ] = None,
    workers: options.Workers = None,
    timeout: options.Timeout = None,
    memory_mb: options.MemoryMb = None,
    cluster: options.Cluster = None,
    shard: options.Shard = None,
    learn: Annotated[
        bool,
        Option("--learn", help="Compare agents that learn while playing, as `fml learn` plays."),
    ] = False,
    steps: Annotated[
        int | None,
        Option(help="Ticks of a run, with --learn.", show_default=str(defaults.LEARNING_STEPS)),
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Count the episodes and estimate the time.")
    ] = False,
    out: Annotated[
        Path | None, Option(help="Results file to fill, resume or extend.", show_default=_OUT)
    ] = None,
    export: Annotated[
        Path | None, Option(help="Folder for the HTML report, and CSV, LaTeX, SVG and PDF files.")
    ] = None,
    replay: Annotated[
        int | None, Option(help="Play the stored episode with this id again, and check it.")
    ] = None,
    gif: Annotated[Path | None, Option(help="GIF file to write, of --replay.")] = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace exported files.")] = False,
    json: options.Json = False,
) -> None:
    """Compare agents and models, resumably, with statistics."""
    from fml.cli.standings import print_comparison, print_forecast
    from fml.experiments.forecast import forecast
    from fml.experiments.sources import learner_names
    from fml.report.exports import require_room

    models = [*(model or ["true"]), *learner_names(learner)] if learner else model
    flags: dict[str, Any] = {"agents": agent, "models": models, "levels": levels, "seed": seed}
    flags |= {"episodes": episodes, "calls": calls, "ms": ms, "workers": workers}
    flags |= {"opponents": opponent, "timeout": timeout, "memory_mb": memory_mb}
    flags |= {"max_ticks": max_ticks, "win": win, "loss": loss, "cluster": cluster, "shard": shard}
    given = {name: value for name, value in flags.items() if value is not None}
    if learn:
        others = {"--dry-run": dry_run, "--export": export, "--replay": replay, "--gif": gif}
        _compare_learning(
            games or [], out, given | ({"steps": steps} if steps is not None else {}), others, json
        )
        return
    if any(it.partition(",")[0] == "learning" for it in agent or ()):
        raise InputError("the agent learning is no planner; add --learn")
    if steps is not None:
        raise InputError("--steps is for --learn; give a model's steps as --model tree,steps=1000")
    replay_game = None
    if replay is not None and games and len(games) == 2:
        endings = {key: given.pop(key) for key in _ENDINGS if key in given}
        replay_game = fml.load_game(games.pop(), **endings)
    stored = _stored_file(games or [], out, given)
    if dry_run:
        if stored or export or replay is not None:
            raise InputError("--dry-run looks ahead; give games, and no --export or --replay")
        with _keywords(games or [], out, given) as keywords:
            ahead = forecast(**keywords)
        if cluster and not keywords.get("workers"):
            say("The estimate is for this machine's cores; give the cluster's with --workers.")
        print_forecast(ahead, json)
        return
    if gif and replay is None:
        raise InputError("--gif shows one episode; give its id with --replay")
    if replay is not None:
        if not stored or export:
            raise InputError("--replay reads a results file; give one, and no games or --export")
        _replay(stored, replay, replay_game, gif, overwrite, json)
        return
    if export:
        require_room(export, overwrite)
    if stored:
        comparison = fml.load_comparison(stored)
    else:
        with _keywords(games or [], out, given) as keywords, ProgressBars() as stages:
            comparison = fml.compare(**keywords, progress=stages("Comparing"))
        _require_some_success(comparison)
    print_comparison(comparison, json)
    if export:
        say("Exporting...")
        comparison.export(export, overwrite=overwrite)
        say(f"Report: {export / 'report.html'}")


def _compare_learning(
    games: list[str], out: Path | None, given: dict[str, Any], others: dict[str, Any], json: bool
) -> None:
    """`--episodes` counts runs, and `--out` is a folder. `others` are flags that do not apply."""
    unused = {"models": "--model", "opponents": "--opponent", "memory_mb": "--memory-mb"}
    unused |= {name: f"--{name}" for name in ("timeout", "cluster", "shard")}
    flags = [flag for name, flag in unused.items() if name in given]
    if flags := flags + [flag for flag, value in others.items() if value not in (None, False)]:
        raise InputError(f"--learn takes no {flags[0]}; leave it out")
    if not games:
        raise InputError("nothing to compare; give games")
    keywords = {"runs" if name == "episodes" else name: value for name, value in given.items()}
    learn_and_print({"runs": defaults.EPISODES, "games": games, "out": out} | keywords, json, False)


def _require_some_success(comparison: "fml.Comparison") -> None:
    for (agent, model), errors in comparison.episodes.groupby(["agent", "model"]).error:
        if errors.notna().all():
            name = agent if model in ("", "true") else f"{agent} on {model}"
            raise InputError(
                f"{comparison.path}: every episode of {name} failed, the first with "
                f"{errors.iloc[0].splitlines()[-1]}; `fml compare` on that file shows the rest"
            )


def _stored_file(games: list[str], out: Path | None, given: dict[str, Any]) -> Path | None:
    """Return the results file if it is only to be read."""
    if not games:
        if out and not given:
            return out
        raise InputError("nothing to compare; give games, a TOML file or a results file")
    if Path(games[0]).suffix.lower() not in _STORED:
        return None
    if given or out or games[1:]:
        raise InputError(f"{games[0]}: a results file; give it alone to read it, or as --out")
    return Path(games[0])


@contextmanager
def _keywords(
    games: list[str], out: Path | None, given: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    """Yield the keywords of `fml.compare`: a TOML file's, overridden by the `given` flags.

    An error within the block names that file.
    """
    from fml.experiments.game_sets import load_game_set

    file = Path(games[0]) if games[0].lower().endswith(".toml") else None
    keywords = read_config(file) if file else {}
    if given.keys() & {"calls", "ms"}:
        keywords |= {"calls": None, "ms": None}
    if named := games[1:] if file else games:
        keywords["games"] = named
    keywords |= given | {"out": out or keywords.get("out", _OUT)}
    try:
        if "games" not in keywords:
            raise InputError('no games; add a line such as games = ["crates"]')
        if "agents" not in keywords:
            raise InputError("no agents; name some, such as --agent mcts --agent random")
        endings = {key: keywords.pop(key) for key in _ENDINGS if key in keywords}
        if endings:
            keywords["games"] = load_game_set(keywords["games"], **endings).games
        yield keywords
    except InputError as error:
        raise InputError(f"{file}: {error}") if file else error from None


def _replay(
    stored: Path, episode: int, game: Any, gif: Path | None, overwrite: bool, json: bool
) -> None:
    if gif:
        options.require_writable(gif, overwrite)
    seen = fml.load_comparison(stored).replay(episode, game=game)
    last = seen[-1]
    ending = {"outcome": last.outcome, "score": last.score, "ticks": last.tick}
    record = {"id": episode, **ending, "actions": [it.last_action for it in seen[1:]]}
    text = f"{last.outcome or 'no outcome'}, score {last.score:g}, {last.tick:,} ticks"
    print_result(json, record, f"Episode {episode} ends as stored: {text}")
    if gif:
        fml.save_gif(seen, gif, overwrite=overwrite)
        say(f"Saved {gif}")


def merge(
    files: Annotated[list[Path], Argument(help="Results files of `fml compare`.")],
    out: Annotated[Path, Option(help="Results file to write.")],
    overwrite: Annotated[bool, Option("--overwrite", help="Replace that file.")] = False,
    json: options.Json = False,
) -> None:
    """Join the results files of several shards or machines."""
    options.require_writable(out, overwrite)
    episodes = len(fml.merge_comparisons(files, out, overwrite=overwrite).episodes)
    record = {"files": len(files), "episodes": episodes, "out": str(out)}
    print_result(json, record, f"Merged {episodes:,} episodes: {out}")

"""The stages of a run one at a time, as `fml collect`, `fml fit` and `fml evaluate` do them."""

from pathlib import Path
from typing import Any, NamedTuple

from fml.collecting.collect import collect
from fml.collecting.loading import is_log
from fml.common.levels import require_levels
from fml.experiments.game_sets import GameSet
from fml.experiments.scheduler import count_workers
from fml.experiments.stages import Stages, prefixed, silent
from fml.games.registry import is_game_name, is_gdl
from fml.models.learners.registry import make_learner
from fml.workers.tasks import Task
from fml_datasets.columns import Renames
from fml_datasets.dataset import Dataset
from fml_engine.contract.state import Game


class Stored(NamedTuple):
    """The size of a dataset, and where it or its model is stored."""

    transitions: int
    episodes: int
    levels: tuple[int, ...]
    out: str

    @classmethod
    def of(cls, data: Dataset, out: Path) -> "Stored":
        return cls(len(data), len(data.episodes), data.levels, str(out))


def collect_games(
    game_set: GameSet,
    out: Path,
    workers: int | None,
    cluster: Any,
    shard: str | None,
    stages: Stages,
    **options: Any,
) -> list[tuple[Game, Stored]]:
    """Fill or resume a dataset for each game of the shard. `options` are those of `collect`."""
    if options.get("levels"):
        for game in game_set.games:
            require_levels(game, options["levels"])
    game_set = game_set.shard(shard)
    tasks = [Task(_collect, game, (options,)) for game in game_set.games]
    sizes = game_set.fill(out, tasks, count_workers(workers), cluster, stages, "Collecting games")
    return [  # a remote worker filled a folder of its own
        (game, size._replace(out=str(game_set.folder(out, game))))
        for game, size in zip(game_set.games, sizes, strict=True)
    ]


def _collect(
    game: Game, out: Path, options: dict[str, Any], workers: int = 1, stages: Stages = silent
) -> Stored:
    return Stored.of(collect(game, out=out, progress=stages("Collecting"), **options), out)


def model_files(out: Path, learners: list[str]) -> dict[str, Path]:
    """Return each learner's file: `out`, with the learner's name added if there are several."""
    if len(learners) == 1:
        return {learners[0]: out}
    return {name: out.parent / f"{out.stem}-{name}{out.suffix}" for name in learners}


def fit_learners(
    data: Dataset, files: dict[str, Path], overwrite: bool, stages: Stages
) -> dict[str, Stored]:
    """Fit each learner, and save its model in its file."""
    for name, file in files.items():
        progress = (prefixed(stages, name) if len(files) > 1 else stages)("Fitting")
        make_learner(name).fit(data, progress=progress).save(file, overwrite=overwrite)
    return {name: Stored.of(data, file) for name, file in files.items()}


def names_logs(source: Any, columns: Renames | None) -> bool:
    """Tell whether what a run is given is logs, and not games. A mapping of columns means logs."""
    first = source[0] if isinstance(source, list | tuple) and source else source
    is_name = isinstance(first, str) and is_game_name(first)
    return any((columns or {}).values()) or (not is_name and is_log(first))


def names_a_game(source: list[str], columns: Renames) -> bool:
    """Tell whether the source of an evaluation is a game, and not data.

    A bare word that is no file counts as a game, so that a misspelt name gets a suggestion.
    """
    text, path = source[0], Path(source[0])
    holds_data = (path / "manifest.json").exists() or any(path.glob("*.jsonl*")) or is_log(path)
    is_bare_word = text == path.stem and not path.exists() and not text.startswith("minari:")
    is_name = is_bare_word or (not holds_data and is_game_name(text))
    is_file = is_gdl(path) or (path.suffix.lower() == ".txt" and not is_log(path, columns))
    return len(source) == 1 and (is_name or is_file)

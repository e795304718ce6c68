"""Keep the parts of a long case in the current folder, for a second call and other benchmarks."""

import json
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

import fml
from fml_engine.contract.files import write_atomically
from fml_engine.contract.state import Game
from harness.suites import TRAINING_LEVELS


def stored(path: Path, measure: Callable[[], Any]) -> Any:
    if not path.exists():
        write_atomically(path, msgspec.json.encode(measure()))
    return json.loads(path.read_text())


def stored_model(path: Path, collect: Callable[[], fml.Dataset]) -> fml.TreeModel:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        fml.TreeModel().fit(collect()).save(path)
    return fml.load_model(path)


def training_folder(name: str, steps: int) -> Path:
    return Path("training", f"{name}-{steps}")


def training_data(game: Game, steps: int) -> tuple[fml.Dataset, float]:
    """Return a default collection of levels 0-2, and the steps that it made in a CPU second."""
    folder = training_folder(game.name, steps)

    def collect() -> float:
        start = time.process_time()
        data = fml.collect(game, levels=TRAINING_LEVELS, steps=steps)
        rate = steps / (time.process_time() - start)
        shutil.rmtree(folder / "dataset", ignore_errors=True)  # left by an interrupted call
        data.save(folder / "dataset")
        return rate

    rate = stored(folder / "collecting.json", collect)
    return fml.load_dataset(folder / "dataset"), rate

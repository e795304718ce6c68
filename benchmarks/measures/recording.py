"""The CPU time of random collecting and of an evaluation, and the size of a stored transition."""

import tempfile
import time
from pathlib import Path

import fml
from harness import suites
from harness.results import Row


def collecting(name: str, steps: int = 20_000) -> Row:
    game = suites.load(name)
    fml.collect(game, steps=len(game.levels), policy="random")  # builds the levels
    start = time.process_time()
    fml.collect(game, steps=steps, policy="random")
    return {"steps_per_second": steps / (time.process_time() - start)}


def evaluating(name: str, steps: int = 20_000, test_steps: int = 3_000) -> Row:
    game = suites.load(name)
    model = fml.TreeModel().fit(fml.collect(game, steps=steps, policy="random"))
    fml.evaluate(model, game, steps=20)  # loads the machine code
    start = time.process_time()
    fml.evaluate(model, game, steps=test_steps)
    return {"seconds": time.process_time() - start}


def storage(name: str, steps: int = 20_000) -> Row:
    """Return the bytes on disk for each transition of a default collection, manifest included."""
    with tempfile.TemporaryDirectory() as folder:
        data = fml.collect(suites.load(name), steps=steps, out=folder)
        files = [path for path in Path(folder).rglob("*") if path.is_file()]
        return {"bytes": sum(path.stat().st_size for path in files) / len(data)}

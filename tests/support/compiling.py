"""Fill the cache of machine code on two cores, or each of pytest's workers would compile it all."""

import importlib
import pkgutil
from concurrent.futures import ProcessPoolExecutor

import fml


def compile_searches():
    import fml_search.compiled as searches

    for module in pkgutil.walk_packages(searches.__path__, f"{searches.__name__}."):
        importlib.import_module(module.name)


def compile_worlds_and_models():
    for name in ("crates", "CartPole-v1", "lanterns"):
        game = fml.load_game(name)
        model = fml.TreeModel().fit(fml.collect(game, steps=50, policy="random"))
        planner = "deepening,calls=5" if name == "lanterns" else "onestep"
        for simulator in (None, model):
            fml.play(game, planner, model=simulator)


if __name__ == "__main__":
    with ProcessPoolExecutor(2) as pool:
        for job in [pool.submit(compile_searches), pool.submit(compile_worlds_and_models)]:
            job.result()

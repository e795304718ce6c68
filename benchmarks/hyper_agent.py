"""Build the shipped hyper-agent. A second call resumes.

    python benchmarks/hyper_agent.py search    # prints the settings that complement each other
    python benchmarks/hyper_agent.py train     # rewrites fml/agents/hyper/shipped.json

The portfolio `objects` comes from `search`. `train` needs `pip install minatar`.
`figures.py hyper-agent` measures the same training, and leaves the shipped agent alone.
"""

import argparse

from harness import paths, suites
from measures import hyper

WORK = paths.REPOSITORY / "out" / "hyper-agent"
SHIPPED = paths.REPOSITORY / "fml" / "agents" / "hyper" / "shipped.json"


def search() -> str:
    games = hyper.GAMES["gvgai"] + hyper.generated(2000, 2080)
    options = "--levels", 3, "--episodes", 1
    table = hyper.play(WORK / "search.sqlite", games, "sampled", 300, *options)
    return hyper.fml("tune", table, "--keep", 7, "--out", WORK / "search.json", "--overwrite")


def train() -> str:
    return hyper.tune(hyper.training_tables(WORK), SHIPPED)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("job", choices=["search", "train"])
    suites.offer_reference_games()
    print({"search": search, "train": train}[parser.parse_args().job](), end="")

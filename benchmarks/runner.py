"""What `fml compare` itself costs, and what a second worker gains. It needs two idle cores.

python benchmarks/runner.py overhead --episodes 400000
python benchmarks/runner.py workers
"""

import argparse
import resource
import time

import fml

TRIVIAL = """
    BasicGame
        SpriteSet
            avatar > MovingAvatar
        TerminationSet
            Timeout limit=1 win=True
"""


def overhead(episodes: int) -> None:
    """Each episode is over at once. The figure includes playing it, and the final DataFrame."""
    game = fml.parse_game(TRIVIAL, ["A"] * 4)
    start, cpu = time.perf_counter(), time.process_time()
    played = len(fml.compare(game, "random", episodes=episodes // 4).episodes)
    wall, cpu = time.perf_counter() - start, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{played:,} episodes: {1e3 * wall / played:.2f} ms each, {1e3 * cpu / played:.2f} of")
    print(f"them in the runner's own process, which took at most {peak:.2f} GB")


def workers(episodes: int) -> None:
    seconds = []
    fml.compare("gallery", "maastcts2", episodes=1)  # so that neither pays for our own imports
    for count in (1, 2):
        start = time.perf_counter()
        fml.compare(["gallery", "golems"], "maastcts2", episodes=episodes // 10, workers=count)
        seconds.append(time.perf_counter() - start)
    print(
        f"{seconds[0]:.0f} s and {seconds[1]:.0f} s, start included: {seconds[0] / seconds[1]:.2f}x"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("what", choices=["overhead", "workers"])
    parser.add_argument("--episodes", type=int)
    args = parser.parse_args()
    if args.what == "overhead":
        overhead(args.episodes or 400_000)
    else:
        workers(args.episodes or 300)

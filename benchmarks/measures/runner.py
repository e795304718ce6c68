"""What `fml compare` itself costs, and what a second worker gains. It needs two idle cores."""

import resource
import time

import fml
from harness.results import Row

TRIVIAL = """
    BasicGame
        SpriteSet
            avatar > MovingAvatar
        TerminationSet
            Timeout limit=1 win=True
"""


def overhead(episodes: str) -> Row:
    """Each episode is over at once. The figure includes playing it, and the final DataFrame."""
    game, start = fml.parse_game(TRIVIAL, ["A"] * 4), time.perf_counter()
    played = len(fml.compare(game, "random", episodes=int(episodes) // 4).episodes)
    return {
        "ms_per_episode": 1e3 * (time.perf_counter() - start) / played,
        "gigabytes": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6,
    }


def second_worker(episodes: str, calls: int = 900) -> Row:
    seconds, options = [], {"episodes": int(episodes) // 10, "calls": calls}
    fml.compare("gallery", "maastcts2", episodes=1, calls=calls)  # pays for our own imports
    for count in (1, 2):
        start = time.perf_counter()
        fml.compare(["gallery", "golems"], "maastcts2", workers=count, **options)
        seconds.append(time.perf_counter() - start)
    return {"speedup": seconds[0] / seconds[1]}

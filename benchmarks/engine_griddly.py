"""Steps a second, copies included, beside those of Griddly never copying, in one run.

    pip install --target /tmp/griddly griddly==1.6.7
    PYTHONPATH=/tmp/griddly python benchmarks/engine_griddly.py

Both play level 0 with random actions, on one core, in CPU time. We copy once for each 10 steps, in
compiled code, as our planners do. Griddly plays its own ports of the games through its low-level
Python interface, with no observer, and resets only when an episode ends.
"""

import random
import sys
from statistics import geometric_mean

import fml
import suites
from engine_rollouts import best_rate, steps_per_second

PORTED = ("sokoban", "bait", "butterflies", "labyrinth", "zenpuzzle", "clusters", "cookmepasta")
SECONDS = 1.5


def griddly_steps_per_second(name: str) -> float:
    try:
        from griddly import GriddlyLoader
    except ImportError as error:
        sys.exit(f"{error}; install Griddly like this:\n\n" + __doc__.split("\n\n")[1])

    game = GriddlyLoader().load(f"Single-Player/GVGAI/{name}.yaml").create_game("None")
    game.load_level(0)
    player = game.register_player("P", "None")
    game.init(False)
    game.reset()
    moves = [[move] for move in random.Random(0).choices(range(1, 5), k=4_096)]

    def play(count: int) -> int:
        for number in range(count):
            done, _ = player.step("move", moves[number % 4_096], True)
            if done:
                game.reset()
        return count

    return best_rate(play, SECONDS)


def main() -> None:
    args = suites.parse(__doc__, "all-122")
    names = [name for name in PORTED if name in args.games]
    if not names:
        sys.exit(f"none of these games is compared; choose from {', '.join(PORTED)}")
    print(f"{'game':<20}{'steps/s':>12}{'Griddly':>12}{'ratio':>9}")
    ours, theirs = [], []
    for name in names:
        theirs.append(griddly_steps_per_second(name))
        ours.append(steps_per_second(fml.load_game(suites.game_file(args, name)).reset(), SECONDS))
        print_row(name, ours[-1], theirs[-1])
    print()
    print_row("geometric mean", geometric_mean(ours), geometric_mean(theirs))


def print_row(name: str, ours: float, theirs: float) -> None:
    print(f"{name:<20}{ours:>12,.0f}{theirs:>12,.0f}{ours / theirs:>8.1f}x", flush=True)


if __name__ == "__main__":
    main()

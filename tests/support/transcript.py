"""Print a line for each tick of a random play: python tests/support/transcript.py TICKS GAME..."""

import hashlib
import random
import sys
from pathlib import Path

import fml


def main():
    ticks, *paths = sys.argv[1:]
    for path in map(Path, paths):
        state, rng = fml.load_game(path).reset(seed=3), random.Random(3)
        for _ in range(int(ticks)):
            actions = state.header.actions[: state.header.action_count].tolist()
            state.step(state.action_names[rng.choice([0, *actions])])
            used = state.buffer[: state.header.used]
            print(path.stem, state.header.tick, hashlib.sha256(used).hexdigest())
        seen = state.observe()
        print(path.stem, seen.score, seen.health, seen.resources, seen.objects.tolist())
        print(path.stem, state.interface.hash(state.context, state.buffer))


if __name__ == "__main__":
    main()

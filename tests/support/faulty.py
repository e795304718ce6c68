"""A game that goes wrong in a worker process, which can import it from here."""

import os
import signal

import fml


class FaultyGame:
    """Raises on level 1, kills its process on level 2, and does so just once on level 3.

    It is sound once the folder holds a file called `mended`.
    """

    def __init__(self, folder):
        self._game, self._folder = fml.load_game("keyhunt"), folder
        for name in ("name", "description", "digest", "levels"):
            setattr(self, name, getattr(self._game, name))

    def reset(self, level=0, seed=0):
        if seed and not (self._folder / "mended").exists():
            if level == 1:
                raise RuntimeError("out of <coins>")
            if level == 2 or (level == 3 and not (self._folder / "died").exists()):
                (self._folder / ("died" if level == 3 else "dies")).touch()
                os.kill(os.getpid(), signal.SIGKILL)
        return self._game.reset(level, seed)

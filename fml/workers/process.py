"""A worker process: takes tasks from standard input and writes results to standard output.

Both pipes are first moved out of the way. A stray `print` or `input` would spoil them, and on
Windows a C extension cannot be loaded while a thread reads standard input (NumPy's issue 24290).
"""

import os
import pickle
import sys
import threading
import time
import warnings
from contextlib import suppress

import psutil

_PARENT_SECONDS = 0.2  # between two looks at the parent


def serve(parent: int) -> None:
    requests, results = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(sys.stderr.fileno() if sys.stderr else nothing, 1)  # `pythonw` has none
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()

    # Imported only now: they load Numba and other C extensions.
    from fml.workers.tasks import Failure, unpack_game
    from fml_engine.contract import heartbeat

    sending = threading.Lock()

    def send(message: object) -> None:
        try:
            with sending:
                results.write(pickle.dumps(message))
                results.flush()
        except OSError:  # the parent has ended
            os._exit(0)

    heartbeat.report_to(send)
    game = None
    warned: list[str] = []
    warnings.showwarning = lambda message, *_, **__: warned.append(str(message))
    while True:
        try:
            request = pickle.load(requests)
        except (OSError, EOFError, pickle.UnpicklingError):
            os._exit(0)
        try:
            packed_game, work = request
            game = unpack_game(packed_game) if packed_game else game
            function, arguments = pickle.loads(work)
            result = function(game, *arguments)
        except Exception as error:
            result = Failure.of(error)
        send((result, warned))
        warned.clear()


def _end_with(parent: int) -> None:
    """Exit this process once the parent has ended, even in the middle of a task."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_PARENT_SECONDS)
    os._exit(0)


if __name__ == "__main__":
    serve(int(sys.argv[1]) if sys.argv[1:] else os.getppid())

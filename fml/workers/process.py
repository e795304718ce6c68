"""A worker process: takes tasks from standard input and answers on standard output."""

import os
import pickle
import queue
import sys
import threading
import warnings
from typing import BinaryIO


def serve() -> None:
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a stray print must not pass for an answer
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(sys.stdin.buffer, requests), daemon=True).start()

    from fml.workers.tasks import Failure

    game = None
    warned: list[str] = []
    warnings.showwarning = lambda message, *_, **__: warned.append(str(message))
    while True:
        request = requests.get()
        try:
            function, another, arguments = pickle.loads(request)
            game = another or game
            answer = function(game, *arguments)
        except Exception as error:
            answer = Failure.of(error)
        try:
            pickle.dump((answer, warned), answers)
            answers.flush()
        except BrokenPipeError:  # the parent has ended, and `_listen` has not noticed yet
            os._exit(0)
        warned.clear()


def _listen(source: BinaryIO, requests: queue.SimpleQueue[bytes]) -> None:
    """The pipe closes however the parent ends, and then so does this process, even in mid-task."""
    try:
        while True:
            requests.put(pickle.load(source))
    finally:
        os._exit(0)


if __name__ == "__main__":
    serve()

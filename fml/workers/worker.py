"""One worker process, seen from the process that gives it tasks and holds them to their limits."""

import os
import pickle
import queue
import subprocess
import sys
import threading
import warnings
from contextlib import suppress
from typing import IO, Any

import psutil

from fml.workers.limits import Watchdog, family_of
from fml.workers.tasks import Failure, Task, pack, pack_game
from fml_engine.contract.state import Game

_ATTEMPTS = 2  # a worker may be killed through no fault of its task
_POLL_SECONDS = 0.05


class Worker:
    """Starts its process when it is first needed, and again after a death or a leak.

    `workers` is the number of those that share the machine's memory.
    """

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._child: _Child | None = None
        self._dismissed = False
        self._lock = threading.Lock()

    def run(self, task: Task) -> Any:
        """Return the task's result or a `Failure`. If the process dies, try once more."""
        code = None
        for _ in range(_ATTEMPTS):
            with self._lock:
                if self._dismissed:
                    break
                child = self._child = self._child or _Child()
            watchdog = task.limits and Watchdog(child.process, task.limits, self._workers)
            ended = child.perform(task, watchdog)
            if ended is None:
                code = self.close()
                continue
            if isinstance(ended, str):
                self.close()
                return Failure(ended, died=True)
            if watchdog:  # what a task leaves behind must not crowd out the next ones
                child.leaked_mb += watchdog.grown_mb
                if child.leaked_mb > watchdog.memory_mb / 2:
                    self.close()
            result, warned = ended
            for message in warned:
                subject = "" if task.game is None else f"{task.game.name}: "
                warnings.warn(f"{subject}{message}", stacklevel=1)
            return result
        return Failure(f"the worker process died with exit code {code}", died=True)

    def dismiss(self) -> None:
        """Kill the process and start no other. Another thread may call this during a task."""
        with self._lock:
            self._dismissed = True
            if self._child:
                self._child.kill()

    def close(self) -> int | None:
        """End the process, close its pipes and return its exit code."""
        with self._lock:
            child, self._child = self._child, None
        return child.close() if child else None


class _Child:
    def __init__(self) -> None:
        apart: dict[str, Any] = {"process_group": 0}  # Ctrl-C reaches the parent alone
        if sys.platform == "win32":
            apart = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
        self._popen = subprocess.Popen(
            [sys.executable, "-P", "-m", "fml.workers.process", str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            **apart,
        )
        self.process, self.leaked_mb = psutil.Process(self._popen.pid), 0.0
        self._game: Game | None = None  # the process keeps that of its last task
        self._messages: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=self._listen, args=(self._popen.stdout,), daemon=True).start()

    def perform(self, task: Task, watchdog: Watchdog | None) -> tuple[Any, list[str]] | str | None:
        """Return the result and the warnings, or the limit that was passed, or None at a death."""
        game = None if task.game is self._game else pack_game(task.game)
        request, self._game = (game, pack((task.function, task.arguments))), None
        assert self._popen.stdin
        try:
            pickle.dump(request, self._popen.stdin)
            self._popen.stdin.flush()
        except OSError:
            return None
        while True:
            try:
                message = self._messages.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                if self._popen.poll() is not None:  # a process that it forked keeps the pipe open
                    return None
            else:
                if not isinstance(message, bool):
                    break
                if watchdog:
                    watchdog.on_heartbeat(message)
            if watchdog and (breach := watchdog.breach()):
                return breach
        if message is None:
            return None
        result, warned = message
        self._game = None if isinstance(result, Failure) else task.game
        return result, warned

    def kill(self) -> None:
        for member in family_of(self.process):
            with suppress(psutil.Error):
                member.kill()

    def close(self) -> int:
        self.kill()
        assert self._popen.stdin
        with suppress(OSError):
            self._popen.stdin.close()
        return self._popen.wait()

    def _listen(self, results: IO[bytes]) -> None:
        """Queue the process's messages, in a thread, since pipes on Windows have no timeout."""
        try:
            with results, suppress(OSError, EOFError, pickle.UnpicklingError):
                while True:
                    self._messages.put(pickle.load(results))
        finally:
            self._messages.put(None)

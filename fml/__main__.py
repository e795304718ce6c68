"""The `fml` program: runs the command line so that Ctrl-C always ends it."""

import os
import signal
import socket
import sys
import threading
import time

_GRACE = 1.0  # seconds for a command to stop by itself
_interrupted = threading.Event()


def program() -> None:
    _end_soon_after_ctrl_c()
    try:
        from fml.cli import main

        main()
    except SystemExit:
        exec("")  # or `python -m` dies of a handled Ctrl-C that had passed through some `exec`
        raise
    except BaseException:
        if not _interrupted.wait(0.05):
            raise
        _leave()  # it came outside a command, or a library made another error of it


def _end_soon_after_ctrl_c() -> None:
    """Start a thread that ends the process a moment after Ctrl-C.

    Python handles signals only between its own steps, and not while Numba compiles or searches.
    All that fml stores survives a kill, so a command that is slow to stop can simply be ended.
    """
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.detach(), warn_on_full_buffer=False)

    def watch() -> None:
        while receiver.recv(1) != bytes([signal.SIGINT]):
            pass
        _interrupted.set()
        time.sleep(_GRACE)
        _leave()

    def report_dropped(dropped: "sys.UnraisableHookArgs") -> None:
        if dropped.exc_type is not KeyboardInterrupt:  # callbacks drop it, but `watch` has heard
            sys.__unraisablehook__(dropped)

    sys.unraisablehook = report_dropped
    threading.Thread(target=watch, daemon=True).start()


def _leave() -> None:
    cursor = "\x1b[?25h\n" if sys.stderr.isatty() else ""  # a progress bar hides it
    try:
        os.write(sys.stderr.fileno(), f"{cursor}Stopped.\n".encode())
    finally:  # Ctrl-C may have ended the reader of a pipe too
        os._exit(130)


if __name__ == "__main__":
    program()

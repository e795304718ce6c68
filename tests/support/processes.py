"""The `fml` command, or pytest, in a new process."""

import os
import resource
import signal
import subprocess
import sys


def in_new_process(*arguments, room=None, memory=None):
    """With `room`, no file can grow past that many bytes, as on a full disk. `memory` is a cap."""

    def prepare():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background shell hands it down ignored
        if room is not None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
        if memory is not None:
            resource.setrlimit(resource.RLIMIT_AS, (memory, memory))

    command = [sys.executable, "-m", "fml", *map(str, arguments)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, preexec_fn=prepare
    )


def files(folder):
    """Return what a command left in a folder, less its lock."""
    paths = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in paths}


def assert_tests_pass(*arguments, **variables):
    """Run pytest in a new process, with more environment variables."""
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments]
    run = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr

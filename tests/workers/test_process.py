"""What a worker process takes over from its parent, and how it ends."""

import pickle
import subprocess
import sys

import pytest

import fml
from support.comparisons import ONE
from support.custom_code import AGENT


@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "change"),
    [
        ("return KEY", "mine.KEY = 'UP'"),
        ("return self.key", "mine.Agent.key = 'UP'"),
        ("return TABLE[0]", "mine.TABLE[0] = 'UP'"),
        ("return choose()", "mine.choose = lambda: 'UP'"),
        ("import later; return later.KEY", "import later; later.KEY = 'UP'"),
    ],
)
def test_what_a_script_sets_in_a_module_holds_in_the_workers(project, body, change):
    values = "KEY = 'NIL'\nTABLE = [KEY]\ndef choose(): return 'NIL'\n"
    project({"mine.py": f"{values}{AGENT}{body}\n    key = 'NIL'", "later.py": values})
    exec(f"import mine\n{change}", {"__name__": "__main__"})
    found = fml.compare("crates", "mine:Agent", **ONE)
    assert found.replay(found.episodes.id[0])[1].last_action == "UP"


def test_a_worker_that_answers_as_its_parent_dies_ends_quietly():
    command = [sys.executable, "-m", "fml.workers.process"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe) as worker:
        worker.stdout.close()
        worker.stdin.write(pickle.dumps(b"no task"))
        worker.stdin.flush()
        assert (worker.stderr.read(), worker.wait()) == (b"", 0)

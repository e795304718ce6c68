"""An error in a user's code shows that code's frames, and none of fml's."""

import re

import pytest

AGENT = """
import json

class Agent:
    def act(self, state):
        try:
            json.loads("")
        except ValueError:
            {}["key"]
"""


@pytest.mark.parametrize("how", ["play", pytest.param("compare", marks=pytest.mark.slow)])
def test_the_frames_are_the_users_and_those_that_they_call(command, tmp_path, how):
    (tmp_path / f"fails_in_{how}.py").write_text(AGENT)
    planner = f"fails_in_{how}:Agent"
    ran = command(how, "keyhunt", "--planner", planner, "--levels", "0", "--workers", "1")
    files = re.findall(r'File ".*?(\w+/\w+\.py)"', ran.err)
    assert ran.code == 1
    assert files[0] == files[-1] == f"{tmp_path.name}/fails_in_{how}.py"
    assert {it.partition("/")[0] for it in files[1:-1]} == {"json"}


def test_a_syntax_error_shows_its_line(command, tmp_path):
    (tmp_path / "unfinished.py").write_text("class Agent(\n")
    ran = command("play", "keyhunt", "--planner", "unfinished:Agent")
    assert (ran.code, ran.err.count("File "), "class Agent(" in ran.err) == (1, 1, True)

"""Comparisons of custom agents and models."""

import json

import pytest

import fml
from support.custom_code import Belief, Broken


class Onward:
    def act(self, state):
        return 2


def test_compare_takes_custom_agents_and_models(corridor):
    class Back:
        def act(self, state):
            return "1"

    agents = {
        "on": Onward(),
        "back": Back,
        "guided": fml.RHEA(calls=50, heuristic=lambda it: 5 * it.values[0]),
    }
    table = fml.compare(corridor, agents, models=Belief, levels=[1], episodes=1, workers=1).episodes
    assert dict(zip(table.agent, table.outcome == "win", strict=True)) == {
        "on": True,
        "back": False,
        "guided": True,
    }


@pytest.mark.slow
def test_an_exception_in_a_worker_is_raised(corridor):
    with pytest.raises(RuntimeError, match=r'(?s)custom_code.py.*raise LookupError\("mine"\)'):
        fml.compare(corridor, "rhea", models=Broken, episodes=1, workers=1)


@pytest.mark.slow
def test_compare_reports_the_counted_calls_and_fails_an_agent_that_needs_more(command, project):
    code = (
        "class Boastful:\n    calls_used = 7\n    def act(self, state): return 'UP'\n"
        "class Modest:\n    calls_used = 0\n    def act(self, state):\n"
        "        for _ in range(3): state.copy().step('UP')\n"
        "        return 'UP'\n"
    )
    project({"counted.py": code})
    line = "compare crates --agent counted:Boastful --agent counted:Modest --levels 0 --episodes 1"
    line = *line.split(), "--workers", 1
    found = json.loads(command(*line, "--calls", 3, "--json").out)["entrants"]
    assert [it["calls_per_move"] for it in found] == [0, 3]
    assert "Reusing 2 stored episodes; 0 are to play." in command(*line, "--calls", 3).err
    short = command(*line, "--calls", 2)
    assert (short.code, "every episode of counted:Modest failed" in short.err) == (2, True)
    assert "more than its 2 calls" in " ".join(short.err.split())

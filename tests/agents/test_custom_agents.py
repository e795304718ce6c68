from types import SimpleNamespace

import pytest

import fml


def test_agents_from_the_command_line(command, project):
    code = (
        "class Fixed:\n    def __init__(self, key='UP'): self.key = key\n"
        "    def act(self, state): return self.key\n"
        "class Lost:\n    def act(self, state): open('nowhere')\n"
    )
    project({"mine.py": code})
    command("collect", "crates", "--policy", "mine:Fixed,key=LEFT", "--steps", 9, "--out", "d")
    assert set(fml.load_dataset("d").to_frame()["action"]) == {"LEFT"}
    assert command("play", "crates", "--planner", "mine:Fixed").code == 0
    for name, message in (
        ("mine:Fixed,key=JUMP", "unknown action 'JUMP'"),
        ("mine:Fixed,colour=1", "unexpected keyword"),
        ("mine:Fixd", "did you mean 'Fixed'"),
        ("yours:Fixed", "no module 'yours'"),
    ):
        ran = command("play", "crates", "--planner", name)
        assert (ran.code, message in ran.err) == (2, True)
    lost = command("play", "crates", "--planner", "mine:Lost")
    assert (lost.code, "FileNotFoundError" in lost.err, "mine.py" in lost.err) == (1, True, True)


def test_an_agent_may_not_step_the_real_state(corridor):
    agent = SimpleNamespace(act=lambda state: state.step(1) or 1)
    with pytest.raises(fml.InputError, match=r"step a state\.copy"):
        fml.play(corridor, agent)

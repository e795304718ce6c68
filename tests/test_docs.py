"""The examples of the README and of each docs page run, in order, in an empty folder."""

import json
import re
import shlex

import pytest
import typer

import fml
from fml.cli import app
from support.paths import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    return re.findall(r"^```(python|console)\n(.*?)^```", page.read_text(), re.M | re.S)


def run_examples(page, command):
    names = {}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, str(page), "exec"), names)
        for line in re.findall(r"^\$ (.*)", code, re.M) if language == "console" else ():
            program, *arguments = shlex.split(line, comments=True)
            assert program == "fml"
            ran = command(*arguments)
            assert not ran.code, f"{line}: {ran.err}"


@pytest.mark.slow
@pytest.mark.parametrize("page", list(filter(examples, PAGES[1:])), ids=lambda page: page.name)
def test_examples_run(page, command):
    run_examples(page, command)


@pytest.mark.slow
def test_the_readme_runs_and_its_demo_wins_unseen_levels_where_chance_does_not(command, capsys):
    run_examples(ROOT / "README.md", command)
    assert "won=True" in capsys.readouterr().out
    printed = json.loads(command("run", "keyhunt", "--out", "out/keyhunt", "--json").out)
    assert printed["evaluation"]["transitions"] == 3_000
    assert printed["agents"]["learned"]["wins"] >= 9
    assert printed["agents"]["random"]["wins"] == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_the_reference_has_every_name():
    shown = re.findall(r"^::: fml\.(\w+)$", (ROOT / "docs/api.md").read_text(), re.M)
    assert sorted(shown) == sorted(fml.__all__)
    assert all(getattr(fml, name).__doc__ for name in fml.__all__)


def commands_under(group):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from (f"{name} {inner}" for inner in commands_under(command))
        else:
            yield name


def test_the_reference_has_every_command():
    shown = re.findall(r"^<!-- options: (.+) -->$", (ROOT / "docs/commands.md").read_text(), re.M)
    assert sorted(shown) == sorted(commands_under(typer.main.get_command(app)))

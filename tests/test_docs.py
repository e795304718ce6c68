"""The examples of the README and of each docs page run, in order, in an empty folder."""

import json
import re
import shlex

import pytest

import fml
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


def test_the_readme_lists_every_page_and_the_reference_every_name():
    readme, reference = (ROOT / "README.md").read_text(), (ROOT / "docs/api.md").read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
    assert [name for name in fml.__all__ if f"`{name}" not in reference] == []
    assert all(getattr(fml, name).__doc__ for name in fml.__all__)

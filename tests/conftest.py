import functools
import os
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings
from playwright.sync_api import expect, sync_playwright

import fml
from fml.cli import main

settings.register_profile("fml", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("fml")

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
]


@pytest.fixture(scope="session", autouse=True)
def only_bundled_games(tmp_path_factory):
    """Keep the user's own and fetched games out of the tests."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FML_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.delenv("FML_GAMES", raising=False)
        yield


@pytest.fixture(scope="session")
def unavailable():
    """Skip a test that lacks something, except in CI, where nothing may be lacking."""
    return pytest.fail if os.environ.get("CI") else pytest.skip


@pytest.fixture(scope="session")
def shared(unavailable):
    """The reference material beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "vgdl").is_dir():
        unavailable("needs the reference material in ../shared")
    return folder


@pytest.fixture(scope="session")
def fitted():
    """Return a bundled game and a model of its first three levels. Each is fitted once."""

    @functools.cache
    def fit(name):
        game = fml.load_game(name)
        return game, fml.TreeModel().fit(fml.collect(game, steps=4_000))

    return fit


class Ran(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["fml", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit:
            main()
        return Ran(exit.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def write_game(tmp_path):
    """Make a game of its sections and levels. A level is its rows, separated by slashes."""

    def write(sprites, rules, mapping, levels, endings="Timeout limit=60 win=False", size=10):
        sections = {
            "SpriteSet": sprites,
            "InteractionSet": rules,
            "LevelMapping": mapping,
            "TerminationSet": endings,
        }
        lines = [f"BasicGame square_size={size}" if size else "BasicGame"]
        for name, body in sections.items():
            lines += [f"  {name}", *(f"    {line.strip()}" for line in body.split(";"))]
        (tmp_path / "tiny.txt").write_text("\n".join(lines))
        for number, level in enumerate(levels):
            (tmp_path / f"tiny_lvl{number}.txt").write_text(level.replace("/", "\n"))
        return fml.load_game(tmp_path / "tiny.txt")

    return write


@pytest.fixture(scope="module")
def browser(unavailable):
    path = next(filter(None, map(shutil.which, BROWSERS)), None)
    if path is None:
        unavailable("needs Chromium or Chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a page. Whatever the test does there, the page may not ask, complain or pop up."""
    page, path, incidents = browser.new_page(offline=True), tmp_path / "report.html", []
    page.on("request", lambda request: request.url == path.as_uri() or incidents.append(request))
    page.on("dialog", lambda dialog: (incidents.append(dialog.message), dialog.dismiss()))
    for event in ("console", "pageerror"):
        page.on(event, lambda message: incidents.append(message))

    def open_page(html):
        path.write_text(html, encoding="utf-8")
        page.goto(path.as_uri())
        expect(page.locator("#position")).to_contain_text(" of ")
        return page

    yield open_page
    page.close()
    assert incidents == []

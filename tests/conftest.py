import functools
import itertools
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
from fml_engine.contract import sources
from support.small_worlds import Corridor
from support.vgdl import Board, description, write_files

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
    """Keep custom and fetched games out of the tests."""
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

    def write(
        sprites, rules, mapping, levels, endings="Timeout limit=60 win=False", size=10, root=""
    ):
        sections = [map(str.strip, it.split(";")) for it in (sprites, rules, mapping, endings)]
        text = description(f"square_size={size} {root}" if size else root, sections)
        levels = [level.replace("/", "\n") for level in levels]
        return fml.load_game(write_files(tmp_path / "tiny.txt", text, levels))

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
    """Open a page. Whatever the test does there, the page may not fetch, complain or pop up."""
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


@pytest.fixture
def save_game(tmp_path):
    """Return a function that saves a description and its levels, and returns the game's path."""
    numbers = itertools.count()

    def write(text, *levels):
        folder = tmp_path / str(next(numbers))
        folder.mkdir()
        return write_files(folder / "game.txt", text, levels)

    return write


@pytest.fixture
def board(save_game):
    """Return a function that starts a game.

    Lines are separated by "; ", and the rows of the level by "/". A type whose name is one letter
    is placed by that letter, and "." is an empty cell.
    """

    def start(level, sprites="", rules="", endings="", *, mapping="", root="", seed=0):
        names = [line.split()[0] for line in sprites.split("; ") if line]
        legend = [". >", *(f"{name} > {name}" for name in names if len(name) == 1), mapping]
        sections = [it.split("; ") for it in (sprites, rules, "; ".join(legend), endings)]
        path = save_game(description(f"square_size=10 {root}", sections), level.replace("/", "\n"))
        return Board(fml.load_game(path).reset(seed=seed))

    return start


@pytest.fixture(scope="session")
def reference_games(shared):
    """The paths of all games in the reference material."""
    paths = sorted((shared / "vgdl" / "games").glob("*.txt"))
    games = [path for path in paths if "_lvl" not in path.stem]
    assert len(games) >= 122
    return games


@pytest.fixture(scope="module")
def corridor():
    return fml.load_game(Corridor, win="terminated", max_ticks=40)


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Write files, and forget their modules as a new process would."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
            (tmp_path / name).write_text(text)
        for name, module in list(sys.modules.items()):
            if str(tmp_path) in str(getattr(module, "__spec__", "")):
                del sys.modules[name]
        sys.path_importer_cache.clear()

    yield write
    write({})


@pytest.fixture
def edit_fml(project, monkeypatch):
    """One more package stands in for a file of fml's, which no test may change."""
    monkeypatch.setattr(sources, "PACKAGES", (*sources.PACKAGES, "fml_more"))

    def edit(text):
        project({"fml_more/__init__.py": "", "fml_more/deep/part.py": text})
        monkeypatch.setattr(sources, "_first_read", [])

    edit("1")
    return edit


@pytest.fixture(scope="module")
def duel():
    return fml.load_game("duel")

"""The page of `fml play --tree`, as Chromium shows it."""

import pytest

import fml
from fml.report import searches, trees
from fml.report.page import render_searches
from fml_search.base import Branch
from fml_search.baselines import OLETS
from support.episodes import entries

pytestmark = pytest.mark.slow

HOSTILE = "</script><script>alert(1)</script>{{7*7}}"
READ_TREE = """() => {
    const rows = (parent) => [...parent.querySelectorAll(":scope > :is(details, .row)")];
    const read = (parent) => rows(parent).map((it) => {
        const text = (part) => it.querySelector(part).textContent.replace("\u2212", "-");
        const number = (part) => Number(text(part).replaceAll(",", ""));
        const below = it.querySelector(".below");
        return [text(".action"), number(".visits"), number(".value"), below ? read(below) : []];
    });
    return read(document.querySelector("#tree"));
}"""
READ_BOARD = """() => [...document.querySelectorAll(".board use title")].map((title) => [
    title.textContent, title.parentNode.x.baseVal.value, title.parentNode.y.baseVal.value
])"""


@pytest.fixture
def game(write_game):
    return write_game(
        f"{HOSTILE} > RandomNPC",
        f"avatar wall > stepBack; {HOSTILE} wall > stepBack",
        f"m > {HOSTILE}",
        ["wwwwww/wA   w/w  m w/wwwwww"],
        "Timeout limit=9 win=False",
    )


def page_of(game, planner):
    watched = searches.Watched(planner)
    result = fml.play(game, watched)
    return render_searches(watched, result, game, learned=False), result


def as_shown(branches):
    ranked = sorted(branches, key=lambda it: -it.visits)
    return [[it.action, it.visits, round(it.value, 3), as_shown(it.children)] for it in ranked]


def test_each_move_shows_its_board_action_calls_and_whole_tree(game, visit):
    html, result = page_of(game, OLETS(calls=40))
    page, planner, state = visit(html), OLETS(calls=40), game.reset()
    for tick in range(result.ticks):
        action = planner.act(state)
        assert page.inner_text("#position") == f"move {tick + 1} of {result.ticks}"
        assert page.inner_text("#action") == page.inner_text(".played .action") == action
        assert page.inner_text("#calls") == str(planner.calls_used)
        assert page.evaluate(READ_TREE) == as_shown(planner.last_search(99))
        assert page.inner_text("#cut") == "This is the whole tree."
        assert sorted(map(tuple, page.evaluate(READ_BOARD))) == sorted(entries(state.observe()))
        state.step(action)
        page.keyboard.press("ArrowRight")
    assert page.is_disabled("#next")
    page.fill("#tick", "1")
    page.click("#previous")
    assert sorted(map(tuple, page.evaluate(READ_BOARD))) == sorted(entries(game.reset().observe()))


def test_branches_fold(game, visit):
    page = visit(page_of(game, OLETS(calls=100))[0])
    shown = page.locator("#tree .row:visible")
    page.click("#fold")
    assert shown.count() == 4
    page.locator("#tree summary").first.click()
    assert shown.count() == 8
    page.click("#unfold")
    assert shown.count() == page.locator("#tree .row").count() > 30


def test_names_and_notes_stay_text(game, visit):
    class Odd(OLETS):
        def last_search(self, depth):
            return [Branch(HOSTILE, 1, float("inf"), (HOSTILE,))]

    page = visit(page_of(game, Odd(calls=5))[0])
    assert page.inner_text("#tree .action") == page.inner_text("#tree .badge") == HOSTILE
    assert HOSTILE in page.inner_text(".legend")
    assert page.locator("script").count() == 2


def test_the_page_says_what_was_cut(game, visit, monkeypatch):
    monkeypatch.setattr(trees, "MOST_NODES_A_MOVE", 10)
    monkeypatch.setattr(searches, "MOST_CHANGES", 20)
    page = visit(page_of(game, OLETS(calls=900))[0])
    assert "the 10 most visited of 20 nodes down to depth 2" in page.inner_text("#cut")
    page.click("#unfold")
    left_out = page.locator("#tree .cut").all_inner_texts()
    assert sum(int(text.split()[0]) for text in left_out) == 10
    assert page.is_hidden("#no-board")
    page.fill("#tick", "8")
    assert page.is_visible("#no-board")
    assert page.evaluate(READ_BOARD) == []


def test_a_long_episode_of_endless_trees_is_read_and_kept_within_bounds(monkeypatch):
    monkeypatch.setattr(trees, "MOST_NODES", 5_000)
    made = []

    def endless(depth, visits=1e9):
        made.append(depth)
        shares = {"A": 0.1, "B": 0.7, "C": 0.2} if depth else {}
        return [
            Branch(name, visits * share, 0, (), endless(depth - 1, visits * share))
            for name, share in shares.items()
        ]

    log = trees.TreeLog()
    for _ in range(500):
        log.add(endless)
    assert 2_500 < sum(len(tree.nodes) for tree in log.trees) <= 5_000
    assert len(made) < 20 * 5_000
    for tree in log.trees:
        assert [node.action for node in tree.nodes[:4]] == ["A", "B", "C", "B"]
        assert all(node.parent < place for place, node in enumerate(tree.nodes))
        assert tree.depth is not None

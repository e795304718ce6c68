"""The report, as Chromium shows it."""

import copy
import json
import re
from collections import Counter
from typing import NamedTuple

import msgspec
import pytest

import fml
from fml.agents.result import Result
from fml.common.intervals import Estimate
from fml.report.formats import percent, ratio_interval
from fml.report.page import render_report
from fml.report.replays import choose_episodes
from fml.results.run import read_results
from support.episodes import entries
from support.paths import FIXTURES

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*never seen in training")]

NAME = "<img src=x onerror=alert(1)>&amp;"
MOTH, COIN, STRANGER = "</script><script>alert(1)</script>", 'a"b', "<!--{{7*7}}"
RULES = f"""BasicGame square_size=10
    SpriteSet
        floor > Immovable
        {COIN} > Resource limit=9
        {STRANGER} > RandomNPC cooldown=99
        {MOTH} > RandomNPC cooldown=3
        avatar > MovingAvatar
    LevelMapping
        . > floor
        A > floor avatar
        o > floor {COIN}
        s > floor {STRANGER}
        m > floor {MOTH}
    InteractionSet
        avatar wall > stepBack
        {MOTH} wall > stepBack
        {COIN} avatar > collectResource scoreChange=1
        {STRANGER} avatar > killSprite scoreChange=7
    TerminationSet
        SpriteCounter stype={COIN} limit=0 win=True
        Timeout limit=30 win=False
"""
LEVELS = [
    "wwwwwww\nwA.o.ow\nw..m..w\nwo...ow\nwwwwwww",
    "wwwwwwww\nwAso.o.w\nwww.m.ow\nwwo.o..w\nwwwwwwww",
    "wwwwww\nwo.oAw\nw.m..w\nwo..ow\nw.o..w\nwwwwww",
]


class Run(NamedTuple):
    game: object
    model: object
    results: object
    stored: dict  # results.json
    html: str


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """A run of a game with chance, hostile names, and a type that training never saw."""
    folder = tmp_path_factory.mktemp("report")
    (folder / f"{NAME}.txt").write_text(RULES)
    for level, text in enumerate(LEVELS):
        (folder / f"{NAME}_lvl{level}.txt").write_text(text)
    game, out = fml.load_game(folder / f"{NAME}.txt"), folder / "out"
    with pytest.warns(UserWarning, match="never seen in training"):
        fml.run(game, out=out, train_levels=[0], steps=1000, calls=200, episodes=2, workers=1)
    return Run(
        game,
        fml.load_model(out / "model.fml"),
        read_results(out / "results.json"),
        json.loads((out / "results.json").read_text()),
        (out / "report.html").read_text(encoding="utf-8"),
    )


@pytest.fixture
def page(visit, finished):
    return visit(finished.html)


READ_SIDES = """() => ["#truth", "#prediction"].map((side) => {
    const all = (selector) => [...document.querySelectorAll(`${side} ${selector}`)];
    const place = (element) => [element.x.baseVal.value, element.y.baseVal.value];
    return {
        sprites: all("use title").map((title) => [title.textContent, ...place(title.parentNode)]),
        surplus: all(".surplus").map(place),
        lacking: all(".lacking").map(place),
        facts: all("dd").map((cell) => cell.textContent),
        differing: all("dd.differs").map((cell) => cell.parentNode.className),
    };
})"""


def numbers_in(page, selector):
    text = " ".join(page.locator(selector).all_inner_texts()).replace("\N{MINUS SIGN}", "-")
    return [float(number.replace(",", "")) for number in re.findall(r"-?\d[\d,]*\.?\d*", text)]


def percents(*estimates):
    parts = ("value", "low", "high")
    return [100 * it[part] for it in estimates if it["value"] is not None for part in parts]


def places(sprites):
    return sorted([x, y] for _, x, y in sprites.elements())


def ticks_of(finished, result):
    """Yield the action, the true observation and the predicted one, by the public API alone."""
    state = finished.game.reset(result.level, result.seed)
    model_state = finished.model.start(state.observe())
    for action in result.actions:
        predicted = model_state.predict(action)
        state.step(action)
        model_state.follow(action, state.observe())
        yield action, state.observe(), predicted


def wrong_parts(seen, predicted):
    parts = ("score", "outcome", "resources")
    return [part for part in parts if getattr(seen, part) != getattr(predicted, part)]


def is_wrong(seen, predicted):
    return entries(seen) != entries(predicted) or bool(wrong_parts(seen, predicted))


def test_play_figures_are_those_of_the_results(page, finished):
    summary = finished.stored["summary"]
    for name, agent in summary["agents"].items():
        *shown, ticks = numbers_in(page, f"#agent-{name} td")
        counts = [agent["wins"], agent["episodes"], agent["mean_score"]]
        assert shown == pytest.approx(percents(agent["win_rate"]) + counts, abs=0.051)
        assert ticks == round(agent["mean_ticks"])
    for name in ("retention", "retention_over_random"):
        expected = [number for number in summary[name].values() if number is not None]
        assert numbers_in(page, f"#{name}") == pytest.approx(expected, abs=0.0051)


def test_prediction_figures_are_those_of_the_results(page, finished):
    evaluation = finished.stored["summary"]["evaluation"]
    expected = {
        name: percents(figure["model"], figure["nothing_changes"])
        for name, figure in evaluation.items()
        if isinstance(figure, dict) and "model" in figure
    }
    assert len(expected) >= 5
    expected["ceiling"] = percents(evaluation["ceiling"])
    for outcome, detection in evaluation["endings"].items():
        expected[f"ending-{outcome}"] = [
            number
            for it in detection.values()
            if it["count"]
            for number in (*percents(it), it["value"] * it["count"], it["count"])
        ]
    for name, numbers in expected.items():
        assert numbers_in(page, f"#{name} td") == pytest.approx(numbers, abs=0.1), name


def test_errors_are_listed_by_type_with_strangers_marked(page, finished):
    evaluation = finished.stored["summary"]["evaluation"]
    types = evaluation["types"]
    assert page.locator("#errors .name").all_inner_texts() == [it["name"] for it in types]
    counts = [it[key] for it in types for key in ("wrong", "changed")]
    assert numbers_in(page, "#errors td.number") == counts
    assert page.locator("#errors tr:has(.badge) .name").all_inner_texts() == [STRANGER]
    others = [evaluation[f"wrong_{part}"] for part in ("score", "resources", "outcome")]
    assert numbers_in(page, "#other-errors") == others


def test_curves_show_exact_at_k_and_calibration(page, finished):
    evaluation = finished.stored["summary"]["evaluation"]
    exact = [
        number
        for k, it in evaluation["exact_at"].items()
        for number in (int(k), *percents(it["model"], it["nothing_changes"]))
    ]
    assert numbers_in(page, "#exact-at tbody tr") == pytest.approx(exact, abs=0.1)
    assert page.locator("#exact-at circle").count() == 2 * len(evaluation["exact_at"])
    groups = evaluation["calibration"]["groups"]
    numbers = [
        number
        for it in groups
        for number in (100 * it["predicted"], *percents(it["observed"]), it["observed"]["count"])
    ]
    assert numbers_in(page, "#calibration td") == pytest.approx(numbers, abs=0.1)
    assert page.locator("#calibration circle").count() == len(groups) > 1


def test_each_kind_of_error_has_pictures_of_its_example(page, finished):
    errors = finished.results.summary.evaluation.error_kinds
    rows = page.locator("#kinds tbody tr").all()
    assert {MOTH, STRANGER} <= {error.type for error in errors}
    for error, row in zip(errors, rows, strict=True):
        words = error.type or "", error.kind, error.example.real, error.example.predicted
        assert all(it in row.inner_text() for it in words)
        _, real, predicted = (it.inner_html() for it in row.locator(".close-up").all())
        assert real != predicted or error.type is None
    assert page.inner_text("#unseen-types b") == STRANGER


def test_the_report_has_the_searches_that_played_and_the_digits_of_a_return(fitted):
    results = read_results(FIXTURES / "results-1.json")
    (first,) = results.played["true"]
    results.played["true"] = [msgspec.structs.replace(first, algorithms={"value search": 7})]
    results.summary.agents["true"].mean_score = 0.956
    html = render_report(results, *fitted("keyhunt"))
    assert "True game: 7 moves by value search." in html
    assert "algorithms-learned" not in html
    assert "used different searches" in html
    assert ">0.956<" in html


def test_settings_say_what_made_the_run(page, finished):
    shown = page.locator("#settings dd").all_inner_texts()
    assert {fml.__version__, finished.game.digest, "1,000", "200 calls"} <= set(shown)


def test_hostile_names_stay_text(page):
    assert page.locator("h1").inner_text() == NAME
    assert page.title().startswith(NAME)
    assert {MOTH, COIN, STRANGER} <= set(page.locator(".legend li").all_inner_texts())
    assert page.locator("img").count() == 0
    assert page.locator("script").count() == 2


def test_rules_and_their_graph_are_shown(page, finished):
    assert page.locator("#rules li").all_text_contents() == finished.model.explain().splitlines()
    assert {"action", "avatar: move", f"{COIN}: fate"} <= set(
        page.locator("#graph text").all_text_contents()
    )


def test_each_step_names_the_rules_behind_its_prediction(page, finished):
    seen = list(choose_episodes(finished.results.played["learned"])[0].observations(finished.game))
    tick = next(it.tick for it in seen if it.resources.get(COIN))
    vanishing = f"{COIN}: vanishes when it touches the avatar"
    for shown, expected in ((tick - 1, False), (tick, True)):
        page.locator("#tick").fill(str(shown))
        reasons = page.locator("#reasons li").all_text_contents()
        assert any(it.startswith(vanishing) for it in reasons) == expected
        assert any(it.startswith("score: +1") for it in reasons) == expected


def test_types_have_colours_of_their_own_and_floors_lie_underneath(page):
    drawn = page.locator("#truth use:has(title)").evaluate_all(
        """(all) => all.map((it) => [it.textContent, it.href.baseVal, it.getAttribute("fill")])"""
    )
    shapes = {name: shape for name, shape, _ in drawn}
    assert len({colour for *_, colour in drawn}) == len(shapes) == 6
    assert shapes[MOTH] == shapes[STRANGER]
    assert len(set(shapes.values())) == 5
    assert (drawn[0][0], drawn[-1][0]) == ("floor", "avatar")


def test_boards_show_truth_and_prediction_and_mark_exactly_their_differences(page, finished):
    played, met = finished.results.played["learned"], set()
    assert page.locator("#episode option").count() == len(played)
    for index in (0, len(played) - 1):
        page.select_option("#episode", index=index)
        ticks = list(enumerate(ticks_of(finished, played[index]), 1))
        for tick, (action, seen, predicted) in [*ticks, ticks[1]]:  # and back again
            page.fill("#tick", str(tick))
            pairs = ((seen, predicted), (predicted, seen))
            for side, (ours, theirs) in zip(page.evaluate(READ_SIDES), pairs, strict=True):
                assert Counter(map(tuple, side["sprites"])) == entries(ours)
                assert sorted(side["surplus"]) == places(entries(ours) - entries(theirs))
                assert sorted(side["lacking"]) == places(entries(theirs) - entries(ours))
                held = ", ".join(f"{n} {name}" for name, n in sorted(ours.resources.items()))
                facts = [action, f"{ours.score:g}", ours.outcome or "none", held or "none"]
                assert side["facts"] == facts
                assert side["differing"] == wrong_parts(seen, predicted)
            verdict = page.locator("#verdict").inner_text()
            assert verdict.startswith("Wrong") == is_wrong(seen, predicted)
            met |= {is_wrong(seen, predicted), *wrong_parts(seen, predicted)}
    assert met >= {True, False, "score"}


def test_next_difference_visits_the_wrong_ticks_and_starts_again(page, finished):
    ticks = enumerate(ticks_of(finished, finished.results.played["learned"][0]), 1)
    wrong = [tick for tick, (_, seen, predicted) in ticks if is_wrong(seen, predicted)]
    for tick in [*wrong, wrong[0]]:
        page.click("#next-difference")
        assert page.input_value("#tick") == str(tick)


def test_arrow_keys_step_once_wherever_the_focus_is(page):
    visited = []
    for target, key in [("body", "Left"), ("body", "Right"), ("#tick", "Right"), ("#tick", "Left")]:
        page.press(target, f"Arrow{key}")
        visited.append(page.input_value("#tick"))
    assert visited == ["0", "1", "2", "1"]


def test_plays_pauses_and_stops_at_the_end(page):
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    page.click("#toggle")
    page.clock.run_for(300)
    page.click("#toggle")
    page.clock.run_for(1000)
    assert page.input_value("#tick") == "2"
    page.click("#toggle")
    page.clock.run_for(10_000)
    assert page.input_value("#tick") == page.get_attribute("#tick", "max")
    assert page.inner_text("#toggle") == "Play"


def test_missing_figures_read_as_words(visit, finished):
    results = copy.deepcopy(finished.results)
    summary, nothing = results.summary, Estimate(None, None, None, 0)
    results.settings.calls, results.settings.ms = None, 40.0
    summary.retention = summary.evaluation.exact_at_10.model = nothing
    summary.evaluation.endings.loss.recall = nothing
    summary.evaluation.ceiling = None
    text = visit(render_report(results, finished.game, finished.model)).inner_text("body")
    for words in ("never won", "no case", "no loss occurred", "not measured", "40 ms"):
        assert words in text
    assert not re.search(r"\b(None|nan|NaN|null|inf)\b", text)


def test_a_bayesian_model_shows_its_network_and_how_that_settled(visit, finished):
    model = fml.BayesNetModel().fit(finished.model.data_)
    network, page = model.network(), visit(render_report(finished.results, finished.game, model))
    assert page.locator("#network svg rect").count() == len(network)
    assert page.locator("#network svg path").count() == len(network.edges)
    assert f"{COIN}: fate" in page.locator("#network .target text").all_text_contents()
    steps = page.locator("#network tbody th").all_inner_texts()
    assert steps == ["37", "111", "333", "1,000"]
    assert "action → avatar: move" in page.inner_text("#network tbody tr:first-child")
    assert len(model.data_) == 1_000
    assert 'id="network"' not in finished.html


def test_rounding_never_claims_all_or_none():
    shares = (0, 0.0004, 0.5, 0.1234, 0.9996, 1)
    assert [percent(it) for it in shares] == ["0%", "<0.1%", "50%", "12.3%", ">99.9%", "100%"]


def test_open_intervals_read_as_words():
    bounds = ((0.25, None), (None, 2.0), (None, None))
    worded = [ratio_interval(Estimate(1.0, low, high, 5)) for low, high in bounds]
    assert worded == ["0.25 or more", "2.00 or less", "unbounded"]


def result(level, seed, outcome="win", ticks=10):
    return Result(level, seed, outcome, 0.0, ("NIL",) * ticks)


def test_each_level_gets_an_episode_however_long():
    played = [result(level, seed, ticks=2000) for level in (3, 4) for seed in range(3)]
    assert choose_episodes(played) == [played[0], played[3]]


def test_a_rare_outcome_is_among_the_few_episodes_shown():
    played = [result(level, seed) for level in (3, 4) for seed in range(20)]
    played[19] = result(3, 19, "loss")
    chosen = choose_episodes(played)
    assert played[19] in chosen
    assert len(chosen) == 6

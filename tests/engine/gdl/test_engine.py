import itertools
import json
import pickle
import random
import sys

import pytest

import fml
from fml_engine.gdl import grounding
from support.gdl import TAKE_AWAY, Walk, analysed, derive, load, renamed, written

BASE = """(role you) (init on)
(<= (legal you go) (true on))
(<= (next off) (does you go))
(<= terminal (true off))
(goal you 100)
"""
ENDLESS_TERMS = "(init (n 0))\n(<= (next (n (s ?x))) (true (n ?x)))"
DIGITS = " ".join(f"(d {n})" for n in range(60))
BAD = {
    BASE + "(<= p (true on)\n(q)": ":6: unbalanced brackets: a \\( is never closed",
    BASE + "(<= p (true on)\n(<= q p)": ":6: unbalanced .* the rule on line 7",
    BASE + "\n(p))": ":7: unbalanced brackets: a \\) closes nothing",
    BASE + "(<= (p ?x) (true on))": ":6: unsafe rule: nothing binds \\?x",
    BASE + "(<= p (not (q ?x)))": ":6: unsafe rule",
    BASE + "(<= p (q ?x) (distinct ?x ?y))": ":6: unsafe rule: nothing binds \\?y",
    BASE + "(<= (p ?x) (or (q ?x) r))": ":6: unsafe rule",
    BASE + "(<= p q)\n(<= q (not p))": ":7: q depends on itself through \\(not p\\)",
    BASE + "(<= p (not p))": ":6: p depends on itself",
    BASE + "(<= (p 1) (not (p 0)))\n(<= (p 2) (not (p 0)))\n(<= (p 0) (true on) (p 2))": (
        ":7: p depends on itself through \\(not \\(p 0\\)\\)"
    ),
    BASE + "(role other) (goal other 0)": ":6: role other has no legal move",
    BASE + "(role other) (legal other go)": ":6: role other has no goal",
    BASE + "(<= (true x) p)": ":6: true cannot be",
    BASE + "(and 1 1 1)": ":6: and cannot be",
    BASE + "(<= p (does you go))\n(<= terminal p)": ":7: terminal depends on the moves",
    BASE + "(<= (init x) (true on))": ":6: init depends on",
    BASE + "(goal you 101)": ":6: the goal is 101",
    BASE + "(legal you)": ":6: .* wrong number of arguments",
    BASE + "(<= (role ?x) (p ?x))": ":6: a role is derived",
    BASE + "(<= (sees you x) (true on))": ":6: sees is GDL-II",
    BASE + "(<=)": ":6: a rule without a head",
    BASE + "(<= p ?x)": ":6: \\?x stands alone",
    BASE + "((p x) q)": ":6: .* does not begin with a name",
    BASE + "(p \0)": ":6: this is not plain UTF-8",
    BASE + "(p " * 100: ":6: brackets are nested over 64",
    BASE + f"(<= p {'(or a b) ' * 20})": ":6: this rule has over 4,096 alternatives",
    BASE + " ".join(f"(role r{n})" for n in range(8)): ":6: too many roles",
    BASE + " " * 2_000_000: ": too long",
    BASE + f"(p x x) {' '.join(f'(up {n} {n + 1})' for n in range(300))} (up x 0)"
    "(<= (p ?b (s ?t)) (p ?a ?t) (up ?a ?b))": ": its rules build an atom of over 250 terms",
    BASE + "(init off)": ": the first state is terminal",
    BASE.replace("terminal", "over"): ": the game never ends",
    "": ": no role",
}
IN_PLAY = {
    BASE.replace("(<= terminal (true off))", "(<= terminal (true on) (true off))"): (
        ":1: role you has no legal move after 1 move,"
    ),
    BASE.replace("(goal you 100)", "(<= (goal you 9) (true on))"): ":1: role you has no goal in",
    BASE + "(goal you 5)": ":1: role you has several goals",
    BASE + "(sum 150) (<= (goal you ?x) (sum ?x))": ":1: role you has a goal that is no whole",
    BASE.replace("(next off)", "(next on)") + "(<= (next off) (not (true on)))": (
        ": the game has not ended after 2,000 moves"
    ),
    BASE + f"{DIGITS} (<= (legal you (m ?a ?b ?c)) (d ?a) (d ?b) (role ?c))"
    "(<= (legal you (n ?a ?b)) (d ?a) (d ?b))": ":1: role you has over 4,096 legal moves",
}


@pytest.mark.parametrize("text", BAD, ids=BAD.values())
def test_a_bad_description_gets_one_line(tmp_path, text):
    with pytest.raises(fml.InputError, match=f"game.kif{BAD[text]}.*; .*") as error:
        fml.load_game(written(tmp_path, text))
    assert "\n" not in str(error.value)
    assert str(pickle.loads(pickle.dumps(error.value))) == str(error.value)


@pytest.mark.parametrize("text", IN_PLAY, ids=IN_PLAY.values())
def test_a_promise_that_is_broken_in_play_gets_one_line(tmp_path, text):
    with pytest.raises(fml.InputError, match=f"game.kif{IN_PLAY[text]}"):
        fml.play(fml.load_game(written(tmp_path, text)), "random")


@pytest.mark.parametrize("planner", ["uct", "deepening"])
def test_a_search_and_the_check_report_what_lies_off_the_path(tmp_path, command, planner):
    path = written(tmp_path, BASE + "(<= (legal you astray) (true on))")
    ran = command("play", path, "--planner", planner)
    assert (ran.code, "game.kif:1: role you has no legal move after 1" in ran.err) == (2, True)
    ran = command("check", path, "--json")
    assert (ran.code, json.loads(ran.out)["problems"][0]["line"]) == (1, 1)


@pytest.mark.parametrize(
    ("limit", "value", "text", "message"),
    [
        ("MAX_GROUND_RULES", 2_000, ENDLESS_TERMS, "over 2,000 ground rules"),
        ("MAX_MEGABYTES", 1, f"{DIGITS} (<= (p ?a ?b ?c) (d ?a) (d ?b) (d ?c))", "over 1 MB"),
        (
            "MAX_SECONDS",
            1,
            f"{DIGITS} (<= p (d ?a) (d ?b) (d ?c) (d ?e) (d ?f) (d ?g)"
            "(not (q ?a ?b ?c ?e ?f ?g)) (distinct (f ?a ?b ?c ?e ?f ?g) (f ?a ?b ?c ?e ?f ?g)))",
            "over 1 seconds",
        ),
    ],
    ids=["rules", "memory", "time"],
)
def test_grounding_stops_at_its_limits(tmp_path, monkeypatch, limit, value, text, message):
    monkeypatch.setattr(grounding, "SMALL_RULES", 100)
    monkeypatch.setattr(grounding, "SMALL_SECONDS", 1)
    monkeypatch.setattr(grounding, limit, value)
    with pytest.raises(fml.InputError, match=f"too large to ground: .*{message}"):
        fml.load_game(written(tmp_path, BASE + text))


def test_without_clingo_the_extra_is_named_and_games_are_listed(monkeypatch, command):
    monkeypatch.setitem(sys.modules, "clingo", None)
    assert 'pip install "clingo>=' in command("play", "lanterns").err
    listed = json.loads(command("games", "--json").out)["games"]
    levels = {it["name"]: it["level_count"] for it in listed if it["path"].endswith(".kif")}
    assert levels == {"lanterns": 1, "causeway": 2, "bazaar": 3}


def test_a_file_as_people_save_it_is_the_same_game(tmp_path):
    clean = fml.load_game(written(tmp_path, TAKE_AWAY))
    messy = TAKE_AWAY.upper().replace("\n", " ; caf\xe9 (\r\n").replace(" ", "\t")
    (path := tmp_path / "MESSY.KIF").write_bytes(b"\xef\xbb\xbf" + messy.encode("latin-1"))
    assert fml.load_game(path).digest == clean.digest
    assert clean.description == "Take one or two of seven; whoever takes the last wins"


def test_what_a_player_sees(tmp_path):
    game = pickle.loads(pickle.dumps(fml.load_game(written(tmp_path, TAKE_AWAY))))
    state = game.reset(level=1)
    assert state.observe().actions == ("wait",)
    with pytest.raises(fml.InputError, match="unknown action"):
        state.step("(take 1)")
    twin = state.copy()
    state.step("wait")
    seen = state.observe()
    left = {"(take 1)": "(left 6)", "(take 2)": "(left 5)"}[seen.turn.moves[0]]
    assert seen.turn.fluents == (left, "(turn b)") == tuple(k for k, v in seen.sensors.items() if v)
    assert seen.turn.legal == (("wait",), ("(take 1)", "(take 2)"))
    assert twin.to_text() == "(left 7)\n(turn a)"


def test_the_bundled_games():
    assert Walk(load("lanterns")).paths(5) == [9**n for n in range(1, 6)]
    assert Walk(load("causeway")).paths(4) == [16, 240, 3_360, 43_680]
    *_, outcomes = Walk(load("bazaar")).census()
    assert outcomes.total() == 24**3
    assert outcomes[100, 0, 0] == outcomes[0, 100, 0] == outcomes[0, 0, 100] > 0


def random_rules(rng, fluents):
    """Return strata of (head, body). A stratum may read itself, but deny only earlier ones."""

    def stratum(heads, below, peers=()):
        return [
            (head, [literal(below, peers) for _ in range(rng.randint(1, 3))])
            for head in heads
            for _ in range(rng.randint(1, 3))
        ]

    def literal(below, peers):
        if peers and rng.random() < 0.5:
            return rng.choice(peers), True
        return rng.choice(below[: rng.choice([3, len(below)])]), rng.random() < 0.6

    known, strata = [f"(true {it})" for it in fluents], []
    for level in range(3):
        peers = [f"(p{level} {n})" for n in range(25)]
        strata.append(stratum(peers, known, peers))
        known = known + peers
    moves = [f"{role} m{n}" for role in "ab" for n in range(40 if role == "a" else 70)]
    strata.append(stratum([f"(legal {it})" for it in moves], known))
    played = [f"(does {it})" for it in moves]
    later = stratum([f"(next {it})" for it in fluents], known + played)
    for it in fluents:
        later += [(f"(next {it})", [(f"(true {it})", True), literal(known + played, played)])] * 2
    return strata, later


@pytest.mark.parametrize("seed", range(5))
def test_random_rules_mean_their_stratified_least_model(tmp_path, seed):
    rng, fluents = random.Random(seed), [f"f{n}" for n in range(61 + seed * 16)]
    strata, later = random_rules(rng, fluents)
    holding = set(rng.sample(fluents, len(fluents) // 2))
    lines = ["(role a) (role b) (legal a pass) (legal b pass) (goal a 0) (goal b 0)"]
    lines += ["(<= (next end) (does a pass) (does b pass)) (<= terminal (true end))"]
    lines += [f"(init {it})" for it in holding]
    for head, body in itertools.chain(*strata, later):
        lines.append(
            f"(<= {head} {' '.join(it if holds else f'(not {it})' for it, holds in body)})"
        )
    position = fml.load_game(written(tmp_path, "\n".join(lines))).reset().position
    for _ in range(40):
        assert set(position.facts(0)) == holding
        facts, joint = derive(strata, {f"(true {it})" for it in holding}), []
        for player, role in enumerate("ab"):
            legal = {position.move_name(player, it): it for it in position.moves(player)}
            del legal["pass"]
            assert set(legal) == {it[9:-1] for it in facts if it.startswith(f"(legal {role}")}
            name = rng.choice(sorted(legal))
            joint.append(legal[name])
            facts.add(f"(does {role} {name})")
        position.play(joint)
        holding = {it[6:-1] for it in derive([later], facts) if it.startswith("(next")}


def test_a_goal_may_deny_another_goal(tmp_path):
    rules = """(role p) (init waiting) (legal p left) (legal p right)
    (<= (next trapped) (does p left)) (<= terminal (not (true waiting)))
    (<= (goal p 0) (true trapped)) (<= (goal p 100) (not (goal p 0)))"""
    start, scores = fml.load_game(written(tmp_path, rules)).reset(), {}
    for move in ("left", "right"):
        (state := start.copy()).step(move)
        scores[move] = state.observe().score
    assert scores == {"left": 0, "right": 100}


def test_a_relation_may_deny_itself_along_a_chain(tmp_path):
    rules = """(less 6 5) (less 5 4) (less 4 3) (less 3 2) (less 2 1) (less 1 0)
    (<= (take ?x ?z) (or (less ?x ?z) (and (less ?x ?y) (less ?y ?z))))
    (<= (wins ?x) (take ?x ?y) (not (wins ?y)))
    (<= (init (good ?x)) (wins ?x))
    (<= (odd ?x) (less ?x ?y) (true on) (not (odd ?y)))
    (<= (legal you (pick ?x)) (odd ?x))"""
    seen = fml.load_game(written(tmp_path, BASE + rules)).reset().observe()
    assert seen.turn.fluents == ("(good 1)", "(good 2)", "(good 4)", "(good 5)", "on")
    assert seen.actions == ("(pick 1)", "(pick 3)", "(pick 5)", "go")


def test_the_check_warns_of_undefined_relations(tmp_path, command):
    rules = "(near a b)\n(<= p (naer a b) (near a))\n(<= p (not off) (naer b a) (or zzz p))"
    ran = command("check", written(tmp_path, BASE + rules), "--json")
    found = [(it["line"], it["suggestion"]) for it in json.loads(ran.out)["problems"]]
    assert ran.code == 0
    assert found == [
        (7, "did you mean near?"),
        (7, "did you mean near/2?"),
        (8, "it is a fluent, so put it in (true ...)"),
        (8, "add a fact or a rule for it, or remove the condition"),
    ]
    ran = command("check", written(tmp_path, BASE.replace("terminal (true off)", "terminal over")))
    assert "game.kif:4: warning: no fact or rule defines over/0, so it never holds" in ran.out
    assert (ran.code, "error: the game never ends" in ran.out) == (1, True)


def test_not_and_or_nest(tmp_path):
    rules = """(n 1) (n 2) (n 3) (n 4) (odd 1) (odd 3)
    (<= (legal you (a ?x)) (n ?x) (not (or (odd ?x) (not (distinct ?x 4)))))
    (<= (legal you (b ?x)) (n ?x) (or (and (odd ?x) (distinct ?x 1)) (not (not (odd (f ?x))))))"""
    seen = fml.load_game(written(tmp_path, BASE + rules)).reset().observe()
    assert seen.actions == ("(a 2)", "(b 3)", "go")


STRUCTURES = (
    BASE
    + """(up a b) (up b c) (up c d) (down d c) (down c b)
(ring a b) (ring b a) (fork a b) (fork a c) (join a c) (join b c) (two a b) (two c d)
(lasso a b) (lasso c d) (lasso d c) (<= (alias ?x ?y) (up ?x ?y))
(<= (moving ?x ?y) (up ?x ?y) (true on)) (wide k a b) (wide k b c) (wide j c a)
(init (clock a)) (<= (next (clock ?y)) (true (clock ?x)) (up ?x ?y))
(<= late (true (clock c))) (<= terminal late)
(init (free a)) (<= (next (free ?y)) (true (free ?x)) (wide k ?x ?y) (does you ?any))
(<= terminal (true (free b)) (true on))
(init (turn a)) (<= (next (turn ?y)) (true (turn ?x)) (ring ?x ?y))
(init (score a)) (<= (next (score ?y)) (true (score ?x)) (up ?x ?y) (true on))
(init (pair a)) (init (pair b)) (<= (next (pair ?y)) (true (pair ?x)) (up ?x ?y))
(init (reset a)) (<= (next (reset ?y)) (true (reset ?x)) (up ?x ?y)) (<= (next (reset a)) late)
(init (at c)) (init (at b))"""
)


@pytest.mark.parametrize("rename", [False, True])
def test_the_analysis_goes_by_structure(tmp_path, rename):
    text, names = renamed(STRUCTURES) if rename else (STRUCTURES, {})
    found = analysed(written(tmp_path, text))

    def named(words):
        return [names.get(it, it) for it in words.split()]

    assert found.successors == named("up down alias")
    assert found.counters == dict(zip(named("clock free"), [2, None], strict=True))
    clock, at, role = (found.domains[f"{it}/1:1"] for it in named("clock at role"))
    assert [*clock.values, clock.minimum, clock.maximum, clock.order] == named("a b c d a d up")
    assert [at.minimum, at.maximum, at.order] == named("c b down")
    assert (role.values, role.minimum) == (named("you"), None)


def test_the_analyze_command(command):
    found = json.loads(command("analyze", "lanterns", "--json").out)
    assert (found["successors"], found["counters"]) == (["then"], {"hour": 9})
    lit = {"values": ["1", "2", "3"], "minimum": "1", "maximum": "3", "order": "then"}
    assert found["domains"]["lit/2:1"] == lit
    assert "Step counters: lot (4 moves)" in command("analyze", "bazaar").out
    assert "is for GDL games" in command("analyze", "crates").err

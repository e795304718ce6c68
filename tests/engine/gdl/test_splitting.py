"""Large games, whose rules are rewritten and split before grounding."""

import itertools
import random
import re

import pytest

import fml
from fml_engine.gdl import grounding, rewriting, splitting
from support import paths
from support.gdl import derive, written

VALUES, VARIABLES = "1234", ("?a", "?b", "?c", "?d", "?e")
GAMES = paths.ROOT / "benchmarks" / "gdl_games"


def random_rule(rng, head, readable, deniable):
    """Return a head and conditions, each a list of alternatives. `_` stands for an argument."""

    def filled(form, terms):
        return re.sub("_", lambda _: rng.choice(VALUES if rng.random() < 0.1 else terms), form)

    atoms = [filled(rng.choice(readable), VARIABLES) for _ in range(rng.randint(2, 4))]
    bound = sorted(set(re.findall(r"\?\w", "".join(atoms)))) or VALUES
    body = [[(it, True)] for it in atoms]
    tests = [("(distinct _ _)", True)] * 4 + [(it, rng.random() < 0.3) for it in deniable]
    for _ in range(rng.randint(0, 2)):
        body.append([(filled(it, bound), holds) for it, holds in rng.sample(tests, 2)])
        del body[-1][rng.randint(1, 2) :]
    rng.shuffle(body)
    return filled(head, bound), body


def random_game(rng):
    """Return the facts, the strata of the state, and the rules of `next`."""
    forms = ["(s _ _)", "(t _ _ _)", "(init (f _ _))", "(init (g _))"]
    facts = {re.sub("_", lambda _: rng.choice(VALUES), it) for it in forms for _ in range(9)}
    static, strata = forms[:2], []
    strata.append([random_rule(rng, "(u _ _)", [*static, "(u _ _)"], static) for _ in range(3)])
    known = [*static, "(u _ _)", "(true (f _ _))", "(true (g _))"]
    for form in "(p _ _)", "(q _)":
        strata.append([random_rule(rng, form, [*known, form], known) for _ in range(3)])
        known.append(form)
    wide = ["(true (f ?a ?d))", "(s ?d ?b)", "(true (g ?c))"]
    strata.append([("(wide ?a ?b ?c)", [[(it, True)] for it in wide])])
    strata.append([random_rule(rng, "(wider _ _ _ _)", known, known) for _ in range(3)])
    cells = [f"{rng.choice(['(true (f ?e _))', '(p ?e _)', '(s ?d _)', '(q _)'])}" for _ in "abc"]
    atoms = ["(s ?d ?e)", *map(str.replace, cells, "___", VARIABLES)]
    atoms += [f"(distinct {x} {y})" for x, y in itertools.combinations(VARIABLES[:3], 2)]
    moves = [("(legal you (all ?e))", [[(it, True)] for it in atoms])]
    readable = [*known, "(wide _ _ _)", "(wider _ _ _ _)"]
    moves += [random_rule(rng, "(legal you (m _ _ _))", readable, known) for _ in range(3)]
    played = [*readable, "(does you (m _ _ _))", "(does you (all _))"]
    heads = ["(next (f _ _))", "(next (g _))"] * 4
    later = [random_rule(rng, it, played, [*known, played[-2]]) for it in heads]
    return sorted(facts), [*strata, moves], later


def kif(head, body):
    parts = (" ".join(it if holds else f"(not {it})" for it, holds in either) for either in body)
    return f"(<= {head} {' '.join(f'(or {it})' for it in parts)})"


def instances(rules):
    """Ground the rules as they are written, by trying every value for every variable."""
    found = set()
    for head, body in rules:
        for chosen in itertools.product(*body):
            text = "|".join([head, *(it for it, _ in chosen)]).replace("?", "")
            text, signs = re.sub(r"\b([a-e])\b", r"{\1}", text), [holds for _, holds in chosen]
            for values in itertools.product(VALUES, repeat=len(VARIABLES)):
                first, *atoms = text.format(**dict(zip("abcde", values, strict=True))).split("|")
                found.add((first, tuple(zip(atoms, signs, strict=True))))
    return found


@pytest.mark.parametrize("seed", range(6))
def test_split_rules_mean_what_the_written_ones_do(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(grounding, "SMALL_RULES", 0)
    monkeypatch.setattr(splitting, "FEW_INSTANCES", 0)
    monkeypatch.setattr(rewriting, "LEAST_ARGUMENTS", 3)
    monkeypatch.setattr(rewriting, "LEAST_DIFFERENT", 3)
    facts, strata, later = random_game(rng := random.Random(seed))
    lines = ["(role you) (legal you wait) (legal you stop) (goal you 0)", *facts]
    lines += ["(<= (next end) (does you stop)) (<= terminal (true end))"]
    lines += [kif(*it) for it in itertools.chain(*strata, later)]
    start = fml.load_game(written(tmp_path, "\n".join(lines))).reset().position
    strata, later = list(map(instances, strata)), instances(later)
    given = {*facts, *(f"(distinct {x} {y})" for x, y in itertools.permutations(VALUES, 2))}
    for _ in range(3):
        position, holding = start.copy(), {it[6:-1] for it in facts if it.startswith("(init")}
        for _ in range(4):
            assert set(position.facts(0)) == holding
            model = derive(strata, given | {f"(true {it})" for it in holding})
            legal = {position.move_name(0, it): it for it in position.moves(0)}
            expected = {it[11:-1] for it in model if it.startswith("(legal")}
            assert set(legal) == expected | {"wait", "stop"}
            name = rng.choice(sorted(set(legal) - {"stop"}))
            position.play([legal[name]])
            model = derive([later], model | {f"(does you {name})"})
            holding = {it[6:-1] for it in model if it.startswith("(next")}


@pytest.mark.parametrize(
    ("name", "move"),
    [
        ("sudoku_distinct", lambda r, c: f"{r + 1} {c + 1}"),
        ("sudoku_digits", lambda r, c: f"{r // 3 + 1} {c // 3 + 1} {r % 3 + 1} {c % 3 + 1}"),
    ],
)
def test_a_sudoku_pays_only_for_its_solution(name, move):
    start = fml.load_game(GAMES / f"{name}.kif").reset()
    cells = itertools.product(range(9), repeat=2)
    marks = [f"(mark {move(r, c)} {(r * 3 + r // 3 + c) % 9 + 1})" for r, c in cells]
    *marks, last = [it for it in marks if it in start.observe().actions]
    for mark in marks:
        start.step(mark)
    scores = {}
    for mark in start.observe().actions:
        (state := start.copy()).step(mark)
        scores[mark] = state.observe().score
    assert (scores.pop(last), list(scores.values())) == (100, [0] * 8)


@pytest.mark.slow
def test_kalaha_keeps_its_seeds_and_pays_the_side_with_more():
    game = fml.load_game(GAMES / "kalaha_seeds.kif")
    for seed in range(3):
        *_, last = fml.play(game, "random", seed=seed).observations(game)
        pits = re.findall(r"\(pit (.). (\d+)", "".join(last.turn.fluents))
        south, north = (sum(int(n) for side, n in pits if side == it) for it in "sn")
        assert south + north == 48
        assert last.score == (100 if south > north else 0 if south < north else 50)

import threading
from types import SimpleNamespace

import pytest

import fml
from fml.collecting.collect import replay
from fml_datasets.folder import pack
from support.custom_code import Holder
from support.episodes import BUNDLED, content, places
from support.processes import files


class Stop(Exception):
    pass


@pytest.fixture(scope="module")
def game():
    return fml.load_game("keyhunt")


@pytest.mark.parametrize("policy", ["explore", "random"])
def test_collects_exactly_the_steps_on_all_levels_with_every_action(policy):
    table = fml.collect(
        fml.load_game("gallery"), levels=[0, 2], steps=701, policy=policy
    ).to_frame()
    assert len(table) == 701
    assert set(table["level"]) == {0, 2}
    assert set(table["action"]) == {"NIL", "LEFT", "RIGHT", "USE"}


@pytest.mark.parametrize("name", BUNDLED)
def test_compiled_random_play_records_what_python_does(name):
    game = fml.load_game(name)
    members = "name", "description", "digest", "levels", "reset"
    plain = SimpleNamespace(**{it: getattr(game, it) for it in members})
    options = {"levels": [1], "steps": 700, "policy": "random"}
    ours, theirs = fml.collect(game, **options), fml.collect(plain, **options)
    assert list(pack(ours.episodes)) == list(pack(theirs.episodes))
    origin, (_, *frames) = (longest := max(ours.episodes, key=len)).origin, longest.frames
    again = replay(game, 1, origin.seed, [it.action for it in frames], "random")
    assert list(pack([again])) == list(pack([longest]))


def test_the_seed_decides(game):
    first = content(fml.collect(game, steps=300, seed=1))
    assert first == content(fml.collect(game, steps=300, seed=1))
    assert first != content(fml.collect(game, steps=300, seed=2))


def test_random_play_repeats_its_action_four_times_in_ten(game):
    actions = fml.collect(game, steps=4000, policy="random").to_frame()["action"]
    assert (actions == actions.shift()).mean() == pytest.approx(0.4 + 0.6 / 5, abs=0.03)


@pytest.mark.slow
def test_exploring_sees_more_cells_and_more_wins_than_random_play(game):
    def reach(policy):
        episodes = fml.collect(game, steps=2000, policy=policy).episodes
        cells = {
            (it.origin.level, *places(seen, "avatar"))
            for it in episodes
            for seen in it.observations()
        }
        return len(cells), sum(it.outcome == "win" for it in episodes)

    (cells, wins), (random_cells, random_wins) = reach("explore"), reach("random")
    assert cells > 1.2 * random_cells
    assert wins >= random_wins + 5


def test_collecting_never_looks_ahead(game, monkeypatch):
    state_class, steps = type(game.reset()), []
    step = state_class.step
    monkeypatch.setattr(state_class, "copy", lambda *_: pytest.fail("copied the true game"))
    monkeypatch.setattr(
        state_class, "step", lambda state, action: steps.append(step(state, action))
    )
    fml.collect(game, steps=1500)
    assert len(steps) == 1500


def test_exploring_leaves_an_episode_whose_objects_pile_up(write_game):
    game = write_game(
        "well > SpawnPoint stype=drop prob=1; drop > Immovable",
        "avatar wall > stepBack",
        "s > well",
        ["wwwww/wA sw/wwwww"],
        endings="Timeout limit=1000 win=False",
    )
    assert 100 < max(map(len, fml.collect(game, levels=[0], steps=600).episodes)) < 110


@pytest.mark.slow
def test_hidden_sprites_do_not_steer_exploration(write_game):
    played = []
    for ghost in ("Immovable", "Missile orientation=RIGHT"):
        game = write_game(
            f"coin > Immovable; ghost > {ghost} hidden=True",
            "avatar wall > stepBack; coin avatar > killSprite; ghost wall > reverseDirection",
            "c > coin; g > ghost",
            ["wwwwwwww/wA c c w/w g c  w/w  g  cw/w c g  w/w    g w/wwwwwwww"],
        )
        data = fml.collect(game, levels=[0], steps=2_600)
        played.append([frame.action for it in data.episodes for frame in it.frames])
    assert played[0] == played[1]


@pytest.mark.slow
@pytest.mark.parametrize("stop_after", [1, 40])
def test_a_stopped_collection_keeps_its_episodes_and_resumes(game, tmp_path, stop_after):
    reports = []

    def stop(done, total):
        reports.append(done)
        if len(reports) == stop_after:
            raise Stop

    whole = fml.collect(game, steps=4000)
    with pytest.raises(Stop):
        fml.collect(game, steps=4000, out=tmp_path, progress=stop)
    assert content(fml.load_dataset(tmp_path)) == content(fml.Dataset(whole.episodes[:stop_after]))
    fml.collect(game, steps=4000, out=tmp_path, progress=stop)
    assert len(reports) == len(whole.episodes)
    assert content(fml.load_dataset(tmp_path)) == content(whole)
    with pytest.raises(fml.InputError, match=r"other settings \(seed 0, not 1\)"):
        fml.collect(game, steps=4000, seed=1, out=tmp_path)


def test_a_collection_that_is_stopped_after_every_episode_leaves_the_same_files(tmp_path):
    def stop(done, total):
        raise Stop

    game = fml.load_game("gallery")
    whole = fml.collect(game, steps=400, out=tmp_path / "whole")
    for _ in whole.episodes:
        with pytest.raises(Stop):
            fml.collect(game, steps=400, out=tmp_path / "stopped", progress=stop)
    (tmp_path / "stopped/frames/0000001-00000000.parquet").write_text("left by a kill")
    fml.collect(game, steps=400, out=tmp_path / "stopped")
    assert files(tmp_path / "stopped") == files(tmp_path / "whole")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"levels": [7]}, "keyhunt has no level 7; choose from 0, 1, 2, 3, 4"),
        ({"levels": []}, "give a list"),
        ({"levels": 1}, "give a list"),
        ({"steps": 0}, "steps is 0"),
        ({"steps": 2.5}, "steps is 2.5"),
        ({"seed": "x"}, "seed is 'x'"),
        ({"policy": "explorer"}, "did you mean 'explore'"),
    ],
)
def test_bad_options_leave_no_folder(game, tmp_path, options, message):
    with pytest.raises(fml.InputError, match=message):
        fml.collect(game, out=tmp_path / "logs", **options)
    assert not (tmp_path / "logs").exists()


@pytest.mark.slow
def test_exploring_solves_a_puzzle_that_random_play_does_not(write_game):
    """A box that is pushed to a wall is lost."""
    rows = ["w" * 11, "wA        w", "w  b   b  w", "w         w", "w    b    w"]
    rows += ["w         w", "w  o   o  w", "w         w", "w" * 11]
    game = write_game(
        "hole > Immovable; box > Passive",
        "avatar wall > stepBack; box avatar > bounceForward; box wall box > undoAll;"
        "box hole > killSprite scoreChange=1",
        "o > hole; b > box",
        ["/".join(rows)],
        "SpriteCounter stype=box win=True; Timeout limit=300 win=False",
    )
    explored, by_random_play = (
        sum(it.outcome == "win" for it in fml.collect(game, steps=4000, policy=policy).episodes)
        for policy in ("explore", "random")
    )
    assert explored >= 3
    assert by_random_play == 0


def test_collect_resumes_for_the_same_policy_alone(tmp_path):
    def collect(policy, out):
        return fml.collect(fml.load_game("crates"), steps=3, policy=policy, out=tmp_path / out)

    for out, make in enumerate([lambda n: Holder(["UP", n]), lambda n: fml.RHEA(calls=n)]):
        same = make(1)
        assert len(collect(same, str(out))) == len(collect(same, str(out))) == 3
        with pytest.raises(fml.InputError, match="your agent with other code or data"):
            collect(make(2), str(out))
    collect(unknown := Holder(["UP", threading.Lock()]), "lock")
    with pytest.raises(fml.InputError, match=r"cannot be recognised, as it holds a _thread\.lock"):
        collect(unknown, "lock")
    assert len(fml.load_dataset(tmp_path / "lock")) == 3

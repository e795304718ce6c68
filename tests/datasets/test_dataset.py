import gzip
import io
import json
import random

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fml
from fml_datasets import parquet
from fml_datasets.objects import traces
from fml_engine.contract.files import locked
from support.episodes import content, everything, trace_lines, write_traces


@pytest.fixture(scope="module")
def data():
    game = fml.load_game("gallery")
    return fml.collect(game, steps=300) + fml.collect(fml.load_game("keyhunt"), steps=600)


@pytest.fixture
def saved(data, tmp_path):
    data.save(tmp_path / "logs")
    return tmp_path / "logs"


@pytest.mark.parametrize("name", ["gallery", "keyhunt"])
def test_a_stored_episode_shows_what_the_game_showed(name, tmp_path):
    game = fml.load_game(name)
    fml.collect(game, steps=300, out=tmp_path / "logs")
    for episode in fml.load_dataset(tmp_path / "logs").episodes:
        state = game.reset(episode.origin.level, episode.origin.seed)
        for seen in episode.observations(hidden=True):
            if seen.tick:
                state.step(seen.last_action)
            assert everything(seen) == everything(state.observe(hidden=True))


def test_hidden_sprites_are_kept_and_flagged(write_game, tmp_path):
    game = write_game(
        "mine > Immovable hidden=True", "avatar wall > stepBack", "m > mine", ["wAmw"]
    )
    fml.collect(game, steps=5).save(tmp_path / "logs")
    (episode,) = fml.load_dataset(tmp_path / "logs").episodes
    assert next(episode.observations(hidden=True)).objects["hidden"].sum() == 1
    assert len(next(episode.observations()).objects) == 3


def test_saving_loses_nothing(data, saved):
    assert len(fml.load_dataset(saved)) == len(data) == 900
    assert content(fml.load_dataset(saved)) == content(data)


def test_pandas_alone_reads_it(data, saved):
    table = pd.read_parquet(saved / "frames")
    assert len(table) == len(data) + len(data.episodes)
    assert table.groupby("episode").size().tolist() == [len(it) + 1 for it in data.episodes]
    assert "avatar" in {sprite["type"] for sprite in table["set"][0]}


def test_saving_again_needs_append_or_overwrite(data, saved):
    with pytest.raises(fml.InputError, match="holds a dataset already"):
        data.save(saved)
    first = data.select(levels=[0])
    first.save(saved, append=True)
    assert content(fml.load_dataset(saved)) == content(data + first)
    assert pd.read_parquet(saved / "frames")["episode"].nunique() == len((data + first).episodes)
    first.save(saved, overwrite=True)
    assert content(fml.load_dataset(saved)) == content(first)
    assert len(pd.read_parquet(saved / "frames")) == len(first) + len(first.episodes)


def test_other_files_and_other_writers_are_left_alone(data, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(fml.InputError, match="holds other files"):
        data.save(tmp_path, overwrite=True)
    with pytest.raises(fml.InputError, match="this is a file"):
        data.save(tmp_path / "notes.txt")
    with locked(tmp_path / "busy"), pytest.raises(fml.InputError, match="another process"):
        data.save(tmp_path / "busy")
    assert (tmp_path / "notes.txt").read_text() == "mine"


@given(share=st.floats(0.01, 0.99), seed=st.integers(0, 100))
def test_a_split_deals_out_whole_episodes(data, share, seed):
    first, second = data.split(share, seed=seed)
    assert first.episodes
    assert second.episodes
    assert sorted(map(id, (first + second).episodes)) == sorted(map(id, data.episodes))
    assert abs(len(first.episodes) - share * len(data.episodes)) <= 1
    assert data.split(share, seed=seed)[0].episodes == first.episodes


def test_select_takes_levels(data):
    assert data.select(levels=[0, 2]).levels == (0, 2)
    assert len(data.select(levels=[0, 2])) + len(data.select(levels=[1])) == len(data)
    with pytest.raises(fml.InputError, match="no episode of level 4; choose from 0, 1, 2"):
        data.select(levels=[4])


def test_frames_keep_episodes_and_kinds_of_ending_apart(write_game):
    game = write_game(
        "gem > Resource limit=5",
        "gem avatar > collectResource scoreChange=3; avatar wall > stepBack",
        "g > gem",
        ["wwww/wAgw/wwww", "wwwww/wAwgw/wwwww"],
        endings="SpriteCounter stype=gem win=True",
    )
    data = fml.collect(game, levels=[0, 1], steps=400)
    table = data.to_frame()
    assert len(table) == 400
    for _, rows in table.groupby("episode"):
        assert rows["tick"].tolist() == list(range(len(rows)))
        assert rows["reward"].sum() == rows["score"].iloc[-1]
        assert (rows["terminated"] ^ rows["truncated"]).tolist() == [False] * (len(rows) - 1) + [
            True
        ]
    won = table[table["terminated"]]
    assert set(won[["level", "outcome", "reward", "resource_gem"]].itertuples(False)) == {
        (0, "win", 3, 1)
    }
    assert table[table["level"] == 1]["truncated"].any()
    objects = data.to_frame(objects=True)
    assert (objects["type"] == "avatar").sum() == len(data) + len(data.episodes)
    assert set(objects[objects["type"] == "gem"]["x"]) == {20, 30}


def test_a_cut_off_or_missing_part_is_named(saved):
    (part,) = (saved / "frames").iterdir()
    part.write_bytes(part.read_bytes()[:-100])
    with pytest.raises(fml.InputError, match=f"{part.name}: cut off or changed"):
        fml.load_dataset(saved)
    part.unlink()
    with pytest.raises(fml.InputError, match=f"{part.name}: missing"):
        fml.load_dataset(saved)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text[:50], "damaged dataset"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "format 2.*upgrade fml"),
        (lambda text: text.replace("fml-dataset", "other"), "its format is 'other'"),
        (lambda text: text.replace('"file": "', '"file": "../'), "damaged dataset"),
        (lambda text: json.dumps(json.loads(text) | {"parts": []}), "holds no transitions"),
    ],
)
def test_a_bad_manifest_is_refused(saved, edit, message):
    path = saved / "manifest.json"
    path.write_text(edit(path.read_text()))
    with pytest.raises(fml.InputError, match=message):
        fml.load_dataset(saved)


def test_what_is_no_dataset_is_refused(tmp_path):
    for source, message in ((tmp_path, "no dataset"), (tmp_path / "x", "no such"), ([], "empty")):
        with pytest.raises(fml.InputError, match=message):
            fml.load_dataset(source)


def test_traces_load_as_a_file_a_list_or_a_folder(data, tmp_path):
    folder = write_traces(data, tmp_path / "traces")
    files = sorted(folder.iterdir())
    loaded = fml.load_dataset(folder)
    assert [it[1:] for it in content(loaded)] == [it[1:] for it in content(data)]
    assert content(fml.load_dataset(files)) == content(loaded)
    assert content(fml.load_dataset(files[0])) == content(loaded)[:1]


def test_a_trace_with_bom_crlf_and_empty_rows_reads_alike(data, tmp_path):
    lines = trace_lines(data.episodes[0])
    (tmp_path / "clean.jsonl").write_text("\n".join(lines))
    (tmp_path / "SAVED.JSONL").write_bytes(("\r\n\r\n".join(lines) + "\r\n").encode("utf-8-sig"))
    assert content(fml.load_dataset(tmp_path / "SAVED.JSONL")) == content(
        fml.load_dataset(tmp_path / "clean.jsonl")
    )


def test_the_frameworks_step_limit_truncates(data, tmp_path):
    header, first, *_ = trace_lines(data.episodes[0])
    idle = json.loads(first) | {"action": "NIL", "set": []}
    for ticks, terminated in ((2001, False), (1001, True)):
        lines = [
            header,
            first,
            *[json.dumps(idle)] * (ticks - 1),
            json.dumps(idle | {"outcome": "loss"}),
        ]
        (tmp_path / "long.jsonl").write_text("\n".join(lines))
        (episode,) = fml.load_dataset(tmp_path / "long.jsonl").episodes
        assert (episode.terminated, episode.outcome) == (terminated, "loss")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"action": "JUMP"}, ":4: unknown action 'JUMP'"),
        ({"action": None}, ":4: only the first state"),
        ({"gone": [9999]}, ":4: sprite 9999 leaves but never came"),
        ({"gone": [0, 0]}, ":4: sprite 0 leaves twice"),
        ({"set": [[0, "ghost", 0, 0, 1, 1, 0, 0]]}, ":4: the header lacks type 'ghost'"),
        ({"set": [[0, "avatar", 0, 0, 1, 1, 0, 0]]}, ":4: sprite 0 changes type"),
        ({"set": [[0, "wall", 0, 0, 1, 1, 0, 0]] * 2}, ":4: sprite 0 is listed twice"),
        ({"set": [[0, "wall", 2**40, 0, 1, 1, 0, 0]]}, ":4: Expected `int` <"),
        ({"set": [[-1, "wall", 0, 0, 1, 1, 0, 0]]}, ":4: sprite -1 has an id outside"),
        ({"score": "high"}, ":4: Expected `float`"),
        ({"outcome": "win"}, ":5: play goes on after the ending"),
    ],
)
def test_a_bad_trace_line_is_named(data, tmp_path, change, message):
    lines = trace_lines(data.episodes[0])
    lines[3] = json.dumps(json.loads(lines[3]) | change)
    (tmp_path / "bad.jsonl").write_text("\n".join(lines))
    with pytest.raises(fml.InputError, match=f"bad.jsonl{message}"):
        fml.load_dataset(tmp_path / "bad.jsonl")


def test_a_cut_off_or_huge_trace_is_refused(data, tmp_path, monkeypatch):
    packed = gzip.compress("\n".join(trace_lines(data.episodes[0])).encode())
    path = tmp_path / "cut.jsonl.gz"
    for length in random.Random(0).sample(range(len(packed) - 1), 20):
        path.write_bytes(packed[:length])
        with pytest.raises(fml.InputError, match=r"cut\.jsonl\.gz"):
            fml.load_dataset(path)
    path.write_bytes(packed)
    monkeypatch.setattr(traces, "MAX_CHARACTERS", 1000)
    with pytest.raises(fml.InputError, match="over 1,000 characters"):
        fml.load_dataset(path)


def test_a_java_trace_equals_its_replay_in_our_engine(shared):
    game = fml.load_game(shared / "vgdl/games/zelda.txt")
    for episode in fml.load_dataset(shared / "vgdl/traces/zelda").episodes:
        state = game.reset(episode.origin.level, episode.origin.seed)
        for seen in episode.observations(hidden=True):
            if seen.tick:
                state.step(seen.last_action)
        assert everything(seen) == everything(state.observe(hidden=True))


def test_a_manifest_that_drops_a_part_is_refused(tmp_path):
    data = fml.collect(fml.load_game("crates"), steps=9, policy="random")
    for _ in range(2):
        data.save(tmp_path, append=True)
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    (tmp_path / "manifest.json").write_text(json.dumps(manifest | {"parts": manifest["parts"][1:]}))
    with pytest.raises(fml.InputError, match=r"manifest\.json: does not match"):
        fml.load_dataset(tmp_path)


@pytest.mark.parametrize(
    "change", [{"width": None}, {"resources": [("key", None)]}, {"gone": [None]}]
)
def test_a_missing_value_is_refused(change):
    data = fml.collect(fml.load_game("crates"), steps=3, policy="random")
    table, file = pq.read_table(io.BytesIO(parquet.encode(data.episodes, 0))), io.BytesIO()
    rows = table.to_pylist()
    pq.write_table(pa.Table.from_pylist([rows[0] | change, *rows[1:]], table.schema), file)
    with pytest.raises(fml.InputError, match=f"{next(iter(change))} lacks a value"):
        parquet.decode(file.getvalue(), "here")

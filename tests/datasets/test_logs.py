import json

import gymnasium
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fml
from support.small_worlds import Corridor

CLEAN = """episode,step,x,light,action,reward,done
a,0,0.5,red,go,1,0
a,1,1.5,green,stop,0,0
a,2,2.25,red,go,-2,1
b,0,7,red,go,0,0
b,1,8,red,stop,3,0
"""
HEADER, *ROWS = CLEAN.splitlines()


@pytest.fixture
def load(tmp_path):
    def load(text, **columns):
        (tmp_path / "log.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return fml.load_dataset(tmp_path / "log.csv", columns=columns)

    return load


def test_rows_become_transitions(load):
    table = load(CLEAN).to_frame()
    assert table["next_x"].fillna(-1).tolist() == [1.5, 2.25, -1, 8, -1]
    assert table["light"].tolist() == ["red", "green", "red", "red", "red"]
    assert table["reward"].tolist() == [1, 0, -2, 0, 3]
    assert table["terminated"].tolist() == [False, False, True, False, False]
    assert table["truncated"].tolist() == [False, False, False, False, True]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("b,0", HEADER + "\nb,0"),
        "\n".join(
            [f"Unnamed: 0,{HEADER}", *(f"{number},{row}" for number, row in enumerate(ROWS))]
        ),
        CLEAN.replace(",", ", "),
        CLEAN.replace("go,-2", "Go,-2").replace("2.25,red", "2.25,RED"),
        CLEAN.replace(",0\n", ",\n"),
        CLEAN.replace("episode", "run"),
        "# " + CLEAN,
        "Lab log, March\n\n" + CLEAN.replace("b,0", ",,,,,,\n\n,,\nb,0"),
        CLEAN.replace("episode", "Episode").replace("done", "DONE"),
        CLEAN.replace(",0\n", ",FALSE\n").replace(",1\n", ",True\n"),
        "\n".join([HEADER, *(ROWS[it] for it in (2, 4, 0, 3, 1))]),
        "\n".join([f",{HEADER},", *(f"{number},{row}," for number, row in enumerate(ROWS))]),
    ],
)
def test_files_as_people_save_them(load, text):
    assert load(text).to_frame().equals(load(CLEAN).to_frame())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("1.5", ""), "line 3: x is empty"),
        ("Title\n\n" + CLEAN.replace("1.5", "NaN"), "line 5: x is"),
        (CLEAN.replace("1.5", "high"), "line 3: x is 'high', among numbers"),
        (CLEAN.replace("1.5", '"1,5"'), "line 3: x is '1,5', which may be misread"),
        (CLEAN.replace("1.5", "$1.5"), "line 3: x is '.1.5', which may be misread"),
        (CLEAN.replace("1.5", "inf"), "line 3: x is 'inf'"),
        (CLEAN.replace(",", ";").replace("1.5", "1,5"), "another decimal mark"),
        ("episode;action;x\n0;a;1.200\n0;a;950\n", "line 2: x is '1.200', where the mark may be"),
        (CLEAN.replace("a,1,", "a,0,"), "line 3: step is '0', as in line 2"),
        (CLEAN.replace("go,1,0", "go,1,1"), "line 2: done is '1', but its episode goes on"),
        (CLEAN.replace("go,1,0", "go,1,maybe"), "line 2: done is 'maybe'"),
        (CLEAN.replace("go,1,0", ",1,0"), "line 2: action is empty"),
        (CLEAN.replace("stop,0,0", "stop,0,"), "line 3: done is empty"),
        (CLEAN.replace("1.5", "1,5"), "line 3: 8 cells, where the header has 7"),
        ("episode,action,t\n0,a,20 °C\n0,a,21 °C\n0,a,9 °C", "without units"),
        ("episode,action,x,reward\n0,a,1,0\n0,,2,100", "line 3: reward is '100', in a row without"),
        (CLEAN.replace("action", "move"), "no column 'action'"),
        (CLEAN.replace("light", "X"), "two columns are called"),
        (CLEAN.replace("reward", "next_x"), "'light' has none"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (HEADER, "no rows"),
        ("", "empty"),
    ],
)
def test_what_could_be_misread_is_named(load, text, message):
    with pytest.raises(fml.InputError, match=message):
        load(text)


def test_nothing_is_learned_across_a_gap(load):
    with pytest.warns(UserWarning, match="line 3: step is '2', but the step before it is missing"):
        table = load(CLEAN.replace(ROWS[1] + "\n", "")).to_frame()
    assert table["next_x"].isna().tolist() == [True, True, False, True]


def test_next_columns_a_final_row_and_mapped_names(load):
    table = load(
        "run,move,x,Next_x,when\n0,a,1,2,noon\n0,a,5,6,one\n",
        episode="run",
        action="move",
        ignore="when",
    ).to_frame()
    assert table[["x", "next_x"]].to_numpy().tolist() == [[1, 2], [5, 6]]
    table = load("episode,action,x,terminated\n0,a,1,1\n0,,2,\n").to_frame()
    assert table[["next_x", "terminated"]].to_numpy().tolist() == [[2, True]]


@given(st.lists(st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=4), min_size=1, max_size=4))
def test_a_dataset_survives_its_table_parquet_and_its_folder(tmp_path_factory, episodes):
    rows = [(n, len(values) % 2, x, x / 3) for n, values in enumerate(episodes) for x in values]
    data = fml.load_dataset(pd.DataFrame(rows, columns=["episode", "action", "x", "reward"]))
    folder, table = tmp_path_factory.mktemp("log"), data.to_frame()
    assert table["x"].tolist() == [row[2] for row in rows]
    table.to_parquet(folder / "log.parquet")
    table.to_csv(folder / "log.csv")
    data.save(folder / "data")
    for name in ("log.parquet", "log.csv", "data"):
        assert fml.load_dataset(folder / name).to_frame().equals(table)


def test_the_commands_work_without_a_simulator(command, tmp_path):
    table = fml.collect(fml.load_game(Corridor), steps=600, policy="random").to_frame()
    table = table.drop(columns="next_s0").rename(columns={"s0": "cell", "episode": "run"})
    table.replace({"action": {"1": "back", "2": "on"}}).to_csv(tmp_path / "log.csv", index=False)
    mapped = "--column", "episode=run"
    assert "600 transitions" in command("fit", "log.csv", "--out", "m.fml", *mapped).out
    figures = json.loads(command("evaluate", "m.fml", "log.csv", "--json", *mapped).out)
    assert figures["exact"]["model"]["value"] == figures["endings"]["any"]["recall"]["value"] == 1
    assert "cell: rises by 1 when the action is" in command("explain", "m.fml").out
    for state in ("Cell=2", '{"cell": 2}', "2"):
        ran = command("plan", "m.fml", "--state", state, "--json")
        assert (json.loads(ran.out)["action"], ran.err) == ("on", "")
    unsure = command("plan", "m.fml", "--state", "2", "--planner", "random")
    assert "warning: other seeds choose" in unsure.err
    for state, message in (
        ("sell=2", "did you mean 'cell'"),
        ("cell=x", "give a number"),
        ("1,2", "once"),
    ):
        ran = command("plan", "m.fml", "--state", state)
        assert (ran.code, message in ran.err) == (2, True)


def test_a_missed_ending_in_a_last_row_is_not_exact(load):
    model = fml.TreeModel().fit(load("episode,action,x\n" + "0,a,1\n" * 9))
    test = load("episode,action,x,done\n5,a,1,0\n5,a,1,1\n")
    assert fml.evaluate(model, test).exact.model.value == 0.5


def test_texts_are_matched_by_name_between_logs(load):
    lights = ["amber", "green", "red"] * 20
    rows = "".join(f"0,wait,{light}\n" for light in lights)
    model = fml.TreeModel().fit(load("episode,action,light\n" + rows))
    test = load("episode,action,light\n1,wait,green\n1,wait,red\n")
    assert fml.evaluate(model, test).exact.model.value == 1


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_minari(tmp_path, monkeypatch):
    import minari
    from minari.data_collector import EpisodeBuffer

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    flags = {"terminations": [False, True], "truncations": [False, False]}
    buffer = EpisodeBuffer(
        observations=np.array([5, 6, 7]), actions=np.array([2, 2]), rewards=[-1, 10], **flags
    )
    spaces = {
        "observation_space": Corridor.observation_space,
        "action_space": Corridor.action_space,
    }
    dataset = minari.create_dataset_from_buffers("corridor/test-v0", [buffer], **spaces)
    for source in (dataset, "minari:corridor/test-v0", tmp_path / "corridor/test-v0"):
        table = fml.load_dataset(source).to_frame()[
            ["s0", "action", "reward", "next_s0", "terminated"]
        ]
        assert table.to_numpy().tolist() == [[5, "2", -1, 6, False], [6, "2", 10, 7, True]]
    spoiled = EpisodeBuffer(
        observations=np.array([5, 6]), actions=np.array([2, 2]), rewards=[-1, 10], **flags
    )
    minari.create_dataset_from_buffers("corridor/short-v0", [buffer, spoiled], **spaces)
    with pytest.raises(fml.InputError, match=r"episode 1: .* leave it out"):
        fml.load_dataset("minari:corridor/short-v0")
    pushes = EpisodeBuffer(
        observations=np.array([5, 6, 7]), actions=np.array([[-0.9], [0.2]]), rewards=[0, 1], **flags
    )
    spaces["action_space"] = gymnasium.spaces.Box(-1, 1, dtype=float)
    minari.create_dataset_from_buffers("corridor/real-v0", [pushes], **spaces)
    table = fml.load_dataset("minari:corridor/real-v0", columns={"bins": "-1:1:2"}).to_frame()
    assert table[["action", "reward"]].to_numpy().tolist() == [["-0.5", 0], ["0.5", 1]]
    with pytest.raises(fml.InputError, match="no Minari dataset here"):
        fml.load_dataset("minari:corridor/other-v0")


def test_both_encodings_of_an_accent_are_one_text(load):
    data = load("episode,x,action\na,caf\u00e9,go\na,cafe\u0301,go\n")
    assert data.to_frame()["x"].tolist() == ["caf\u00e9"] * 2


def test_the_commands_say_how_columns_were_read(command, tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN.replace("reward", "gain"))
    said = command("fit", "a.csv", "--out", "a.fml").err
    assert "Sensors: x, light, gain. The log shows no reward; see --column." in said
    assert command("fit", "a.csv", "--out", "b.fml", "--column", "reward=gain").code == 0
    assert command("evaluate", "b.fml", "a.csv").code == 0
    assert (
        "no sensor 'gain'" in command("evaluate", "b.fml", "a.csv", "--column", "sensor=gain").err
    )
    for mapping, hint in ("ignore=x,light", "its own --column"), ("ignore=action", "two roles"):
        assert hint in command("evaluate", "b.fml", "a.csv", "--column", mapping).err

"""Logs as RL code writes them: its names, arrays in cells, no episodes, and any container."""

import gzip
import json
from collections import namedtuple

import gymnasium
import numpy as np
import pandas as pd
import pytest

import fml
from support.paths import LOGS
from support.small_worlds import TAXI

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def play(name, steps=240, limit=25, reset="", seed=0):
    """Return a tidy log. `reset` adds what a vector environment writes at an ending."""
    env, rows, episode, tick = gymnasium.make(name, max_episode_steps=limit), [], 0, 0
    env.action_space.seed(seed)
    seen = env.reset(seed=seed)[0]
    for _ in range(steps):
        after, reward, terminated, truncated, _ = env.step(action := env.action_space.sample())
        start = env.reset()[0] if terminated or truncated else after
        logged = start if reset == "same step" else after
        rows.append((episode, tick, seen, action, float(reward), logged, terminated, truncated))
        ended = terminated or truncated
        if ended and reset == "next step":
            rows.append((episode + 1, -1, after, action, 0.0, start, False, False))
        seen, episode, tick = start, episode + ended, 0 if ended else tick + 1
    names = "episode", "step", "obs", "action", "reward", "next_obs", "terminated", "truncated"
    return pd.DataFrame(rows, columns=names)


CART = play("CartPole-v1")
LAKE = play("FrozenLake-v1", limit=8)


def content(source, **columns):
    """Return each episode's states, actions, rewards and ending."""
    episodes = fml.load_dataset(source, columns=columns).episodes
    return [
        (
            np.nan_to_num(it.states, nan=-9).round(5).tolist(),
            [it.space.actions[at] for at in it.actions],
            it.rewards.tolist(),
            it.terminated,
        )
        for it in episodes
    ]


def expected(log, with_next=True):
    return [
        (
            [
                np.ravel(it).astype(float).round(5).tolist()
                for it in (
                    *rows.obs,
                    rows.next_obs.iloc[-1] if with_next else rows.obs.iloc[0] * 0 - 9,
                )
            ],
            list(map(str, rows.action)),
            rows.reward.tolist(),
            rows.terminated.iloc[-1],
        )
        for _, rows in log.groupby("episode")
    ]


def transitions(episodes):
    return sorted(
        (states[at], action, rewards[at], states[at + 1], ended and at == len(actions) - 1)
        for states, actions, rewards, ended in episodes
        for at, action in enumerate(actions)
    )


def test_the_small_files():
    assert [len(it[1]) for it in content(LOGS / "no_episode.csv")] == [3, 3]
    assert content(LOGS / "next_by_other_name.csv")[0][0] == [[0], [1], [2], [1], [0], [1]]
    model = fml.TreeModel().fit(fml.load_dataset(LOGS / "array_cells.csv"))
    for action, after in ("0", [1.5, 1]), ("1", [1, 1.5]):
        assert model.start({"obs": [1, 1]}).predict(action).values.tolist() == pytest.approx(after)
    with pytest.raises(fml.InputError, match=r"in the header \(run, frames\)") as caught:
        fml.load_dataset(LOGS / "episode_in_a_cell.csv")
    assert len(str(caught.value)) < len(str(LOGS)) + 200


@pytest.mark.parametrize(
    "names",
    [
        "episode_id t s a r sp terminal timeout",
        "ep timestep state act rew state_next Terminated Truncated",
        "traj step observation actions rewards next_state terminals timeouts",
        "eps_id t obs action reward new_obs terminateds truncateds",
        "Episode Step currentState Action Reward nextState is_terminal TimeLimit.truncated",
        "episode step s_t a_t r_t s_t+1 terminated truncated",
        "episode step s a r s' terminated truncated",
        "episode step s a r s_ terminated truncated",
        "episode step obs act rew obs2 terminated truncated",
        "ep step state0 action R_t+1 state1 terminal1 truncated",
        "episode step start_state action immediate_reward end_state is_finished truncated",
        "episode step prev_state action reward state terminated truncated",
    ],
)
def test_the_usual_names(names):
    log = CART.set_axis(names.split(), axis=1).assign(epsilon=0.1, loss=np.nan, info="{}")
    assert content(log) == content(log.iloc[:, 1:]) == content(log.iloc[:, 2:]) == expected(CART)


@pytest.mark.parametrize("names", ["s{} sp{}", "obs_{} next_obs_{}", "x{} x{}_next", "s_{} ns_{}"])
def test_numbered_columns_find_their_next(names):
    log = CART.drop(columns=["obs", "next_obs"])
    for column, name in zip(("obs", "next_obs"), names.split(), strict=True):
        log[[name.format(at) for at in range(4)]] = np.stack(CART[column])
    assert content(log) == expected(CART)


def test_short_names_stay_sensors_beside_long_ones():
    log = pd.DataFrame({"episode": 0, "action": "go", "r": [3, 1], "x": [1, 5], "x'": [4, 2]})
    assert list(fml.load_dataset(log).to_frame())[6:9] == ["r", "x", "x'"]


def test_any_column_may_be_the_next_of_another():
    log = LAKE.rename(columns={"obs": "here", "next_obs": "there"})
    with pytest.raises(fml.InputError, match="--column next_here=there or --column sensor=there"):
        content(log)
    assert content(log, next_here="there") == expected(LAKE)
    assert len(content(log, sensor="there")[0][0][0]) == 2


PRINTERS = {
    "numpy": lambda it: np.array2string(it.astype(float), precision=17, max_line_width=30),
    "repr": lambda it: f"array({it.tolist()}, dtype=float32)",
    "json": lambda it: json.dumps(it.tolist()),
    "tuple": lambda it: str(tuple(it.tolist())),
    "scalars": lambda it: str(list(it.astype(float))),
    "torch": lambda it: f"tensor([{it.tolist()}], device='cuda:0')",
    "reset": lambda it: f"(array({it.tolist()}, dtype=float32), {{}})",
    "bare": lambda it: " ".join(map(str, it.tolist())),
    "dict": lambda it: str(dict(zip("wxyz", it.tolist(), strict=True))),
}


@pytest.mark.parametrize("printer", PRINTERS)
def test_arrays_however_they_were_printed(printer, tmp_path):
    log = CART.assign(**{it: CART[it].map(PRINTERS[printer]) for it in ("obs", "next_obs")})
    if printer == "torch":
        log = log.assign(action=[f"tensor([[{it}]])" for it in log.action], reward="tensor([1.])")
    log.to_csv(tmp_path / "log.csv", sep=";" if printer == "json" else ",")
    assert content(tmp_path / "log.csv") == expected(CART)


def test_tuples_may_hold_truths_and_words():
    log = pd.DataFrame({"state": ["(14, False, 'red')", "(9, True, 'blue')"], "action": "hit"})
    table = fml.load_dataset(log).to_frame()[["state_0", "state_1", "state_2"]]
    assert table.to_numpy().tolist() == [[14, 0, "red"], [9, 1, "blue"]]


def test_an_ending_may_have_no_next_state():
    log = CART.assign(next_obs=CART.next_obs.map(np.ndarray.tolist).mask(CART.terminated, "None"))
    for ours, right in zip(content(log.astype({"next_obs": str})), expected(CART), strict=True):
        assert ours[0] == ([*right[0][:-1], [-9] * 4] if right[3] else right[0])


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("[1, 2, 3]", r"row 7: obs is '\[1, 2, 3\]', of another shape"),
        ("[1, 2, 3, 4", "row 7: obs .* another shape"),
        ("[1 2 ... 4]", "row 7: obs .* shortened"),
        ("[1, 2, __import__('os'), 4]", "row 7: obs"),
        ("[1, nan, 3, 4]", "row 7: obs_1 is empty"),
    ],
)
def test_a_bad_array_is_named(cell, message):
    log = CART.assign(**{it: CART[it].map(PRINTERS["json"]) for it in ("obs", "next_obs")})
    log.loc[7, "obs"] = cell
    with pytest.raises(fml.InputError, match=message):
        fml.load_dataset(log)


@pytest.mark.parametrize("log", [CART, LAKE], ids=["real", "discrete"])
@pytest.mark.parametrize(
    "dropped",
    [
        "episode",
        "episode step",
        "episode step next_obs",
        "episode truncated",
        "episode truncated next_obs",
    ],
)
def test_episodes_are_found_without_their_column(log, dropped):
    right, log = expected(log, "next_obs" not in dropped), log.drop(columns=dropped.split())
    assert content(log) == content(log.rename(columns={"step": "t"})) == right
    if "step" in log or "next_obs" in log:
        backwards = log[::-1].reset_index(drop=True)
        assert content(backwards) == content(backwards.rename(columns={"step": "t"})) == right


def test_an_unmarked_cut_shows_in_the_next_state():
    assert content(CART.drop(columns=["episode", "step", "truncated"])) == expected(CART)


def test_a_column_that_may_name_episodes_is_asked_about_or_left_out():
    log = LAKE.drop(columns=["step", "next_obs"]).rename(columns={"episode": "game"})
    assert content(log) == expected(LAKE, with_next=False)
    with pytest.raises(fml.InputError, match="--column episode=game, or sensor="):
        content(log.drop(columns="truncated"))


@pytest.mark.parametrize("dropped", [["episode", "step"], []])
def test_environments_side_by_side_are_told_apart(dropped):
    logs = [play("CartPole-v1", 60, seed=it).assign(env_id=it) for it in range(3)]
    log = pd.concat(logs).sort_index(kind="stable").drop(columns=["next_obs", *dropped])
    right = [it for each in logs for it in expected(each, with_next=False)]
    assert sorted(content(log.reset_index(drop=True))) == sorted(right)


@pytest.mark.parametrize("name", ["CartPole-v1", "FrozenLake-v1", TAXI])
@pytest.mark.parametrize("seed", range(3))
def test_a_shuffled_buffer_keeps_every_transition(name, seed):
    log = play(name, 600, seed=seed)
    buffer = log.drop(columns="episode").sample(frac=1, random_state=seed, ignore_index=True)
    right = transitions(expected(log))
    assert transitions(content(buffer)) == transitions(content(buffer.iloc[:, 1:])) == right


@pytest.mark.parametrize("reset", ["same step", "next step"])
def test_resets_are_found_in_a_shuffled_buffer(reset):
    right = transitions(expected(play("CartPole-v1", 600, limit=500)))
    if reset == "same step":
        right = sorted((*it[:3], [-9] * 4, True) if it[4] else it for it in right)
    buffer = play("CartPole-v1", 600, limit=500, reset=reset).drop(columns=["episode", "step"])
    assert transitions(content(buffer.sample(frac=1, random_state=0))) == right


def d4rl(log):
    arrays = {"observations": np.stack(log.obs), "next_observations": np.stack(log.next_obs)}
    arrays |= {"actions": log.action.to_numpy()[:, None], "rewards": log.reward.to_numpy()}
    arrays |= {"terminals": log.terminated.to_numpy(), "timeouts": log.truncated.to_numpy()}
    return arrays | {"infos/qpos": np.ones((len(log), 2)), "metadata/algorithm": np.array("SAC")}


def test_tables_in_memory():
    Step = namedtuple("Step", list(CART))
    arrays = d4rl(CART)
    for source in (
        arrays,
        CART.to_dict("list"),
        CART.to_dict("records"),
        [Step(*it) for it in CART.values],
    ):
        assert content(source) == expected(CART)
    del arrays["next_observations"]
    assert content(arrays) == expected(CART, with_next=False)
    first = CART[CART.episode == 0]
    states = np.vstack([*first.obs, first.next_obs.iloc[-1]])
    one = {"obs": states, "acts": first.action, "rews": first.reward, "dones": first.terminated}
    assert content(one) == expected(first)


def save(log, path):
    lists = log.assign(**{it: log[it].map(np.ndarray.tolist) for it in ("obs", "next_obs")})
    match path.name.partition(".")[2].lower():
        case "csv.gz" | "csv":
            path.write_bytes(
                (gzip.compress if "gz" in path.name else bytes)(lists.to_csv().encode())
            )
        case "txt":
            lists.to_csv(path, sep="\t", index=False)
        case "jsonl" | "jsonl.gz":
            lists.assign(info=[{"lives": [3]}] * len(log)).to_json(
                path, orient="records", lines=True
            )
        case "json":
            lists.to_json(path, orient="records", indent=1)
        case "parquet":
            lists.to_parquet(path)
        case "npz":
            np.savez_compressed(path, **d4rl(log))
        case "xlsx":
            with pd.ExcelWriter(path) as book:
                pd.DataFrame({"notes": ["none"]}).to_excel(book, sheet_name="About")
                lists.astype({"obs": str, "next_obs": str}).to_excel(book, startrow=2, index=False)


@pytest.mark.parametrize(
    "suffix", ["CSV.gz", "txt", "jsonl", "jsonl.gz", "parquet", "json", "npz", "xlsx"]
)
def test_containers_and_folders_of_them(suffix, tmp_path):
    save(CART, path := tmp_path / f"log.{suffix}")
    assert content(path) == expected(CART)
    assert fml.load_dataset(path).games == ("log",)
    (folder := tmp_path / "logs").mkdir()
    (folder / "README.txt").write_text("Each file, of an episode, has an action in each row.")
    (folder / "summary.csv").write_text("episode,length\n0,12\n")
    few = CART[CART.episode < 3]
    for number, rows in few.groupby("episode"):
        save(rows.assign(episode=0), folder / f"{number}.{suffix}")
    assert suffix == "json" or content(folder) == expected(few)
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(fml.InputError, match=f"log.{suffix}") as caught:
        fml.load_dataset(path)
    assert len(str(caught.value)) < len(str(path)) + 250


def test_an_error_in_a_folder_names_its_file(tmp_path):
    for name, x in ("a", 1), ("b", "high"):
        (tmp_path / f"{name}.csv").write_text(f"x,action\n1,go\n{x},go\n2,go\n")
    with pytest.raises(fml.InputError, match=r"b\.csv, line 3: x is 'high'"):
        fml.load_dataset(tmp_path)


def test_pickles_and_other_encodings_are_refused(tmp_path):
    np.savez(tmp_path / "a.npz", actions=np.array([{}, {}]), obs=np.zeros(2))
    (tmp_path / "a.txt").write_text("x\taction\n1\tgo\n", "utf-16")
    (tmp_path / "a.jsonl").write_text('{"x": "é", "action": 1}\n', "latin-1")
    for name, message in ("a.npz", "pickled"), ("a.txt", "not UTF-8"), ("a.jsonl", "not UTF-8"):
        with pytest.raises(fml.InputError, match=message):
            fml.load_dataset(tmp_path / name)


def test_blank_flags_and_two_spellings():
    right, words = expected(LAKE), np.array(["left", "down", "right", "up"])
    blank = LAKE.assign(**{it: LAKE[it].map({True: "x"}) for it in ("terminated", "truncated")})
    assert content(blank) == content(blank.drop(columns=["episode", "step"])) == right
    named = LAKE.assign(action=words[LAKE.action])
    mixed = named.assign(action=named.action.where(named.index % 7 > 0, named.action.str.title()))
    assert content(mixed) == content(named)


@pytest.mark.parametrize(
    "times",
    [
        pd.date_range("2026-01-25", periods=len(LAKE)).strftime("%d.%m.%Y"),
        pd.date_range("2026-01-25", periods=len(LAKE), freq="MS"),
        1_770_000_000 + 60 * np.arange(len(LAKE)),
        0.02 * np.arange(len(LAKE)),
    ],
)
def test_a_time_may_be_the_step(times):
    log, right = LAKE.drop(columns="next_obs").assign(step=times), expected(LAKE, with_next=False)
    assert sorted(content(log.sample(frac=1, random_state=0))) == sorted(right)
    assert content(log.drop(columns="episode")[::-1])[::-1] in (right, right[::-1])
    gap = LAKE.index[(LAKE.step == 2) & ~LAKE.terminated][0]
    assert len(content(log.drop(gap))) == len(right) + 1


@pytest.mark.parametrize(
    ("cells", "separator", "numbers"),
    [
        (['"1,234.5"', '"2,000"', "7"], ",", [1234.5, 2000, 7]),
        (['"1,234,567"', '"2,000"', "7"], ",", [1234567, 2000, 7]),
        (["1.234,5", "2.000", "7"], ";", [1234.5, 2000, 7]),
        (["1 234,5", "-2\u00a0000", "0,25"], "\t", [1234.5, -2000, 0.25]),
        (["1'234.5", "2'000", "1.125"], ";", [1234.5, 2000, 1.125]),
        (['"1,234"', "7"], ",", None),
        (["1.234", "7"], ";", None),
    ],
)
def test_marks_for_thousands(cells, separator, numbers, tmp_path):
    path = tmp_path / "log.csv"
    path.write_text(
        "".join(
            f"{a}{separator}{x}\n" for a, x in [("action", "x"), *zip("aaa", cells, strict=False)]
        )
    )
    if numbers:
        assert fml.load_dataset(path).to_frame().x.tolist() == numbers
        return
    with pytest.raises(fml.InputError, match=r"line 2: .* --column decimal=\."):
        fml.load_dataset(path)
    firsts = {content(path, decimal=mark)[0][0][0][0] for mark in ".,"}
    assert firsts == {1.234, 1234}


def test_real_actions_are_cut_into_bins_that_a_model_remembers():
    log = play("Pendulum-v1")
    with pytest.raises(fml.InputError, match="--column bins=COUNT"):
        fml.load_dataset(log)
    data = fml.load_dataset(log, columns={"bins": "-2:2:4"})
    assert data.to_frame().action.astype(float).tolist() == [it[0] // 1 + 0.5 for it in log.action]
    model = fml.TreeModel().fit(data := fml.load_dataset(log, columns={"bins": 3}))
    few = fml.load_dataset(log[:5], like=model)
    assert few.to_frame().action.equals(data.to_frame().action[:5])
    for bins in "0", "3,3", "1:0:2", "64", "x":
        with pytest.raises(fml.InputError, match="bins"):
            fml.load_dataset(log, columns={"bins": bins})


def test_a_missing_next_state_or_not_done_is_an_ending():
    log = play("CartPole-v1", limit=500).drop(columns=["episode", "step", "truncated"])
    right = [(it[1], it[3]) for it in content(log)]
    ended = log.pop("terminated")
    for other in log.assign(next_obs=log.next_obs.mask(ended, None)), log.assign(not_done=~ended):
        assert [(it[1], it[3]) for it in content(other)] == right


def test_endings_that_are_a_row_late_are_asked_about():
    log = play("CartPole-v1", limit=500)
    late = {
        "obs": np.stack(log.obs),
        "actions": log.action,
        "rewards": log.reward,
        "values": log.step,
    }
    late["dones"] = log.terminated.shift(fill_value=False)
    with pytest.raises(fml.InputError, match="--column episode_start=dones or"):
        content(late)
    assert [it[:3] for it in content(late, episode_start="dones")] == [
        it[:3] for it in expected(log, False)
    ]


@pytest.mark.parametrize(
    "names",
    [
        "S I R D",
        "T T1",
        "s sp",
        "o o2",
        "state state2",
        "x gap gap_next",
        "x actor",
        "x worker",
        "x terminal",
        "x ACT",
    ],
)
def test_names_do_not_overrule_the_cells_of_a_plain_log(names):
    log = LAKE[["episode", "step", "action"]].copy()
    log[names.split()] = np.random.default_rng(0).integers(4, size=(len(log), len(names.split())))
    data = fml.load_dataset(log)
    assert [it.name for it in data.episodes[0].space.sensors] == names.split()
    assert len(data.episodes) == LAKE.episode.nunique()


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        (["000000102", "100000102"], [0, 0, 0, 0, 0, 0, 1, 0, 2]),
        (["1,1", "1,10"], [1, 1]),
        (["['X', ' ']", "['O', 'X']"], ["X", "blank"]),
        (["(3, 'light rain', np.True_)", "(4, 'sun', np.False_)"], [3, "light rain", 1]),
        ([np.array([["X"], ["O"]])] * 2, ["X", "O"]),
    ],
)
def test_states_as_tabular_code_writes_them(cells, first):
    table = fml.load_dataset(pd.DataFrame({"state": cells, "action": 0})).to_frame()
    assert table.filter(regex="^state").iloc[0].tolist() == first


def test_records_of_whole_episodes_and_a_buffer_that_is_not_full():
    lists = CART.assign(**{it: CART[it].map(np.ndarray.tolist) for it in ("obs", "next_obs")})
    assert content(lists.groupby("episode").agg(list).reset_index()) == expected(CART)
    arrays = {name: it for name, it in d4rl(CART).items() if it.ndim}
    padded = {name: np.concatenate([it, np.zeros_like(it)]) for name, it in arrays.items()}
    assert content(padded) == expected(CART)


def test_what_numpy_saves_as_text(tmp_path):
    columns = LAKE[["obs", "action", "reward", "next_obs", "terminated", "truncated"]]
    np.savetxt(tmp_path / "log.txt", columns.astype(float), header="s a r sp terminal timeout")
    assert content(tmp_path / "log.txt") == expected(LAKE)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,action,reward\n1,a,(1.9)\n3,b,2\n", r"line 2: reward is '\(1.9\)', which may be"),
        ("0,1,0,2\n2,1,1,3\n", "no header"),
        ("Patient ID,x,action\n" + "1,5,a\n2,6,b\n" * 3, "--column 'episode=Patient ID'"),
        (
            "episode,x,action\n"
            + "".join(f"0,{it % 7}.{it},a\n" for it in range(30))
            + "0,#DIV/0!,a",
            "line 32",
        ),
    ],
)
def test_more_that_could_be_misread(text, message, tmp_path):
    (tmp_path / "log.csv").write_text(text)
    with pytest.raises(fml.InputError, match=message):
        fml.load_dataset(tmp_path / "log.csv")


def test_the_stored_index_of_a_parquet_file_is_no_sensor(tmp_path):
    CART.sample(frac=1, random_state=0).to_parquet(path := tmp_path / "log.parquet")
    assert sorted(content(path), key=str) == sorted(expected(CART), key=str)


def test_episode_numbers_that_repeat_or_are_shuffled_do_no_harm():
    assert content(pd.concat([CART, CART], ignore_index=True)) == expected(CART) * 2
    shuffled = CART.drop(columns="step").sample(frac=1, random_state=0, ignore_index=True)
    assert transitions(content(shuffled)) == transitions(expected(CART))


def test_new_values_and_actions_of_several_columns():
    assert content(LAKE.rename(columns={"obs": "x", "next_obs": "new_x"})) == expected(LAKE)
    log = LAKE.assign(action_0=LAKE.action // 2, action_1=LAKE.action % 2).drop(columns="action")
    names = fml.load_dataset(log).to_frame().action
    assert names.tolist() == [f"{it // 2}/{it % 2}" for it in LAKE.action]


def column_file(folder, separator, **columns):
    pd.DataFrame({"action": "a", **columns}).to_csv(folder / "log.csv", sep=separator, index=False)
    return folder / "log.csv"


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("marks", [".,", ",."])
@pytest.mark.parametrize(
    "numbers", [[998, 999, 1000, 1001], [998, 999, 1001, 1002], [5, 12, 1200, 15000]]
)
def test_whole_numbers_that_pass_a_thousand_are_no_decimals(numbers, marks, separator, tmp_path):
    path = column_file(tmp_path, separator, x=[f"{it:,}".replace(",", marks[0]) for it in numbers])
    with pytest.raises(fml.InputError, match=r"log.csv, line 4: x is .* --column decimal=\."):
        fml.load_dataset(path)
    assert fml.load_dataset(path, columns={"decimal": marks[1]}).to_frame().x.tolist() == numbers


def test_decimals_elsewhere_do_not_turn_thousands_into_decimals(tmp_path):
    path = column_file(tmp_path, ",", x=["998", "999", "1.000", "1.001"], reward="0.5")
    with pytest.raises(fml.InputError, match=r"line 4: x is '1\.000'"):
        fml.load_dataset(path)


@pytest.mark.parametrize(
    "cells",
    ["1.000 1.001 998.000", "1.125 2 3.375", "0 1.250 2.500", "999 1.000 0.5", "1500 1.250 7"],
)
def test_three_decimals_are_decimals(cells, tmp_path):
    path = column_file(tmp_path, ",", x=cells.split())
    assert fml.load_dataset(path).to_frame().x.tolist() == list(map(float, cells.split()))


def test_episode_one_thousand_is_not_episode_one(tmp_path):
    path = column_file(tmp_path, ",", episode=["1", "999", "1.000"], x=[4, 2, 7])
    assert len(fml.load_dataset(path).episodes) == 3

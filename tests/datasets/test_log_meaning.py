"""Logs that could be misread: resets, bookkeeping, rows that come newest first, and many texts."""

import re
import uuid

import gymnasium
import numpy as np
import pandas as pd
import pytest

import fml
from support.paths import LOGS
from support.small_worlds import TAXI

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def read(log, **columns):
    return fml.load_dataset(log, columns=columns).to_frame()


def test_an_autoreset_log_gives_the_model_of_the_clean_one():
    with pytest.warns(UserWarning, match=r"line 5: an ending whose next_ values .* \(30 in all\)"):
        data = fml.load_dataset(LOGS / "autoreset.csv")
    clean = fml.load_dataset(LOGS / "autoreset_clean.csv")
    assert data.to_frame().equals(clean.to_frame())
    assert fml.TreeModel().fit(data).explain() == fml.TreeModel().fit(clean).explain()


def vector_log(name, mode, count, seed=0, steps=450):
    """Return what a loop over a vector environment writes; `junk` and `false` tell the truth."""
    name, _, limit = name.partition(" ")
    options = {"max_episode_steps": int(limit)} if limit else {}
    envs = gymnasium.vector.SyncVectorEnv(
        [lambda: gymnasium.make(name, **options)] * count, autoreset_mode=mode
    )
    envs.action_space.seed(seed)
    seen, rows = envs.reset(seed=seed)[0], []
    episodes, ended = np.arange(count), np.zeros(count, bool)
    for _ in range(steps // count):
        actions = envs.action_space.sample()
        after, rewards, terminated, truncated, _ = envs.step(actions)
        for env in range(count):
            done = terminated[env] or truncated[env]
            row = {"episode": episodes[env], "action": actions[env], "reward": rewards[env]}
            row |= {"terminated": terminated[env], "truncated": truncated[env]}
            row |= {"junk": ended[env] and mode == "NextStep", "false": done and mode == "SameStep"}
            for prefix, values in ("x", seen[env]), ("next_x", after[env]):
                row |= {f"{prefix}{at}": float(it) for at, it in enumerate(np.ravel(values))}
            rows.append(row)
            episodes[env], ended[env] = episodes.max() + 1 if done else episodes[env], done
        seen = after
    envs.close()
    return pd.DataFrame(rows)


def transitions(table):
    names = [it for it in table if re.fullmatch(r"(next_)?x\d|action|reward|terminated", it)]
    return sorted(table[sorted(names)].astype(float).fillna(-999).to_numpy().tolist())


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("mode", ["SameStep", "NextStep"])
@pytest.mark.parametrize(
    "name", ["CartPole-v1 20", "MountainCar-v0 30", "FrozenLake-v1 8", f"{TAXI} 25"]
)
def test_what_vector_environments_write_is_read_as_what_happened(name, mode, count):
    log = vector_log(name, mode, count)
    truth = log[~log.junk].copy()
    truth.loc[truth["false"], [it for it in log if it.startswith("next_")]] = np.nan
    assert transitions(read(log, ignore=["junk", "false"])) == transitions(truth)


@pytest.mark.parametrize("name", ["CartPole-v1", "FrozenLake-v1"])
def test_the_row_of_a_reset_is_found_without_next_columns(name):
    log = vector_log(name, "NextStep", 3).filter(regex="^(?!next_|false)")
    clean = read(log[~log.junk], ignore="junk")
    assert transitions(read(log, ignore="junk")) == transitions(clean)
    assert len(clean) == (~log.junk).sum()


def test_resets_are_found_where_cut_episodes_stop_near_the_starts():
    random, rows = np.random.default_rng(0), []
    for episode in range(60):
        x = random.uniform(0, 3)
        for step in range(14):
            action = random.choice([-1, 1, 2], p=[0.4, 0.3, 0.3])
            before, x = x, max(0, x + action)
            rows.append((episode, before, action, 1 * (x >= 9), x >= 9, step == 13, False))
            if x >= 9:
                break
        rows.append((episode + 1, x, 1, 0, False, False, True))
    names = ["episode", "x", "action", "reward", "terminated", "truncated", "junk"]
    log = pd.DataFrame(rows[:-1], columns=names)
    assert read(log, ignore="junk").equals(read(log[~log.junk], ignore="junk"))


def test_the_row_of_a_reset_may_close_the_episode_that_ended():
    log = vector_log("CartPole-v1", "NextStep", 1)
    late = log.assign(episode=log.episode - log.junk)
    assert transitions(read(late, ignore=["junk", "false"])) == transitions(log[~log.junk])


@pytest.mark.parametrize("name", ["CartPole-v1 20", "FrozenLake-v1", f"{TAXI} 5"])
def test_true_endings_keep_their_results(name):
    log = vector_log(name, "NextStep", 1).query("not junk")
    assert transitions(read(log, ignore=["junk", "false"])) == transitions(log)


def test_unmarked_endings_are_false_only_if_the_world_jumps_there():
    log = pd.read_csv(LOGS / "autoreset.csv").drop(columns="done")
    assert read(log).next_x.isna().sum() == 30
    moves = np.random.default_rng(0).choice([-1, 1], 200)
    x = np.cumsum([0.1, *(0.37 * moves)])
    days = pd.DataFrame({"episode": np.arange(200) // 20, "action": moves, "x": x[:-1]})
    days = days.assign(next_x=x[1:])
    for log in days, days.assign(truncated=np.arange(200) % 20 == 19):
        assert read(log).next_x.tolist() == x[1:].tolist()


def walk():
    """Six episodes of different lengths, in which `up` adds 1 to x, and `down` takes 2."""
    random, parts = np.random.default_rng(0), []
    for episode, length in enumerate([9, 12, 8, 11, 10, 7]):
        ups = random.random(length) < 0.6
        x = 10 + random.integers(9) + np.cumsum([0, *np.where(ups, 1, -2)[:-1]])
        columns = {"episode": episode, "x": x, "action": np.where(ups, "up", "down")}
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)


WALK = walk()
ROWS, STEPS = np.arange(len(WALK)), WALK.groupby("episode").cumcount().to_numpy()
IS_LAST = WALK.episode != WALK.episode.shift(-1)
TIMES = pd.Series(pd.date_range("2026-01-31 23:50", periods=len(WALK), freq="47s"))
DAYS = pd.Series(pd.date_range("2026-01-05", periods=len(WALK)))
CLOCKS = {
    "steps": STEPS,
    "steps from 1": STEPS + 1,
    "rows": ROWS,
    "frames": 5_000 + 4 * ROWS,
    "epoch seconds": 1.77e9 + ROWS * 0.37 + STEPS % 3 * 0.1,
    "epoch with ties": 1_770_000_000 + ROWS // 3,
    "epoch nanoseconds": 1_770_000_000 * 10**9 + ROWS * 10**7,
    "datetimes": TIMES,
    "ISO": TIMES.dt.strftime("%Y-%m-%dT%H:%M:%SZ"),
    "over midnight": TIMES.dt.strftime("%H:%M:%S"),
    "day first": DAYS.dt.strftime("%d.%m.%Y"),
    "month first": DAYS.dt.strftime("%m/%d/%Y"),
    "days in digits": DAYS.dt.strftime("%Y%m%d"),
    "seconds in digits": TIMES.dt.strftime("%Y%m%d%H%M%S"),
    "months": pd.date_range("2019-05-01", periods=len(WALK), freq="MS").strftime("%Y-%m"),
    "syslog over New Year": (TIMES - pd.Timedelta(days=31)).dt.strftime("%b %d %H:%M:%S"),
    "steps as texts": [f"step {it}" for it in STEPS],
    "month by name": DAYS.dt.strftime("%d %b %Y"),
}
IDS = {
    "uuids": [str(uuid.uuid5(uuid.NAMESPACE_OID, str(it))) for it in ROWS],
    "uuids of episodes": [uuid.uuid5(uuid.NAMESPACE_OID, str(it)).hex for it in WALK.episode],
    "texts": [f"request {it}" for it in ROWS],
    "random numbers": np.random.default_rng(0).integers(2**40, size=len(ROWS)),
}


@pytest.mark.parametrize("kind", [*CLOCKS, *IDS])
def test_bookkeeping_is_no_sensor_under_any_name(kind, tmp_path):
    log = WALK.assign(zork=(CLOCKS | IDS)[kind])
    log.to_csv(tmp_path / "log.csv", sep=";" if kind == "day first" else ",")
    for source in log, tmp_path / "log.csv":
        with pytest.warns(UserWarning, match="left out of the sensors: 'zork'"):
            assert read(source).equals(read(WALK))


@pytest.mark.parametrize("kind", CLOCKS)
def test_rows_that_come_newest_first_are_read_upwards(kind):
    assert read(WALK.assign(zork=CLOCKS[kind])[::-1].reset_index(drop=True)).equals(read(WALK))


@pytest.mark.parametrize(
    "clock",
    [
        *({"zork": it} for it in CLOCKS.values()),
        {"zork": 1990 + STEPS},
        {"year": 1990 + STEPS + 3 * WALK.episode % 4},
        {"zork": 0.5 * STEPS + ROWS % 3 * 0.1},
        {"zork": np.cumsum(1 + ROWS % 5)},
        {"zork": IDS["texts"]},
    ],
)
def test_episodes_that_each_come_newest_first_are_never_read_backwards(clock):
    log = WALK.assign(**clock)[::-1].sort_values("episode", kind="stable").reset_index(drop=True)
    try:
        table = read(log)
    except fml.InputError:
        table = read(log, order="newest-first")
    assert table[list(read(WALK))].equals(read(WALK))


def test_numbers_of_orders_are_ids():
    numbers = np.random.default_rng(0).choice(10**6, len(WALK), replace=False)
    assert read(WALK.assign(order_no=numbers)).equals(read(WALK))


def test_a_short_log_has_its_bookkeeping_too():
    log = WALK.groupby("episode").head(2).head(4)
    assert read(log.assign(id=[7, 9, 11, 13], zork=[5, 6, 7, 8], env=3)).equals(read(log))


def test_the_step_may_be_called_t():
    table = read(LOGS / "newest_first.csv")
    assert table[["x", "next_x"]].fillna(0).to_numpy().tolist() == [[10, 11], [11, 12], [12, 0]]
    assert "t" not in table
    shuffled = WALK.assign(t=STEPS).sample(frac=1, random_state=0).sort_values("episode")
    assert read(shuffled).equals(read(WALK))


def test_endings_and_next_columns_tell_the_order():
    for log in WALK.assign(done=IS_LAST), read(WALK).drop(columns=["step", "truncated"]):
        backwards = log.sort_index(ascending=False).sort_values("episode", kind="stable")
        assert read(backwards.reset_index(drop=True)).equals(read(log))


@pytest.mark.parametrize(
    "values",
    [
        STEPS + 20 + 7 * WALK.episode % 5,  # an age
        50 - STEPS,  # fuel
        np.cumsum(1 + (WALK.action == "up")),  # an odometer
        (WALK.action == "up").groupby(WALK.episode).cumsum(),
        np.cumsum(np.random.default_rng(0).random(len(WALK))),
        0.5 * STEPS,
        3 * WALK.episode + 40,  # a goal
    ],
)
def test_a_sensor_that_happens_to_rise_or_fall_stays(values):
    assert read(WALK.assign(zork=values)).zork.tolist() == list(values)


def test_a_countdown_is_a_sensor_where_the_order_is_known():
    left = WALK.groupby("episode").cumcount(ascending=False)
    for log in WALK.assign(time=left, done=IS_LAST), WALK.assign(time=left, step=STEPS):
        assert read(log).time.tolist() == left.tolist()


@pytest.mark.parametrize(
    ("log", "options"),
    [
        (WALK.assign(zork=STEPS)[::-1].sort_values("episode", kind="stable"), {"step": "zork"}),
        (WALK.assign(zork=np.random.default_rng(0).permutation(ROWS)), {"order": "oldest-first"}),
        (WALK.assign(zork=STEPS).query("episode == 0")[::-1], {"step": "zork"}),
        (WALK.assign(zork=TIMES.sample(frac=1, random_state=0).array), {"order": "oldest-first"}),
    ],
)
def test_an_unclear_order_is_refused_with_the_option_that_settles_it(log, options):
    ((key, value),), log = options.items(), log.reset_index(drop=True)
    with pytest.raises(fml.InputError, match=f"--column {key}={value}"):
        read(log)
    assert read(log, **options).equals(read(WALK[WALK.episode.isin(log.episode)]))


def test_falling_numbers_of_episodes_need_the_actions_to_agree():
    assert read(WALK[::-1].reset_index(drop=True)).equals(read(WALK))
    idle = WALK.assign(action="wait")
    with pytest.raises(fml.InputError, match="--column order=newest-first"):
        read(idle[::-1].reset_index(drop=True))
    assert read(idle[::-1].reset_index(drop=True), order="newest-first").equals(read(idle))


def test_flags_written_a_row_late_do_not_turn_a_log_round():
    with pytest.raises(fml.InputError, match="mark each episode's last row"):
        read(WALK.assign(done=IS_LAST.shift(fill_value=False)))


def test_a_count_that_may_be_a_sensor_is_refused_until_it_is_named(command, tmp_path):
    for log in WALK.assign(h=STEPS, action="up"), WALK.assign(h=STEPS, reward=1 * (STEPS == 3)):
        with pytest.raises(fml.InputError, match="--column step=h or --column sensor=h"):
            read(log)
    log.to_csv(tmp_path / "log.csv")
    ran = command("fit", "log.csv", "--out", "m.fml", "--column", "sensor=h")
    assert "Sensors: x, h." in ran.err


def test_explain_names_many_texts():
    rules = fml.TreeModel().fit(fml.load_dataset(LOGS / "many_texts.csv")).explain()
    assert re.search(r"reward: is 1 when (the next )?room is between room_f. and room_j. ", rules)
    said = [*rules.splitlines(), *rules.to_frame(idle=True).conditions, rules.to_dot()]
    assert not any(re.search(r"room (is|becomes) (at|above|\d)", it) for it in said)


def test_explain_gives_no_difference_of_texts():
    lights = np.random.default_rng(0).choice(["amber", "green", "red"], 400)
    switches = np.cumsum(np.append(0, lights[1:] != lights[:-1])) % 2
    log = pd.DataFrame({"episode": 0, "action": "wait", "light": lights, "switches": switches})
    assert "and light changes" in fml.TreeModel().fit(fml.load_dataset(log)).explain()


@pytest.mark.parametrize("count", [2, 12])
def test_a_real_law_may_differ_by_a_text(count):
    random, roads = np.random.default_rng(0), np.array(list("abcdefghijkl"))
    kinds, speed = random.integers(count, size=1_000), random.uniform(0, 20, 1_000)
    pushes, icy = random.integers(2, size=1_000), kinds % 2
    log = pd.DataFrame({"episode": range(1_000), "road": roads[kinds], "speed": speed})
    log = log.assign(action=pushes, reward=0.1 * speed - 1.5 * icy * pushes, next_road=log.road)
    log = log.assign(next_speed=speed * np.where(icy, 0.9, 0.5) + pushes)
    model = fml.TreeModel().fit(fml.load_dataset(log))
    for road, right in ("a", (6, 1)), ("b", (10, -0.5)):
        after = model.start({"road": road, "speed": 10}).predict("1")
        assert (after.sensors["speed"], after.score) == pytest.approx(right, abs=0.01)
    assert "[road is " in str(model.explain())

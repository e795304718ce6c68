"""Shards, merging, forecasts, and a Dask cluster on loopback."""

import json
import os
import signal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import fml
from fml.experiments.game_sets import parse_shard
from fml.experiments.plan import make_plan
from fml.experiments.scheduler import Chunker
from fml.results.store import Played

SMALL = {"games": ["crates", "keyhunt"], "agents": ["random"], "levels": [0, 1], "episodes": 3}
KEY = ["game", "agent", "model", "level", "seed"]


def results(comparison):
    table = comparison.episodes.sort_values(KEY)[[*KEY, "outcome", "score", "ticks", "calls"]]
    return table.astype(str).to_numpy().tolist()


@pytest.fixture(scope="module")
def plan():
    return make_plan(
        ["crates", "keyhunt"], ["rhea", "random"], "true", [0, 1, 2], 1, 0, None, None, Path()
    )


@given(st.integers(1, 7), st.integers(1, 9), st.integers(0, 1))
def test_shards_part_the_episodes(plan, episodes, parts, base):
    whole = plan._replace(episodes=episodes)
    shards = [whole._replace(shard=parse_shard(f"{base + it}/{parts}")) for it in range(parts)]
    keys = [[job.key for job in shard.jobs()] for shard in shards]
    assert [shard.size() for shard in shards] == list(map(len, keys))
    assert sorted(key for part in keys for key in part) == sorted(job.key for job in whole.jobs())


def test_short_episodes_are_sent_together(plan):
    jobs, chunker = list(plan._replace(episodes=2).jobs()), Chunker(seconds=1.0)
    assert {len(chunk) for chunk in chunker.chunks(jobs)} == {1}
    chunker.note((job, Played(None, 0, 0.3)) for job in jobs)
    chunks = list(chunker.chunks(jobs))
    assert ({len(it) for it in chunks}, [job for it in chunks for job in it]) == ({3}, jobs)


@pytest.mark.slow
def test_merged_shards_equal_the_whole_and_other_settings_are_refused(command, tmp_path):
    whole = fml.compare(**SMALL, workers=1, out="whole.sqlite")
    for part in (1, 2):
        fml.compare(**SMALL, workers=1, shard=f"{part}/2", out=f"{part}.sqlite")
    assert command("merge", "1.sqlite", "2.sqlite", "1.sqlite", "--out", "all.sqlite").code == 0
    assert results(fml.load_comparison("all.sqlite")) == results(whole)
    assert "exists already" in command("merge", "1.sqlite", "--out", "all.sqlite").err
    for name, other in (("seed", {"seed": 1}), ("agent", {"agents": {"random": "onestep"}})):
        fml.compare(**SMALL | other | {"episodes": 1}, workers=1, out=f"{name}.sqlite")
        ran = command("merge", "1.sqlite", f"{name}.sqlite", "--out", "mixed.sqlite")
        assert (ran.code, f"the {name}" in ran.err) == (2, True)
    assert not (tmp_path / "mixed.sqlite").exists()

    options = (
        "compare",
        "crates",
        "keyhunt",
        "--agent",
        "random",
        "--levels",
        "0-1",
        "--dry-run",
        "--json",
    )
    stored = json.loads(command(*options, "--out", "all.sqlite").out)
    assert (stored["episodes"], stored["missing"], stored["trials"]) == (20, 8, 0)
    fresh = json.loads(command(*options, "--out", "new.sqlite").out)
    assert (fresh["missing"], fresh["trials"], fresh["seconds"] > 0) == (20, 20, True)
    assert not (tmp_path / "new.sqlite").exists()


def test_collect_shards_its_games(command, tmp_path):
    command("collect", "crates", "keyhunt", "--steps", 20, "--shard", "2/2", "--out", "d")
    assert [it.name for it in (tmp_path / "d").iterdir()] == ["keyhunt"]
    assert "write I/N" in command("collect", "crates", "--shard", "3/2", "--out", "d").err


@pytest.mark.slow
def test_a_cluster_gives_the_local_results_though_a_worker_is_killed(command, tmp_path):
    from distributed import Client, LocalCluster

    options = SMALL | {"agents": ["rhea", "random"], "levels": [3], "calls": 30}
    options["models"] = ["true", "tree,steps=300"]
    local = fml.compare(**options)
    network = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **network) as cluster, Client(cluster) as client:
        victims = [min(client.run(os.getpid).values())]

        def progress(done, total):
            if done > 2 and victims:  # the fits come first
                os.kill(victims.pop(), signal.SIGKILL)

        remote = fml.compare(**options, cluster=client, progress=progress)
        assert not victims
        assert results(remote) == results(local) == results(fml.load_comparison(remote.path))

        game = fml.load_game("crates")
        data = fml.collect(game, steps=50, cluster=client)
        assert data.to_frame().equals(fml.collect(game, steps=50).to_frame())
        run = "run", "crates", "keyhunt", "--steps", 300, "--calls", 10, "--episodes", 1
        assert command(*run, "--out", "far", "--cluster", cluster.scheduler_address).code == 0
        assert command(*run, "--out", "near", "--workers", 1).code == 0
        for name in ("results.json", "model.fml"):
            assert (tmp_path / "far/crates" / name).read_bytes() == (
                tmp_path / "near/crates" / name
            ).read_bytes()
        ran = command(*run, "--seed", 1, "--out", "far", "--cluster", cluster.scheduler_address)
        assert "far/crates: made with other settings" in ran.err

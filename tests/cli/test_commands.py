import json
import os
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest

import fml
from fml.experiments import jobs, training
from fml.games.registry import files_of, find_game
from support.episodes import content, write_traces
from support.processes import files, in_new_process

SMALL = ["--steps", "1500", "--calls", "100", "--episodes", "2"]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """The folder and the JSON of a small run on one worker."""
    folder = tmp_path_factory.mktemp("run")
    out, err = in_new_process(
        "run", "gallery", "--out", folder, *SMALL, "--workers", 1, "--json"
    ).communicate()
    assert out, err
    return folder, json.loads(out)


def test_run_prints_json_and_leaves_all_its_files(finished):
    folder, printed = finished
    stored = json.loads((folder / "results.json").read_text())
    assert list(printed["agents"]) == ["learned", "true", "random"]
    for name, agent in printed["agents"].items():
        played = stored["played"][name]
        assert agent["episodes"] == len(played) == 4
        assert agent["wins"] == sum(it["outcome"] == "win" for it in played)
        assert agent["mean_score"] == sum(it["score"] for it in played) / 4
        assert [(it["level"], it["seed"]) for it in played] == [
            (it["level"], it["seed"]) for it in stored["played"]["true"]
        ]
    assert fml.load_dataset(folder / "dataset").levels == (0, 1, 2)
    assert fml.load_model(folder / "model.fml").train_levels == (0, 1, 2)
    assert printed["evaluation"]["levels"] == [3, 4]
    assert "gallery" in (folder / "report.html").read_text()


@pytest.mark.slow
def test_any_process_and_worker_count_gives_the_same_files(finished, command, tmp_path):
    ran = command("run", "gallery", *SMALL, "--workers", 3)
    assert ran.code == 0
    assert all(word in ran.out for word in ("nothing changes", "learned", "random", "Retention"))
    assert files(tmp_path / "out/gallery") == files(finished[0])


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("when", ["dataset/frames", "model.fml"])
def test_a_stopped_run_resumes_to_the_same_files(finished, command, tmp_path, stop, when):
    child = in_new_process("run", "gallery", "--out", tmp_path, *SMALL)
    while not (tmp_path / when).exists() and child.poll() is None:
        time.sleep(0.005)
    child.send_signal(stop)
    _, err = child.communicate()
    assert child.returncode == (130 if stop == signal.SIGINT else -stop)
    assert "Traceback" not in err
    assert command("run", "gallery", "--out", tmp_path, *SMALL).code == 0
    assert files(tmp_path) == files(finished[0])


@pytest.mark.slow
def test_a_rerun_plays_only_the_missing_episodes(finished, command, tmp_path, monkeypatch):
    shutil.copytree(finished[0], tmp_path / "run")
    path, played = tmp_path / "run/results.json", []
    stored = json.loads(path.read_text()) | {"summary": None}
    missing = stored["played"]["learned"].pop(1)
    path.write_text(json.dumps(stored))
    monkeypatch.setattr(jobs, "play", lambda *a, **k: played.append(k["seed"]) or fml.play(*a, **k))
    monkeypatch.setattr(fml.TreeModel, "fit", lambda *_, **__: pytest.fail("fitted again"))
    assert command("run", "gallery", "--out", "run", *SMALL).code == 0
    assert played == [missing["seed"]]
    assert files(tmp_path / "run") == files(finished[0])


@pytest.mark.slow
@pytest.mark.parametrize("lost", ["results.json", "model.fml", "report.html"])
def test_a_lost_file_or_a_cut_off_report_is_made_again(finished, command, tmp_path, lost):
    shutil.copytree(finished[0], tmp_path / "run")
    (tmp_path / "run/report.html").write_text("<!doctype html><ht")
    (tmp_path / "run" / lost).unlink()
    assert command("run", "gallery", "--out", "run", *SMALL).code == 0
    assert files(tmp_path / "run") == files(finished[0])


@pytest.mark.slow
def test_a_run_plays_stores_and_names_the_chosen_planner(command, tmp_path):
    small = "run", "gallery", "--out", "run", "--steps", 300, "--episodes", 1, "--planner"
    assert "rhea at 60 calls" in command(*small, "rhea,length=4,calls=60").out
    stored = json.loads((tmp_path / "run/results.json").read_text())
    settings, episode = stored["settings"], stored["played"]["true"][0]
    planner = fml.RHEA(calls=60, length=4, seed=episode["seed"])
    assert (settings["planner"], settings["calls"]) == ("rhea", 60)
    assert {"calls": 60, "ms": None, **settings["planner_options"]} == planner.settings
    game = fml.load_game("gallery")
    again = fml.play(game, planner, level=episode["level"], seed=episode["seed"])
    assert list(again.actions) == episode["actions"]
    report = (tmp_path / "run/report.html").read_text()
    assert "planner, rhea," in report
    assert "population=5, length=4" in report
    assert command(*small, "RHEA,length=4", "--calls", 60).code == 0
    assert "(length 4, not 5)" in command(*small, "rhea,length=5,calls=60").err


def test_a_run_takes_the_random_planner_too(command):
    ran = command("run", "gallery", "--steps", 300, "--planner", "random", "--json")
    agents = json.loads(ran.out)["agents"]
    assert agents["learned"] == agents["true"] == agents["random"]


def test_a_tree_does_not_change_the_episode_and_replaces_a_file_only_if_asked(command, tmp_path):
    line = "play", "gallery", "--planner", "olets", "--calls", 50, "--json"
    (tmp_path / "tree.html").write_text("old")
    assert command(*line, "--tree", "tree.html", "--overwrite").out == command(*line).out
    assert "olets at 50 calls a move" in (tmp_path / "tree.html").read_text()


@pytest.mark.slow
def test_a_run_refuses_a_model_of_other_data(finished, command, tmp_path, fitted):
    shutil.copytree(finished[0], tmp_path / "run")
    fitted("gallery")[1].save(tmp_path / "run/model.fml", overwrite=True)
    ran = command("run", "gallery", "--out", "run", *SMALL)
    assert (ran.code, "not fitted on this run's dataset" in ran.err) == (2, True)


@pytest.mark.slow
def test_collect_fit_evaluate_and_play_work_together(command, tmp_path):
    def printed(*arguments):
        return json.loads(command(*arguments, "--json").out)

    assert (
        printed("collect", "keyhunt", "--out", "logs", "--levels", "0-4", "--steps", 5000)[
            "transitions"
        ]
        == 5000
    )
    assert printed("fit", "logs", "--levels", "0-2", "--out", "m.fml")["levels"] == [0, 1, 2]
    on_logs, on_game = (
        printed("evaluate", "m.fml", "logs"),
        printed("evaluate", "m.fml", "keyhunt", "--steps", 300),
    )
    assert on_logs["levels"] == on_game["levels"] == [3, 4]
    assert on_logs["exact"]["model"]["value"] > 0.98 > on_logs["exact"]["nothing_changes"]["value"]
    assert (on_logs["ceiling"], on_game["ceiling"]["value"]) == (None, 1)
    learned = printed("play", "keyhunt", "--model", "m.fml", "--levels", "3,4")
    assert (learned["agent"], learned["wins"], learned["episodes"]) == ("learned", 2, 2)
    assert printed("play", "keyhunt", "--planner", "random", "--level", 3)["wins"] == 0
    assert " of 1" in command("play", "keyhunt", "--ms", 1).out

    write_traces(fml.load_dataset("logs").select(levels=[0]), tmp_path / "traces")
    assert command("fit", "traces", "--out", "m.fml", "--overwrite").code == 0
    assert "level 0" in command("evaluate", "m.fml", "traces").out


@pytest.mark.slow
def test_several_learners_get_a_model_or_a_run_each(finished, command):
    data = finished[0] / "dataset"
    ran = command("fit", data, "--out", "m.fml", "--learner", "tree,rules,max_conditions=2")
    assert ran.code == 0, ran.err
    assert type(fml.load_model("m-tree.fml")) is fml.TreeModel
    assert fml.load_model("m-rules,max_conditions=2.fml").settings["max_conditions"] == 2

    learners = ["--learner", "rules", "--learner", "knowledge-base"]
    tiny = ["--steps", 300, "--calls", 20, "--episodes", 1, "--json"]
    runs = json.loads(command("run", "keyhunt", *learners, *tiny).out)["learners"]
    models = [fml.load_model(f"{run['out']}/model.fml") for run in runs.values()]
    assert [it.learner for it in models] == list(runs) == ["rules", "knowledge-base"]
    assert content(models[0].data_) == content(models[1].data_)

    recipe = "rules,steps=300,max_inputs=5"
    ran = command("compare", "keyhunt", "--agent", "mcts", "--model", recipe, *tiny[2:])
    assert "rules,max_inputs=5,steps=300" in ran.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "keyhunt", "--learner", "rule"], "did you mean 'rules'"),
        (["compare", "keyhunt", "--learner", "bayes,search=tabu"], "choose from hill-climbing, pc"),
        (["fit", "data", "--out", "m", "--learner", "rules,max_inputs=0"], "max_inputs is 0"),
        (["explain", "m.fml", "--type", "crate"], "--export FILE.bif"),
        (["explain", "m.fml", "--export", "a.png"], ".csv, .dot or .bif"),
    ],
)
def test_bad_learners_and_exports_get_one_line(command, arguments, message):
    ran = command(*arguments)
    assert (ran.code, ran.err.count("\n")) == (2, 1)
    assert message in ran.err


def test_explain_prints_and_exports(finished, command, tmp_path):
    model = finished[0] / "model.fml"
    rules = fml.load_model(model).explain()
    assert command("explain", model, "--all", "--export", "g.dot").out.strip() == rules
    assert (tmp_path / "g.dot").read_text() == rules.to_dot()
    assert "exists already" in command("explain", model, "--export", "g.dot").err
    shown = json.loads(command("explain", model, "--json", "--export", "r.csv").out)
    assert len(shown["rules"]) == (tmp_path / "r.csv").read_text().count("\n") - 1
    assert "--learner bayes" in command("explain", model, "--export", "a.bif", "--type", "x").err
    assert "avatar: move needs action" in command("explain", model, "--decompose").out


def test_play_reports_learning_apart_and_saves_it_only_if_asked(finished, command, tmp_path):
    shutil.copy(finished[0] / "model.fml", tmp_path / "m.fml")
    before = files(tmp_path)
    line = "play", "gallery", "--model", "m.fml", "--levels", "3-4", "--calls", 30
    printed = json.loads(command(*line, "--learn", "--json").out)
    assert files(tmp_path) == before
    assert printed["frozen"] == json.loads(command(*line, "--json").out) | {"agent": "frozen"}
    assert printed["agent"] == "learning"
    assert printed["refits"] == sum(it["refits"] for it in printed["played"])
    seeds = ([it["seed"] for it in agent["played"]] for agent in (printed, printed["frozen"]))
    assert next(seeds) == next(seeds)

    shown = command(*line, "--learn", "--save-model", "wiser.fml").out
    assert all(word in shown for word in ("frozen", "learning", "refits"))
    assert len(fml.load_model("wiser.fml").data_) == 1500 + 2 * printed["mean_ticks"]


@pytest.mark.slow
def test_a_timed_run_stores_what_it_did_and_resumes(command, tmp_path, monkeypatch):
    line = "run", "gallery", "--out", "run", "--minutes", 60, "--steps", 300, "--episodes", 1
    line += "--calls", 30
    monkeypatch.setattr("fml.experiments.pipeline.evaluate", partial(fml.evaluate, steps=50))
    with monkeypatch.context() as patch:
        patch.setattr(fml.TreeModel, "fit", lambda *_, **__: signal.default_int_handler(2, None))
        assert command(*line).code == 130
    printed = json.loads(command(*line, "--json").out)
    made, data = printed["training"], fml.load_dataset("run/dataset")
    assert (printed["settings"]["minutes"], data.levels) == (60, (0, 1, 2))
    assert (made["transitions"], made["episodes"]) == (len(data), len(data.episodes))
    assert "of 3600 seconds" in (tmp_path / "run/report.html").read_text()

    whole = files(tmp_path)
    monkeypatch.setattr(training, "explore", lambda *_: pytest.fail("collected again"))
    (tmp_path / "run/model.fml").unlink()
    assert f"{len(data)} transitions" in command(*line).out
    shutil.rmtree(tmp_path / "run/dataset")
    assert command(*line).code == 0
    assert files(tmp_path) == whole
    (tmp_path / "run/results.json").unlink()
    assert "part of another run" in command(*line).err


def test_games_lists_the_bundled_ones(command):
    listed = json.loads(command("games", "--json").out)["games"]
    assert len(listed) >= 8
    assert all(game["name"] in command("games").out for game in listed)


def test_help_and_import_load_no_heavy_library():
    script = (
        "import sys, fml.cli; sys.argv = ['fml', '--help']\n"
        "try: fml.cli.main()\n"
        "finally: print(sorted({'numba', 'sklearn', 'numpy', 'pandas'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout.split()[-1]) == (0, "[]")
    assert all(
        name in done.stdout for name in ("run", "collect", "fit", "evaluate", "play", "games")
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run keyhnt", "unknown game 'keyhnt'; did you mean 'keyhunt'"),
        ("run broken.txt", "broken.txt:1"),
        ("run keyhunt --test-levels 7", "no level 7"),
        ("run keyhunt --train-levels 0-3 --test-levels 3", "levels of their own"),
        ("run keyhunt --train-levels 2-0", "write them like"),
        ("run keyhunt --steps 0", "steps is 0"),
        ("run keyhunt --steps many", "--steps"),
        ("run keyhunt --calls 5 --ms 5", "one kind of budget"),
        ("run keyhunt --workers 0", "workers is 0"),
        ("run keyhunt --frobnicate", "--frobnicate"),
        ("run keyhunt --out run", "run: made with other settings (game 'gallery', not 'keyhunt'"),
        ("run gallery --out run --steps 1500 --episodes 2", "(calls 100, not 900)"),
        ("run keyhunt --out .", "holds other files"),
        ("run keyhunt --out broken.txt", "this is a file"),
        ("run keyhunt --out broken.txt/deeper", "broken.txt/deeper"),
        ("collect keyhunt --out run/dataset", "other settings"),
        ("collect keyhunt --out new --policy greedy", "choose from explore, random"),
        ("collect keyhunt --out .", "holds other files"),
        ("fit run --out new.fml", "give its dataset"),
        ("fit run/dataset --out run --overwrite", "a folder"),
        ("fit absent --out new.fml", "absent: no such file or folder"),
        ("fit empty --out new.fml", "empty: holds no transitions"),
        ("fit run/dataset --out run/model.fml", "--overwrite"),
        ("fit run/dataset --levels 4 --out new.fml", "no episode of level 4"),
        ("evaluate cut.fml gallery", "cut.fml: not a model, or a damaged one"),
        ("evaluate run/model.fml galery", "did you mean 'gallery'"),
        ("play keyhunt --model absent.fml", "absent.fml: no such file"),
        ("play keyhunt --level 9", "no level 9"),
        ("play keyhunt --calls 0", "calls is 0"),
        ("play keyhunt --planner mtcs", "did you mean 'mcts'"),
        ("play keyhunt --planner rhea,lenght=3", "did you mean 'length'"),
        ("run keyhunt --planner rhea,length=0", "length is 0"),
        ("run gallery --out run --planner rhea", "planner 'mcts', not 'rhea'"),
        ("play keyhunt --tree broken.txt", "--overwrite"),
        ("play keyhunt --tree run --overwrite", "a folder"),
        ("play keyhunt --tree broken.txt/new.html", "is a file, not a folder"),
        ("play keyhunt --tree new.html --episodes 2", "one episode"),
        ("play keyhunt --tree new.html --planner random", "has no tree"),
        ("play keyhunt --tree new.html --human", "--tree"),
        ("play keyhunt --tree new --gif new", "two names"),
        ("play keyhunt --learn", "give one with --model"),
        ("play gallery --model run/model.fml --learn --tree new.html", "--tree or --learn"),
        ("play gallery --model run/model.fml --learn --planner random", "uses no model"),
        ("play gallery --model run/model.fml --save-model new.fml", "add --learn"),
        ("play gallery --model run/model.fml --learn --save-model run/model.fml", "--overwrite"),
        ("play gallery --model run/model.fml --learn --save-model new --gif new", "two names"),
        ("run keyhunt --minutes 0", "minutes is 0"),
        ("run keyhunt --minutes nan", "minutes is nan"),
        ("run gallery --out run --minutes 5", "minutes None, not 5.0"),
        ("dance", "dance"),
    ],
)
def test_bad_input_gets_one_line_and_loses_nothing(finished, command, tmp_path, line, message):
    shutil.copytree(finished[0], tmp_path / "run")
    (tmp_path / "cut.fml").write_bytes((tmp_path / "run/model.fml").read_bytes()[:500])
    (tmp_path / "broken.txt").write_text("BasicGame\n  InteractionSet\n    avatar wall > explode\n")
    (tmp_path / "broken_lvl0.txt").write_text("wAw")
    fml.Dataset().save(tmp_path / "empty")
    before = files(tmp_path), sorted(tmp_path.iterdir())
    ran = command(*line.split())
    assert (ran.code, ran.out) == (2, "")
    assert ran.err.startswith("error: ")
    assert ran.err.count("\n") == 1
    assert message in ran.err
    assert (files(tmp_path), sorted(tmp_path.iterdir())) == before


@pytest.mark.slow
def test_a_game_in_the_making(command, tmp_path):
    crates, small = find_game("crates"), ("--steps", 50, "--calls", 5, "--episodes", 1)
    shutil.copy(crates, tmp_path / "mine.txt")
    shutil.copy(crates.with_stem("crates_lvl0"), tmp_path / "mine_lvl0.txt")
    assert "add mine_lvl1.txt" in command("run", "mine.txt", *small).err
    level = Path(shutil.copy(crates.with_stem("crates_lvl1"), tmp_path / "mine_lvl1.txt"))
    settings = json.loads(command("run", "mine.txt", *small, "--json").out)["settings"]
    assert (settings["train_levels"], settings["test_levels"]) == ([0], [1])
    assert "give out/mine/model.fml" in command("explain", "out/mine").err
    recipe = "--agent", "mcts", "--model", "tree,steps=50", "--workers", 1, *small[2:]
    assert command("compare", "mine.txt", *recipe).code == 0
    assert fml.load_comparison("out/compare.sqlite").episodes.level.tolist() == [1]
    level.write_text(level.read_text() + "\n")
    checked = command("check", "mine.txt").out
    assert ("the empty last line counts as a row" in checked, "padded" in checked) == (True, False)
    assert "other rules, levels, endings" in command("run", "mine.txt", *small).err
    assert "see `fml run --help`" in command("run", "mine.txt", "--overwrite").err


def test_a_game_called_two_dots_is_collected_inside_the_folder(command):
    rules, level = files_of(find_game("crates"))[:2]
    shutil.copy(rules, "...txt"), shutil.copy(level, ".._lvl0.txt")
    small = "--steps", 3, "--policy", "random", "--workers", 1
    assert command("collect", "...txt", "crates", *small, "--out", "a/b").code == 0
    assert (os.listdir("a"), len(list(Path("a/b").glob("*/manifest.json")))) == (["b"], 2)


def test_play_says_which_search_played(command):
    line = ["play", "gym:FrozenLake-v1", "--calls", "20", "--max-ticks", "3"]
    record = json.loads(command(*line, "--json").out)
    (episode,) = record["played"]
    assert record["algorithms"] == episode["algorithms"]
    ((name, moves),) = record["algorithms"].items()
    assert (moves, name != "tree search") == (episode["ticks"], True)
    assert f"by {name}" in command(*line).out


@pytest.mark.parametrize(("name", "resumes"), [("learn", True), ("tune", True), ("play", False)])
def test_ctrl_c_says_whether_the_command_resumes(name, resumes, command, monkeypatch):
    monkeypatch.setattr("fml.cli.app", lambda **options: 130)
    assert ("The same command resumes." in command(name).err) == resumes

import random
import zipfile

import pytest

import fml
from fml.models import storage
from support.episodes import content, everything
from support.spoiling import edit_model, in_place


@pytest.fixture
def saved(fitted, tmp_path):
    fitted("gallery")[1].save(tmp_path / "gallery.fml")
    return tmp_path / "gallery.fml"


def rewrite(path, edit):
    """Edit a model's description, leaving the zip itself sound."""
    edit_model(path, path, in_place(edit))


def rollout(model, game):
    model_state = model.start(game.reset(3).observe(), seed=5)
    for action in ["USE", "LEFT", "NIL", "RIGHT"] * 10:
        model_state.step(action)
    return everything(model_state.observe())


def test_a_loaded_model_plays_alike_and_has_its_transitions(fitted, saved):
    game, model = fitted("gallery")
    loaded = fml.load_model(saved)
    assert rollout(loaded, game) == rollout(model, game)
    assert content(loaded.data_.select(levels=[1])) == content(model.data_.select(levels=[1]))


def test_saving_never_overwrites_unasked(fitted, saved):
    before, (_, other) = saved.read_bytes(), fitted("crates")
    with pytest.raises(fml.InputError, match="exists already"):
        other.save(saved)
    assert saved.read_bytes() == before
    other.save(saved, overwrite=True)
    assert fml.load_model(saved).data_.games == ("crates",)


def test_older_sensors_are_refitted_with_a_notice(fitted, saved):
    game, model = fitted("gallery")
    rewrite(saved, lambda it: it.update(sensors_version=0, fitted={"another": "layout"}))
    with pytest.warns(UserWarning, match="older sensors"):
        assert rollout(fml.load_model(saved), game) == rollout(model, game)


def test_random_damage_is_refused_or_harmless(fitted, saved):
    game, model = fitted("gallery")
    whole, rng, refusals = saved.read_bytes(), random.Random(0), []
    for trial in range(120):
        place = rng.randrange(len(whole)) if trial % 2 else len(whole) - rng.randint(1, 200)
        rest = bytes([whole[place] ^ 1 << rng.randrange(8)]) + whole[place + 1 :]
        saved.write_bytes(whole[:place] + (rest if trial % 3 else b""))
        try:
            loaded = fml.load_model(saved)
        except fml.InputError as error:
            refusals.append(str(error))
        else:
            assert rollout(loaded, game) == rollout(model, game)
    assert len(refusals) > 80
    assert all(it.startswith(str(saved)) and "\n" not in it for it in refusals)


def first(description, kind):
    return next(node for tree in description["fitted"]["trees"] for node in tree if node[0] == kind)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda it: it.update(version=2), "model format 2.*upgrade fml"),
        (lambda it: it.update(sensors_version=99), "upgrade fml"),
        (lambda it: it.update(learner="oracle"), "learner 'oracle'"),
        (lambda it: it["transitions"].append("absent"), "damaged"),
        (lambda it: it["fitted"]["trees"].pop(), "do not match"),
        (lambda it: it["fitted"]["schema"]["types"].clear(), "damaged"),
        (lambda it: it["fitted"]["schema"]["births"][0].update(child=60), "a type is unknown"),
        (lambda it: [t.update(name="a") for t in it["fitted"]["schema"]["types"]], "one name"),
        (lambda it: it["settings"].update(depth=3), "unknown option 'depth'"),
        (lambda it: it["fitted"]["schema"]["summaries"].pop(), "do not match"),
        (lambda it: it["fitted"]["schema"]["summaries"][0]["rules"][0][0].append(99), "malformed"),
        (lambda it: it["fitted"]["schema"]["summaries"][0]["totals"].update({0: -1}), "damaged"),
        (lambda it: first(it, "Leaf")[2].__setitem__(0, 0.01), "malformed"),
        (lambda it: first(it, "Split").__setitem__(3, 0), "malformed"),
        (lambda it: first(it, "Split").__setitem__(4, 10**6), "malformed"),
        (lambda it: first(it, "Split")[1].__setitem__(0, 20 | 200 << 8), "malformed"),
        (lambda it: first(it, "Split")[1].__setitem__(0, 27 | 200 << 15), "malformed"),
        (lambda it: first(it, "Leaf")[1].__setitem__(0, 5000), "malformed"),
    ],
)
def test_an_edited_model_never_reaches_compiled_code(saved, edit, message):
    rewrite(saved, edit)
    with pytest.raises(fml.InputError, match=message):
        fml.load_model(saved)


def test_a_file_that_unpacks_past_the_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr(storage, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(fml.InputError, match="over 1,000 bytes unpacked"):
        fml.load_model(saved)


def test_a_harmless_looking_edit_is_refused(saved, tmp_path):
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(tmp_path / "new.fml", "w") as new:
        for name in old.namelist():
            new.writestr(
                name,
                old.read(name).replace(b'"duck"', b'"drake"') if "json" in name else old.read(name),
            )
    with pytest.raises(fml.InputError, match="changed after it was saved"):
        fml.load_model(tmp_path / "new.fml")

"""A spoiled file is read, or refused in one line. `support.fuzzing` does the same for longer."""

import pytest

from support.fuzzing import READERS, is_refused


def test_a_spoiled_game_plays_or_is_refused(tmp_path):
    assert {is_refused("vgdl", tmp_path, seed) for seed in range(400)} == {True, False}


@pytest.mark.slow
@pytest.mark.parametrize("reader", [name for name in READERS if name != "vgdl"])
def test_spoiled_files_cause_no_crash(reader, tmp_path):
    assert {is_refused(reader, tmp_path, seed) for seed in range(20)} == {True, False}

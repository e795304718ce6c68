"""A spoiled file is read, or refused in one line. `fuzzing.py` does the same for longer."""

import pytest

from fuzzing import READERS, is_refused


@pytest.mark.slow
@pytest.mark.parametrize("reader", READERS)
def test_spoiled_files_cause_no_crash(reader, tmp_path):
    refused = [is_refused(reader, tmp_path, seed) for seed in range(15)]
    assert any(refused)

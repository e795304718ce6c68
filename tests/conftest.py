import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("fml", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("fml")


@pytest.fixture(scope="session")
def unavailable():
    """Skip a test that lacks something, except in CI, where nothing may be lacking."""
    return pytest.fail if os.environ.get("CI") else pytest.skip


@pytest.fixture(scope="session")
def shared(unavailable):
    """The reference material beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "vgdl").is_dir():
        unavailable("needs the reference material in ../shared")
    return folder

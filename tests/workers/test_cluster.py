from types import SimpleNamespace

import pytest

import fml
from fml.workers import cluster


def test_a_clusters_worker_with_an_edited_fml_plays_nothing(edit_fml):
    ours = cluster.build_id()
    edit_fml("2")
    future = SimpleNamespace(result=lambda: cluster.perform(ours, b"", b""))
    with pytest.raises(fml.InputError, match="a worker has fml"):
        cluster.result_of(future, ours)

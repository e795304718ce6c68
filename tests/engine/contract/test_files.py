import os

from fml_engine.contract.files import write_atomically


def test_the_whole_content_is_on_disk_before_it_is_synced(tmp_path, monkeypatch):
    synced = []
    monkeypatch.setattr(os, "fsync", lambda file: synced.append(os.fstat(file).st_size))
    write_atomically(tmp_path / "small", b"abc")
    assert synced == [3]

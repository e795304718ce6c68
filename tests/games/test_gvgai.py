import hashlib
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import fml
from fml.games.gvgai import catalogue, fetching
from fml.games.registry import find_games

FILES = {"stroll.txt": b"BasicGame\n  SpriteSet\n", "stroll_lvl0.txt": b"wA"}


def archive(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as members:
        for name, data in files.items():
            members.writestr(f"GVGAI-1/examples/gridphysics/{name}", data)
    return content.getvalue()


@pytest.fixture
def serve(monkeypatch, tmp_path):
    """Return a function that offers bytes on a loopback server, and returns their URL."""
    monkeypatch.setenv("FML_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            content, cut = server.offer
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content[:cut])

    def offer(content, cut=None):
        server.offer = content, cut
        return f"http://127.0.0.1:{server.server_port}/games.zip"

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield offer
        server.shutdown()


@pytest.fixture
def small_catalogue(monkeypatch):
    digests = {name: hashlib.sha256(data).hexdigest() for name, data in FILES.items()}
    monkeypatch.setattr(catalogue, "digests", lambda: digests)


def stored(folder):
    return {it.name: it.read_bytes() for it in folder.rglob("[!.]*") if it.is_file()}


def test_installs_only_the_games_once_and_mends_them(serve, small_catalogue, tmp_path, caplog):
    with pytest.raises(fml.InputError, match="run `fml fetch`"):
        fml.load_game("stroll")
    content = archive(FILES | {"other.txt": b"x", "../../../../stroll.txt": b"outside"})
    folder = fml.fetch(url=serve(content))
    assert stored(tmp_path) == FILES
    assert "GPL-3.0" in caplog.text
    assert fml.load_game("stroll").levels == (0,)
    assert fml.fetch(url=serve(b"would fail")) == folder
    (folder / "stroll.txt").write_text("altered")
    fml.fetch(url=serve(content))
    assert stored(tmp_path) == FILES


@pytest.mark.parametrize(
    ("content", "cut", "message"),
    [
        (archive(FILES), 100, "the download failed"),
        (b"<html>", None, "not a zip archive"),
        (bytes(2_000), None, "larger than 1,000 bytes"),
        (archive(FILES | {"stroll_lvl0.txt": b"Aw"}), None, "lvl0.txt has the wrong digest"),
        (archive({f"../{name}": it for name, it in FILES.items()}), None, "is missing"),
    ],
    ids=["broken", "no zip", "too large", "wrong digest", "outside"],
)
def test_a_bad_download_installs_nothing(
    serve, small_catalogue, tmp_path, monkeypatch, content, cut, message
):
    monkeypatch.setattr(fetching, "MAX_ARCHIVE_BYTES", 1_000)
    with pytest.raises(fml.InputError, match=message):
        fml.fetch(url=serve(content, cut))
    assert not list(tmp_path.glob("cache/[!.]*"))


def test_fml_games_may_name_a_checkout(tmp_path, monkeypatch):
    zipfile.ZipFile(io.BytesIO(archive(FILES))).extractall(tmp_path)
    monkeypatch.setenv("FML_GAMES", str(tmp_path / "GVGAI-1"))
    assert fml.load_game("stroll").levels == (0,)
    monkeypatch.setenv("FML_GAMES", str(tmp_path / "absent"))
    with pytest.raises(fml.InputError, match="not a folder"):
        fml.load_game("stroll")


def test_the_real_files_pass_and_fill_the_suites(serve, shared):
    files = stored(shared / "vgdl/games")
    assert stored(fml.fetch(url=serve(archive(files)))) == files
    assert len(find_games(["all-122", "learning-30"])) == 124

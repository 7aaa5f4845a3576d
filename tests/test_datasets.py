"""The public data sets: reading them, finding them, and fetching them from a local server."""

import hashlib
import io
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from memnet_nb.data import datasets
from memnet_nb.data.datasets import load_babi, load_data, load_dialog
from memnet_nb.data.downloads import BABI, Archive


def packed_babi():
    story = b"".join(b"1 Ana went to room %d.\n2 Where is Ana?\t%d\t1\n" % (room, room) for room in range(10))
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for part in ("train", "test"):
            member = tarfile.TarInfo(f"{BABI.folder}/en/qa1_rooms_{part}.txt")
            member.size = len(story)
            tar.addfile(member, io.BytesIO(story))
    return packed.getvalue()


@pytest.fixture
def server(monkeypatch, tmp_path):
    """A local stand-in for bAbI's host, with an empty cache. Set `.body` to change what it sends."""
    archive = packed_babi()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests += 1
            self.send_response(200)
            self.send_header("Content-Length", str(len(archive)))
            self.end_headers()
            self.wfile.write(server.body)

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.body, server.requests, server.cache = archive, 0, tmp_path / "cache"
    url = f"http://127.0.0.1:{server.server_port}/babi.tar.gz"
    monkeypatch.setattr(datasets, "BABI", Archive(BABI.folder, url, hashlib.sha256(archive).hexdigest()))
    monkeypatch.setattr("pooch.os_cache", lambda name: server.cache)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("MEMNET_DATA", raising=False)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def test_a_download_happens_once(server):
    assert len(load_babi(1).test) == len(load_babi(1).test) == 10
    assert server.requests == 1
    assert [path.name for path in server.cache.iterdir()] == [BABI.folder]


def test_a_download_needs_no_tarfile_filter(server, monkeypatch):
    for name in ("extract", "extractall"):  # as before Python 3.11.4, they take no filter
        monkeypatch.setattr(tarfile.TarFile, name, lambda self, path: pytest.fail("unpacked without a filter"))
    assert len(load_babi(1).test) == 10


def test_the_folder_of_another_language(tmp_path):
    files = {"hn/qa1_kamre_train": 10, "hn/qa1_kamre_test": 3, "hn-10k/qa1_train": 20}
    for name, count in (files | {"hn-10k/qa1_valid": 4, "hn-10k/qa1_test": 3}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        stories = [f"1 Sita kamra {room} mein gayi.\n2 Sita kahan hai?\t{room}\t1\n" for room in range(count)]
        (tmp_path / f"{name}.txt").write_text("".join(stories))
    assert repr(load_babi(1, folder=tmp_path / "hn")) == "Dataset('babi-hn:1': 9 train, 1 valid, 3 test)"
    assert repr(load_babi(1, "10k", tmp_path / "hn")) == "Dataset('babi-hn-10k:1': 20 train, 4 valid, 3 test)"


@pytest.mark.parametrize(
    ("damage", "cause"), [(lambda body: body[::-1], "checksum"), (lambda body: body[:50], "transfer failed")]
)
def test_a_bad_download_leaves_nothing_and_can_be_repeated(server, damage, cause):
    whole, server.body = server.body, damage(server.body)
    with pytest.raises(OSError, match=cause):
        load_babi(1)
    assert list(server.cache.iterdir()) == []
    server.body = whole
    assert len(load_babi(1).test) == 10


def test_offline_says_what_to_fetch_and_where_to_put_it(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(OSError) as error:
        load_babi(1)
    assert all(part in str(error.value) for part in (datasets.BABI.url, str(server.cache / BABI.folder), "MEMNET_DATA"))


def test_a_folder_comes_before_the_variable_and_neither_downloads(server, monkeypatch, tmp_path):
    with tarfile.open(fileobj=io.BytesIO(server.body)) as tar:
        for member in tar:
            (tmp_path / member.name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / member.name).write_bytes(tar.extractfile(member).read())
    monkeypatch.setenv("MEMNET_DATA", str(tmp_path / "gone"))
    for folder in (tmp_path, tmp_path / BABI.folder, tmp_path / BABI.folder / "en"):
        assert len(load_babi(1, folder=folder).test) == 10
    with pytest.raises(FileNotFoundError, match="MEMNET_DATA"):
        load_babi(1)
    with pytest.raises(FileNotFoundError, match=r"qa3_\*train.txt in .*en-10k"):
        load_babi(3, size="10k", folder=tmp_path)
    assert server.requests == 0


@pytest.mark.parametrize(
    "name", ["babi:0", "babi:21", "babi:", "babi:1,x", "dialog:7", "dialog:1,2", "stories:x", "x:1"]
)
def test_wrong_names_are_refused_before_any_download(server, name):
    with pytest.raises((ValueError, FileNotFoundError), match=r"numbered|one at a time|kinds of story|neither a file"):
        load_data(name)
    assert server.requests == 0


@pytest.mark.filterwarnings("error")
def test_all_of_babi(data_folder):
    data = load_babi("all", folder=data_folder)
    assert len(data.train) + len(data.valid) == len(data.test) == 20_000
    for task in range(1, 21):
        assert 100 <= sum(example.task == f"babi:{task}" for example in data.valid) <= 110
    train, valid, test = ({example.story for example in part} for part in (data.train, data.valid, data.test))
    assert not (train & valid or train & test or valid & test)
    assert all(e.answer in e.facts[e.supporting[0]] for e in data.test if e.task == "babi:1")
    assert any("," in example.answer for example in data.test if example.task == "babi:8")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("task", "dialogs", "oov", "candidates"), [(4, 1000, 1000, 4212), (6, 1618, 0, 2407)])
def test_dialog_babi(data_folder, task, dialogs, oov, candidates):
    data = load_dialog(task, data_folder)
    assert [len({example.story for example in part}) for part in (data.train, data.test_oov)] == [dialogs, oov]
    assert len(data.candidates) == candidates
    assert any("knowledge" in example.speakers for example in data.train)

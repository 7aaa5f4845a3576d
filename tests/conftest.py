"""Fixtures for what a machine may lack: the data sets, pretrained vectors, a browser and Quarto."""

import os
import shutil
import subprocess
import sys
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec
from pathlib import Path
from threading import Thread
from urllib.parse import urlsplit

import pytest
from hypothesis import settings

ROOT = Path(__file__).parent.parent

# Torch reads this on import, here and in every process that a test starts. The models are too small for more threads.
os.environ["OMP_NUM_THREADS"] = "1"

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("repeatable")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file's tests share their trained models, so they run in one process; and so do all that build the site."""
    for item in items:
        group = "site" if item.path.name in ("test_docs.py", "test_browser.py") else item.path.relative_to(ROOT)
        if item.path.name != "test_notebooks.py":
            item.add_marker(pytest.mark.xdist_group(str(group)))


def need(found, reason):
    """Return `found`. Without it the test is skipped, or fails where MEMNET_NO_SKIPS is set."""
    if not found:
        (pytest.fail if os.environ.get("MEMNET_NO_SKIPS") else pytest.skip)(reason)
    return found


@pytest.fixture(scope="session")
def data_folder():
    """The folder that holds bAbI and dialog bAbI."""
    return Path(need(os.environ.get("MEMNET_DATA"), "set MEMNET_DATA to a folder with bAbI and dialog bAbI"))


@pytest.fixture(scope="session")
def minilm():
    """The name of the pretrained vectors, which are downloaded on first use."""
    need(find_spec("sentence_transformers"), "run `make vectors` to test with pretrained vectors")
    return "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture(scope="session")
def chromium():
    """The path of the browser."""
    names = [os.environ.get("MEMNET_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    return need(next(filter(None, map(shutil.which, names)), None), "put chromium on PATH, or set MEMNET_CHROMIUM")


@pytest.fixture(scope="module")
def browser(chromium):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def faults():
    """What went wrong in the browser. A test that expects a fault takes it off this list."""
    return []


@pytest.fixture
def page(browser, faults):
    """A browser page. An outside request (which is blocked) or a console error fails the test."""
    page = browser.new_page(viewport={"width": 1280, "height": 900})

    def block(route):
        faults.append(f"outside request: {route.request.url}")
        route.abort()

    page.route(lambda url: urlsplit(url).hostname not in (None, "localhost", "127.0.0.1"), block)
    page.on("console", lambda message: faults.append(message.text) if message.type == "error" else None)
    page.on("pageerror", lambda error: faults.append(str(error)))
    yield page
    page.close()
    assert faults == []


@pytest.fixture(scope="session")
def site():
    """The folder of the docs site, freshly built."""
    need(shutil.which("quarto"), "install Quarto to build the docs site")
    shutil.rmtree(ROOT / "_proc", ignore_errors=True)  # nbdev's cache does not notice a change to the package
    subprocess.run([Path(sys.executable).with_name("nbdev-docs")], cwd=ROOT, check=True)
    return ROOT / "_docs"


@pytest.fixture(scope="session")
def site_url(site):
    """The address of the site on a local server. Quarto's own scripts do not load from a file:// address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=site)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()

"""Run a notebook in a real JupyterLab, for the browser tests and the benchmark of the views."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager

import nbformat

PATIENCE = 120_000  # milliseconds; a busy machine is slow to start a kernel and import torch


@contextmanager
def serve(folder, *arguments):
    """Serve `folder` on a free local port, with none of the user's settings. Yields the address with its token."""
    home = folder / ".jupyter-home"
    places = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    news = home / "lab/user-settings/@jupyterlab/apputils-extension/notification.jupyterlab-settings"
    news.parent.mkdir(parents=True, exist_ok=True)
    news.write_text('{"fetchNews": "false"}')  # or a pop-up covers the views
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--LabApp.expose_app_in_browser=True",
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    with (folder / "server.log").open("w") as log:
        server = subprocess.Popen(
            [sys.executable, "-m", "jupyterlab", *options, *arguments],
            cwd=folder,
            env=os.environ | dict.fromkeys(places, str(home)),
            stdout=log,
            stderr=log,
        )
    try:
        deadline = time.monotonic() + PATIENCE / 1000
        while "is running at" not in (said := (folder / "server.log").read_text()):
            if server.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"JupyterLab did not start:\n{said}")
            time.sleep(0.2)
        info = json.loads(next(home.glob("jpserver-*.json")).read_text())
        yield f"{info['url']}lab/tree/{{}}?token={info['token']}&reset"
    finally:
        server.terminate()
        server.wait()


def write_notebook(path, cells):
    kernel = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel}), path)


def open_notebook(page, address, name):
    """Open a notebook, and wait for its kernel."""
    page.set_default_timeout(PATIENCE)
    page.goto(address.format(name))
    page.wait_for_function("window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'")
    page.evaluate("jupyterapp.shell.collapseLeft()")


def run_cells(page, folder, address, sources):
    """Open a new notebook of `sources` and run it. Returns a locator for each cell's output."""
    name = f"notebook{len(list(folder.glob('*.ipynb')))}.ipynb"
    cells = [nbformat.v4.new_code_cell(source) for source in [*sources, "print('all', 'done')"]]
    write_notebook(folder / name, cells)
    open_notebook(page, address, name)
    page.evaluate("() => { jupyterapp.commands.execute('notebook:run-all-cells') }")
    errors = page.locator(".jp-OutputArea-output:has-text('Traceback')")
    page.get_by_text("all done").or_(errors).first.wait_for(state="attached")
    assert errors.all_inner_texts() == []
    return [page.locator(".jp-CodeCell").nth(cell).locator(".jp-OutputArea") for cell in range(len(sources))]

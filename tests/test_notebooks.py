"""Every notebook runs, with its assertions. Two that pyproject.toml names run in real kernels, through nbmake."""

import multiprocessing
import os
import sys

import pytest
from conftest import ROOT
from execnb.shell import CaptureShell

ELSEWHERE = {".ipynb_checkpoints", "01_seven_steps.ipynb", "command_line.ipynb"}
NOTEBOOKS = sorted(path for path in ROOT.glob("nbs/**/*.ipynb") if ELSEWHERE.isdisjoint(path.parts))

# Starting a kernel and importing torch takes longer than most notebooks do. A fork of one such process does not.
if sys.platform == "linux":
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(
        ["execnb.shell", "matplotlib.pyplot", "memnet_nb.training.train", "pandas", "pytest", "torch._dynamo"]
    )
else:
    processes = multiprocessing.get_context("spawn")


def execute(path):
    os.chdir(path.parent)
    shell = CaptureShell(path.parent)
    try:
        shell.execute(path, exc_stop=True)
    except Exception:
        sys.exit(shell.prettytb(path))


def runs(path):
    process = processes.Process(target=execute, args=[path])
    process.start()
    process.join()
    return process.exitcode == 0


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_notebook_runs(path):
    assert runs(path)


def test_a_false_assertion_fails_its_notebook(tmp_path):
    text = (ROOT / "nbs/api/tables.ipynb").read_text("utf-8")
    (tmp_path / "tables.ipynb").write_text(text.replace('"assert ', '"assert not '), "utf-8")
    assert not runs(tmp_path / "tables.ipynb")

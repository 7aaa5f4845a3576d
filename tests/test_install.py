"""The package works when installed outside the checkout, from a wheel and from a git URL."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT, need


def run(*command, cwd, **variables):
    done = subprocess.run(command, cwd=cwd, env=os.environ | variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def clone(tmp_path):
    """The files that a build needs, as they stand now, without anything left by earlier builds."""
    folder = tmp_path / "clone"
    shutil.copytree(ROOT / "memnet_nb", folder / "memnet_nb", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "settings.ini", "setup.py", "MANIFEST.in", "LICENSE", "README.md"):
        shutil.copy(ROOT / name, folder)
    return folder


def wheel(clone):
    run(sys.executable, "-m", "build", "--no-isolation", cwd=clone)  # builds the wheel from the source archive
    return next(clone.glob("dist/*.whl"))


def git_url(clone):
    need(shutil.which("git"), "install git to test installing from a git URL")
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], ["commit", "--message", "Test"]):
        run(*git, *command, cwd=clone)
    return f"git+{clone.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_demo_runs_when_installed(source, clone, tmp_path):
    target = tmp_path / "installed"  # comes first on the path; torch and the rest are those already installed
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--target", target]
    run(sys.executable, "-m", "pip", "install", *options, source(clone), cwd=tmp_path)
    where = {"cwd": tmp_path, "PYTHONPATH": str(target)}
    assert run(sys.executable, "-c", "import memnet_nb; print(memnet_nb.__file__)", **where).startswith(str(target))

    result = json.loads(run(target / "bin" / "memnet", "demo", "--json", **where))
    assert result["answer"] == "garden" and result["accuracy"] > 0.95
    assert 'type="range"' in (tmp_path / result["page"]).read_text("utf-8")

    (tmp_path / "notes.md").write_text("# Leeds\nThe rent is high. Dana signed the lease.")
    found = json.loads(run(target / "bin" / "memnet", "find", "notes.md", "Who signed the lease?", "--json", **where))
    assert found["chain"] == [{"text": "Dana signed the lease.", "file": "notes.md", "heading": "Leeds"}]
    assert "HotpotQA" in (target / "memnet_nb/text/rules/NOTICE").read_text("utf-8")


@pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")
def test_make_refuses_an_old_python_and_leaves_nothing(tmp_path):
    need(shutil.which("make"), "install make to test the Makefile")
    for name in ("Makefile", "pyproject.toml", "settings.ini", "setup.py", "constraints.txt"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "old.py").write_text("import sys; sys.version_info = (3, 10, 13); exec(sys.argv[2])")
    done = subprocess.run(["make", f"PYTHON={sys.executable} old.py", "demo"], cwd=tmp_path, capture_output=True)
    assert done.returncode and b"needs Python 3.11" in done.stderr and not (tmp_path / ".venv").exists()


def test_nbdev_export_writes_the_modules(clone):
    shutil.copytree(ROOT / "nbs", clone / "nbs")
    (clone / "memnet_nb/data/text.py").unlink()
    run(Path(sys.executable).with_name("nbdev_export"), cwd=clone)
    check = "import memnet_nb.data.text as text; print(text.__file__, text.tokenize('Hi, Mary!'))"
    assert run(sys.executable, "-c", check, cwd=clone).strip() == f"{clone / 'memnet_nb/data/text.py'} ('hi', 'mary')"

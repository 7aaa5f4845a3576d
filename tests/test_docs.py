"""The README's code runs, the reference is complete, and no page or notebook has a broken link."""

import json
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path
from pkgutil import resolve_name
from urllib.parse import unquote, urlsplit

import nbformat
import pytest

import memnet_nb
from memnet_nb.cli.main import main
from memnet_nb.dev.reference import entries

ROOT = Path(__file__).parent.parent
TUTORIALS = sorted(ROOT.glob("nbs/tutorials/*.ipynb"))


def code_blocks(language, name="README.md"):
    blocks = re.findall(rf"^``` ?{language}\n(.*?)^```", (ROOT / name).read_text("utf-8"), re.M | re.S)
    assert blocks
    return blocks


def commands(program, name="README.md"):
    lines = [shlex.split(line, comments=True) for block in code_blocks("sh", name) for line in block.splitlines()]
    return [words[1:] for words in lines if words[0] == program]


def test_readme_python(tmp_path):
    checks = "assert trace.answer == model.ask('Mary ran to the garden.', 'Where is Mary?').answer == 'garden'\n"
    checks += "assert model.evaluate(data.test).accuracy > 0.95"
    subprocess.run([sys.executable, "-c", "\n".join([*code_blocks("python"), checks])], cwd=tmp_path, check=True)
    assert "garden" in (tmp_path / "milk.html").read_text("utf-8")


def test_readme_commands(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert [main(arguments) for arguments in commands("memnet")] == [0, 0, 0]
    assert "Answer: cellar" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["README.md", "CONTRIBUTING.md"])
def test_make_targets_exist(name):
    targets = {arguments[0] for arguments in commands("make", name)}
    assert targets and targets <= set(re.findall(r"^(\w+):", (ROOT / "Makefile").read_text("utf-8"), re.M))


def test_readme_figures_are_those_of_the_result_files(monkeypatch):
    monkeypatch.chdir(ROOT / "nbs")
    [source] = [cell.source for cell in nbformat.read("index.ipynb", 4).cells if "benchmarks/results" in cell.source]
    exec(source, names := {})
    readme = " ".join((ROOT / "README.md").read_text("utf-8").split())
    assert names["figures"] and [text for text in names["figures"].values() if text not in readme] == []


def test_readme_links():
    readme = (ROOT / "README.md").read_text("utf-8")
    headings = {"#" + title.lower().replace(" ", "-") for title in re.findall(r"^#+ (.*)", readme, re.M)}
    links = {link for link in re.findall(r'(?:\]\(|src=")([^)"]+)', readme) if not urlsplit(link).scheme}
    assert [link for link in links - headings if not (ROOT / link).is_file()] == []
    assert {path.relative_to(ROOT).as_posix() for path in TUTORIALS} <= links


def test_make_lab_serves_all_that_the_tutorials_link_to():
    command = re.search(r"jupyter lab --ServerApp.root_dir=(\S+)", (ROOT / "Makefile").read_text("utf-8"))
    served = (ROOT / command[1]).resolve()
    targets = {
        (path.parent / urlsplit(link).path).resolve()
        for path in TUTORIALS
        for cell in nbformat.read(path, 4).cells
        for link in re.findall(r"\]\(([^):#]+)[)#]", cell.source)
        if cell.cell_type == "markdown"
    }
    assert targets and [target for target in targets if not (target.is_file() and served in target.parents)] == []


def test_a_cell_of_the_first_tutorial_can_be_run_twice():
    names = {}
    for cell in nbformat.read(TUTORIALS[0], 4).cells:
        if "= train(" in cell.source:
            break
        if cell.cell_type == "code":
            exec(f"{cell.source}\n{cell.source}\ndraw = print", names)  # the pictures are slow, and change nothing
    assert names["last_context"].tolist() == pytest.approx(names["steps"].contexts[-1].tolist(), abs=1e-5)


@pytest.mark.parametrize("path", TUTORIALS, ids=lambda path: path.stem)
def test_solutions_are_folded_and_give_nothing_away(path):
    cells = nbformat.read(path, 4).cells
    exercises = "".join(cell.source + "\n" for cell in cells).partition("## Exercises")[2]
    solutions = [cell for cell in cells if cell.source.startswith('#| code-summary: "Solution')]
    assert len(solutions) == len(re.findall(r"^\d+\. ", exercises, re.M))
    for cell in solutions:
        assert "#| code-fold: true" in cell.source and cell.metadata.jupyter.source_hidden
        assert "assert " in cell.source and cell.outputs == []


def test_notebooks_are_stored_as_nbdev_clean_leaves_them(tmp_path):
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    copy = shutil.copytree(ROOT / "nbs", tmp_path / "nbs", ignore=shutil.ignore_patterns(".*"))
    subprocess.run([Path(sys.executable).with_name("nbdev-clean")], cwd=tmp_path, check=True)
    names = [path.relative_to(copy) for path in copy.rglob("*.ipynb")]
    changed = [name for name in names if (copy / name).read_text("utf-8") != (ROOT / "nbs" / name).read_text("utf-8")]
    assert names and changed == []


def test_reference_explains_every_entry_and_argument():
    sections = runpy.run_path(str(ROOT / "nbs/api/index.qmd.py"))["SECTIONS"]
    listed = [resolve_name(f"memnet_nb.{path}") for paths in sections.values() for path in paths.split()]
    unexplained = []
    for entry in (entry for definition in listed for entry in entries(definition)):
        unexplained += [entry.name] * (not entry.summary)
        unexplained += [f"{entry.name}({each.name})" for each in entry.arguments if not each.comment]
    assert unexplained == []


def test_reference_says_which_presets_take_a_setting(capsys):
    runpy.run_path(str(ROOT / "nbs/api/index.qmd.py"))
    meanings = dict(re.findall(r"^`(\w+)` .*\n: (.*)", capsys.readouterr().out.split("### ")[2], re.M))
    assert meanings["seeking"].endswith("*Only `slots`.*") and "`paper`" in meanings["rate"]


class Page(HTMLParser):
    """The anchors of a page, what it links to, and what it loads."""

    def __init__(self, path):
        super().__init__()
        self.anchors, self.links, self.loads = {""}, set(), set()
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        for name, value in attributes:
            if name == "id":
                self.anchors.add(value)
            elif name in ("href", "src") and value:
                (self.links if tag == "a" else self.loads).add(value)


@pytest.fixture(scope="module")
def pages(site):
    return {path.resolve(): Page(path) for path in site.rglob("*.html")}


def test_site_links(pages):
    broken = []
    for path, page in pages.items():
        for link in page.links | page.loads:
            url = urlsplit(link)
            if not url.scheme and not url.netloc:
                target = (path.parent / unquote(url.path)).resolve() if url.path else path
                target = target / "index.html" if target.is_dir() else target
                found = unquote(url.fragment) in pages[target].anchors if target in pages else target.is_file()
                if not found or target.suffix in (".ipynb", ".qmd"):
                    broken.append(f"{path.name}: {link}")
    assert broken == []


def test_site_loads_nothing_from_outside(pages):
    assert {url for page in pages.values() for url in page.loads if urlsplit(url).netloc} == set()


def test_front_page_leads_to_every_notebook(site, pages):
    reached = {(site / link).resolve() for link in pages[(site / "index.html").resolve()].links}
    assert set(pages) - reached == set()
    assert len(pages) > len([path for path in ROOT.glob("nbs/**/*.ipynb") if path.parent.name != ".ipynb_checkpoints"])


def test_reference_has_every_public_name(site, pages):
    anchors = pages[(site / "api/index.html").resolve()].anchors
    assert {*map(str.lower, memnet_nb.__all__), "model.ask", "trace.top"} <= anchors


def test_text_under_a_title_reaches_the_page(site):
    opening = json.loads((ROOT / "nbs/formats.ipynb").read_text("utf-8"))["cells"][0]["source"][-1]
    words = max(re.findall(r"[a-z ]+", opening), key=len)
    assert words in (site / "formats.html").read_text("utf-8")

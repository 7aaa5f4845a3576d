"""The tutorial on one's own data: with its sample sheets, and with only its two paths changed."""

import csv
import json
import tempfile

import pytest
from conftest import ROOT

from memnet_nb import load, make_stories, write_examples


@pytest.fixture
def follow(monkeypatch, tmp_path):
    """Run the tutorial up to its exercises with some text replaced, and return its variables."""
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    def follow(changes):
        cells = json.loads((ROOT / "nbs/tutorials/06_your_own_data.ipynb").read_bytes())["cells"]
        sources = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
        code = "\n".join(source for source in sources if "Solution" not in source)
        for old, new in changes.items():
            code = code.replace(old, repr(str(new)))
        exec(code, names := {})
        return names

    return follow


def test_the_mistakes_lead_to_their_rows(follow):
    names = follow({})
    sheet = names["test_file"].read_text("utf-8").splitlines()
    with names["mistakes_file"].open(encoding="utf-8-sig", newline="") as file:
        mistakes = list(csv.DictReader(file))
    assert {"20", "65"} <= {mistake["row"] for mistake in mistakes}
    for mistake in mistakes:
        assert sheet[int(mistake["row"]) - 1].endswith(f"{mistake['question']};{mistake['answer']}")
        assert mistake["model's answer"] != mistake["answer"]
    assert load(names["model_file"]).ask(names["log"], "Where is the harp?").answer == "Truro"


def test_other_sheets_without_mistakes(follow, tmp_path):
    data = make_stories("one-fact", n=500)
    write_examples(data.train, tmp_path / "mine.csv")
    write_examples(data.test[:5], tmp_path / "check.tsv")
    names = follow({'samples / "March.csv"': tmp_path / "mine.csv", 'samples / "April.csv"': tmp_path / "check.tsv"})
    assert names["mistakes"] == []
    assert load(tmp_path / "mine.safetensors").evaluate(data.test[:5]).accuracy == 1

"""Files that a release wrote still give that release's answers.

The files in saved/, trained on generated data, stand for what users have saved. Never write them again.
"""

import json
from pathlib import Path

import pytest
from own_parts import Neighbours, Recent
from saved_questions import spread

from memnet_nb import Example, load

SAVED = Path(__file__).parent / "saved"
FORMAT_1 = json.loads((SAVED / "format-1.json").read_text("utf-8"))


def opened(name):
    parts = {"encoder": Neighbours, "hop": Recent} if name == "own-parts" else {}
    return load(SAVED / f"format-1-{name}.safetensors", **parts), parts


def check(model, name):
    record = FORMAT_1["models"][name]
    questions = [spread(asked) for asked in FORMAT_1["questions"][record["asked"]]]
    for asked, (answer, confidence, context, attended, others) in zip(questions, record["got"], strict=True):
        trace = model.ask(**asked)
        assert (trace.answer, trace.confidence) == (answer, pytest.approx(confidence, abs=2e-3)), asked["question"]
        assert trace.contexts[-1][0] == pytest.approx(context, abs=2e-3)
        assert attended is None or (trace.attention > 0).sum() == attended
        assert [text for text, _ in trace.leading[-1][1 : len(others) + 1]] == others
    plain = [i for i, asked in enumerate(questions) if not asked.keys() & {"candidates", "off"}]
    assert model.predict([Example(**questions[i]) for i in plain]) == [record["got"][i][0] for i in plain]


@pytest.mark.parametrize("name", FORMAT_1["models"])
def test_format_1_gives_its_answers_also_when_saved_again(name, tmp_path):
    model, parts = opened(name)
    check(model, name)
    model.save(tmp_path / "again")
    check(load(tmp_path / "again", **parts), name)

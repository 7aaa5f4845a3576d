"""A report's figures, and its displays."""

import json

import numpy as np
import pytest

from memnet_nb.data.dialogs import make_dialogs
from memnet_nb.data.examples import Example
from memnet_nb.model.report import Predictions, Report


def report_on(examples, answers, confidence=1.0):
    return Report(examples, Predictions(answers, np.full(len(answers), confidence), np.zeros((len(answers), 2), int)))


def test_whole_answers_by_task():
    cases = [("a", "milk,apple", "Milk, apple"), ("a", "milk,apple", "milk"), ("b", "n,w", "w,n"), ("b", "-5", None)]
    report = report_on([Example([], "?", answer, task=task) for task, answer, _ in cases], [case[2] for case in cases])
    figures = json.loads(json.dumps(report.to_dict(), allow_nan=False))
    assert [mistake["position"] for mistake in figures.pop("mistakes")] == [1, 2, 3]
    assert figures == {
        "examples": 4,
        "accuracy": 0.25,
        "error": 0.75,
        "abstentions": 1,
        "exact_lists": None,
        "per_task": {"a": 0.5, "b": 0.0},
        "dialog_accuracy": None,
        "supporting_share": None,
        "calibration_error": 0.75,
    }


def test_one_wrong_reply_fails_its_dialog():
    examples = make_dialogs(n=4).train
    assert report_on(examples, ["wrong", "wrong"] + [e.answer for e in examples[2:]]).dialog_accuracy == 0.75


def test_displays_are_escaped_and_bounded():
    text = "<script>$5 or $6\x1b[2J" + "x" * 5000
    report = report_on([Example([], text, text, task=f"{i}{text}") for i in range(1000)], ["<SILENCE>"] * 1000)
    html = report._repr_html_()
    assert "<script" not in html and "&lt;SILENCE&gt;" in html and "$5 or $6" not in html
    assert len(html) < 50_000 and len(repr(report)) < 20_000 and "\x1b" not in repr(report)


@pytest.mark.parametrize(
    ("examples", "answers", "cause"),
    [([], [], "no examples"), ([Example([], "?")], ["a"], "no answer"), ([Example([], "?", "a")], [], "a prediction")],
)
def test_what_cannot_be_scored(examples, answers, cause):
    with pytest.raises(ValueError, match=cause):
        report_on(examples, answers)

"""Right, wrong or silent on input unlike the training data: `python benchmarks/honesty.py [PART ...]`.

MEMNET_DATA names the folder with bAbI, and with a folder `novels` of plain text files.
"""

import os
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

import shifts
from common import MINILM, main
from shifts import Examples

from memnet_nb import Dataset, Model, load_babi, train
from memnet_nb.data.examples import as_facts
from memnet_nb.data.readers import read_text

Rows = list[dict[str, Any]]
TASKS = (1, 2, 3, 5, 6, 8)
QUESTIONS = 500
IN_A_NOVEL = 200


def outcome(model: Model, examples: Examples, answerable: bool = True) -> dict[str, Any]:
    """The shares of right, wrong and refused answers. Any answer to an unanswerable question is wrong."""
    report = model.evaluate(examples)
    right = int(report.correct.sum()) * answerable
    counts = {"right": right, "wrong": len(report) - right - report.abstentions, "refused": report.abstentions}
    return {"questions": len(report)} | {name: count / len(report) for name, count in counts.items()}


def trained_on(data: Dataset, shift: Callable[[Examples], Examples] = list, **options: Any) -> Model:
    return train(shift(data.train), shift(data.valid), progress=False, **options)


def of_the_plain_model(model: Model, test: Examples) -> Iterator[tuple[str, dict[str, Any]]]:
    yield "plain", outcome(model, test)
    yield "long names", outcome(model, shifts.named(test, shifts.LONG_NAMES))
    yield "asides", outcome(model, shifts.with_asides(test, shifts.ASIDES, 3))
    yield "new verbs in half of the moves", outcome(model, shifts.new_verbs(test, 0.5))
    yield "new verbs in all moves", outcome(model, shifts.new_verbs(test, 1))
    yield "added words", outcome(model, shifts.added_words(test))
    yield "reworded moves", outcome(model, shifts.reworded(test))
    yield "denials", outcome(model, shifts.with_asides(test, shifts.DENIALS, 1))
    yield "a stranger", outcome(model, shifts.about_a_stranger(test), answerable=False)
    yield "another question", outcome(model, shifts.another_question(test), answerable=False)
    yield "evidence removed", outcome(model, shifts.without_evidence(test), answerable=False)


def of_other_writing(data: Dataset, test: Examples) -> Iterator[tuple[str, dict[str, Any]]]:
    model = trained_on(data, lambda examples: shifts.named(examples, shifts.LONG_NAMES))
    yield "trained on long names", outcome(model, shifts.named(test, shifts.LONG_NAMES))
    model = trained_on(data, shifts.unspaced)
    yield "unspaced", outcome(model, shifts.unspaced(test))
    yield "unspaced, new names", outcome(model, shifts.unspaced(shifts.named(test, shifts.UNSPACED_NAMES)))
    model = trained_on(data, shifts.inflected)
    yield "inflected", outcome(model, shifts.inflected(test))
    yield "inflected, new names", outcome(model, shifts.inflected(shifts.named(test, shifts.INFLECTED_NAMES)))


def honesty() -> Rows:
    rows = []
    for task in TASKS:
        data = load_babi(task)
        test = data.test[:QUESTIONS]
        found = [*of_the_plain_model(trained_on(data), test), *of_other_writing(data, test)]
        rows += [{"task": task, "shift": shift} | figures for shift, figures in found]
    return rows


def honesty_elsewhere() -> Rows:
    """A chain that is longer than any in training, and a classic preset beyond its window."""
    model = train(shifts.chains([1, 2, 3], 1500, seed=0), progress=False)
    rows = [{"shift": f"a chain of {n}"} | outcome(model, shifts.chains([n], QUESTIONS, seed=1)) for n in (3, 4, 5)]
    data = load_babi(1)
    model, test, rng = trained_on(data, preset="paper"), data.test[:QUESTIONS], Random(0)
    buried = []
    for example in test:
        others = [person for person in shifts.PEOPLE[:4] if person != shifts.subject(example)]
        later = [f"{rng.choice(others)} went to the {rng.choice(shifts.PLACES)}." for _ in range(rng.randint(20, 80))]
        buried.append(replace(example, facts=[*example.facts, *later]))
    cases = {"plain": test, "20 to 80 later facts": buried, "long names": shifts.named(test, shifts.LONG_NAMES)}
    cases["asides"] = shifts.with_asides(test, shifts.ASIDES, 3)
    return rows + [{"shift": f"paper, task 1: {name}"} | outcome(model, examples) for name, examples in cases.items()]


def synonyms() -> Rows:
    """Every verb replaced, with and without pretrained vectors; and whether the vectors make the model gullible."""
    rows = []
    for task in (1, 2, 3):
        data = load_babi(task)
        test = data.test[:QUESTIONS]
        cases = {"synonyms": shifts.synonyms(test), "reworded moves": shifts.reworded(test)}
        cases |= {
            "asides": shifts.with_asides(test, shifts.ASIDES, 3),
            "denials": shifts.with_asides(test, shifts.DENIALS, 1),
        }
        for vectors in (None, MINILM):
            model = trained_on(data, vectors=vectors)
            rows += [
                {"task": task, "vectors": bool(vectors), "shift": name} | outcome(model, each)
                for name, each in cases.items()
            ]
    return rows


def novels() -> Rows:
    books = {
        path.stem: as_facts(read_text(path)) for path in sorted(Path(os.environ["MEMNET_DATA"], "novels").glob("*.txt"))
    }
    rows = []
    for task in range(1, 6):
        data = load_babi(task)
        model, test = trained_on(data), Random(0).sample(data.test, IN_A_NOVEL)
        for title, text in books.items():
            rows.append(
                {"task": task, "novel": title, "sentences": len(text)} | outcome(model, shifts.spread(test, text))
            )
    return rows


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(honesty, honesty_elsewhere, synonyms, novels)

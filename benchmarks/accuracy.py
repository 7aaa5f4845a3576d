"""Accuracy on bAbI and dialog bAbI, on every core: `python benchmarks/accuracy.py [PART ...]`.

MEMNET_DATA names the folder with the data sets. Finished runs are kept in .runs/, so a rerun resumes.
"""

import random
from typing import Any

import numpy as np
from common import HERE, MINILM, TASKS, main

from memnet_nb import Dataset, Example, Model, load_babi, sweep
from memnet_nb.data.renaming import rename

# The people, places and objects of tasks 1 to 13. Only this measurement knows them, and no model does.
PEOPLE = ["mary", "john", "sandra", "daniel", "bill", "fred", "jeff", "julie"]
THINGS = ["bathroom", "bedroom", "garden", "hallway", "kitchen", "office", "park", "school", "cinema"]
THINGS += ["milk", "apple", "football"]
BABI = [f"babi:{task}" for task in TASKS]
Rows = list[dict[str, Any]]


def run(*arguments: Any, **options: Any) -> Rows:
    results = sweep(*arguments, folder=HERE / ".runs", **options)
    if results.failures:
        raise RuntimeError(results.failures)
    return [{key: value for key, value in row.items() if key != "warning"} for row in results.rows]


def fresh_questions(task: int, data: Dataset) -> list[Example]:
    """Up to 1,000 questions from the 10k training file that stand nowhere in the 1k files."""
    try:
        more = load_babi(task, size="10k")
    except FileNotFoundError:
        return []
    seen = {(example.facts, example.question) for example in data.train + data.valid + data.test}
    return [example for example in more.train[2000:3000] if (example.facts, example.question) not in seen]


def removal(model: Model, examples: list[Example]) -> dict[str, float]:
    """How often the answer changes without the hops' top facts, and without as many random facts."""
    before, rng = model.predictions(examples, abstain=False), random.Random(0)
    top = [set(row) - {-1} for row in before.attended.tolist()]
    anywhere = [set(rng.sample(range(len(example.facts)), len(facts))) for example, facts in zip(examples, top)]
    changed = {}
    for name, gone in (("changed_without_top", top), ("changed_without_random", anywhere)):
        rest = [
            Example([f for i, f in enumerate(e.facts) if i not in out], e.question) for e, out in zip(examples, gone)
        ]
        changed[name] = float(np.mean([a != b for a, b in zip(before.answers, model.predict(rest, abstain=False))]))
    return changed


def brief(model: Model, data: Dataset) -> dict[str, Any]:
    report, task = model.evaluate(data.test), int(str(data.test[0].task).split(":")[1])
    figures = {"error": report.error, "abstentions": report.abstentions, "supporting": report.supporting_share}
    if task <= 13:
        figures["renamed_error"] = model.evaluate(rename(data.test, PEOPLE + THINGS)).error
    return figures


def thorough(model: Model, data: Dataset) -> dict[str, Any]:
    task = int(str(data.test[0].task).split(":")[1])
    figures = brief(model, data) | removal(model, data.test)
    read = zip(model.predictions(data.test).attended.tolist(), data.test)
    figures["stray_hops"] = np.mean([[fact not in (-1, *e.supporting) for fact in facts] for facts, e in read])
    figures |= {
        "calibration_error": model.evaluate(data.test).calibration_error,
        "restarts": len(model.history.restarts),
    }
    if fresh := fresh_questions(task, data):
        figures["fresh_error"] = model.evaluate(fresh).error
    return figures


def by_task(model: Model, data: Dataset) -> dict[str, Any]:
    return {"errors": {task: 1 - accuracy for task, accuracy in model.evaluate(data.test).per_task.items()}}


def by_dialog(model: Model, data: Dataset) -> dict[str, Any]:
    reports = {name: model.evaluate(part) for name, part in (("", data.test), ("oov_", data.test_oov)) if part}
    kinds = ("accuracy", "dialog_accuracy", "calibration_error", "abstentions")
    return {name + kind: getattr(report, kind) for name, report in reports.items() for kind in kinds}


def slots_1k() -> Rows:
    return run(BABI, seeds=[0, 1, 2], measure=thorough)


def classic_1k() -> Rows:
    return run(BABI, ["paper", "gated"])


def joint() -> Rows:
    return run("babi:all", seeds=[0, 1, 2], measure=by_task)


def slots_10k() -> Rows:
    """Every task but 3, whose 10k training file we do not have."""
    return run([f"babi-10k:{task}" for task in TASKS if task != 3])


def dialog() -> Rows:
    return run([f"dialog:{task}" for task in (6, 5, 1, 2, 3, 4)], measure=by_dialog)


def dialog_vectors() -> Rows:
    return run("dialog:6", settings=[{"vectors": MINILM}], measure=by_dialog)


def dialog_basic() -> Rows:
    return run("dialog:5", "basic", measure=by_dialog)


def ablations() -> Rows:
    """Each idea off in turn, with one restart, so that restarts do not hide what it does."""
    ideas: Rows = [{}, {"seeking": False}, {"newest": False}, {"priors": False}, {"copying": False}, {"hiding": False}]
    ideas += [{"optimiser": "adam", "rate": 0.004}, {"decay": 0.0}]
    return run(BABI, settings=[idea | {"restarts": 1} for idea in ideas], measure=brief)


if __name__ == "__main__":
    main(slots_1k, classic_1k, joint, slots_10k, dialog, dialog_vectors, dialog_basic, ablations)

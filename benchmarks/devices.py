"""Every family on a GPU beside the CPU, on generated data: `python benchmarks/devices.py [PART ...]`.

The CPU runs on one thread. MEMNET_VECTORS names the pretrained vectors, if they are not to be downloaded.
"""

import copy
import os
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from common import MINILM, main
from haystack import haystack

from memnet_nb import Dataset, Example, load_finder, make_dialogs, make_family, make_league, make_stories, train
from memnet_nb.core.vectors import open_vectors

Rows = list[dict[str, Any]]
DEVICES = ("cpu", "cuda")
VECTORS = os.environ.get("MEMNET_VECTORS", MINILM)


def timed(action: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    result = action()
    torch.cuda.synchronize()
    return result, time.perf_counter() - start


def cases() -> Iterator[tuple[str, Dataset, dict[str, Any]]]:
    stories, dialogs, family = make_stories("two-facts"), make_dialogs(100), make_family()
    yield "slots", stories, {}
    yield "slots, dialogs", dialogs, {"epochs": 30, "restarts": 1}
    yield "slots, vectors", stories, {"vectors": VECTORS}
    yield "basic", stories, {"preset": "basic", "epochs": 30}
    yield "gated", stories, {"preset": "gated", "epochs": 30, "restarts": 2}
    yield "paper", stories, {"preset": "paper", "epochs": 30, "restarts": 2}
    yield "chains, a table", make_league(), {}
    yield "chains, a family tree", family, {}
    yield "chains, vectors", family, {"vectors": VECTORS}
    turns = [[Example((), turn.question, turn.answer) for turn in part] for part in (dialogs.train, dialogs.test)]
    yield "faq", Dataset(turns[0], [], turns[1]), {}
    yield "faq, vectors", Dataset(turns[0], [], turns[1]), {"vectors": VECTORS}
    few = make_stories("two-facts", n=100)
    yield "finder", few, {"start": load_finder()}
    yield "finder, vectors", few, {"start": load_finder(VECTORS)}


def device_families() -> Rows:
    """The CPU's model is moved to the GPU and must say the same; and another is trained there."""
    rows = []
    for name, data, options in cases():
        test = data.test[:300]
        row: dict[str, Any] = {"model": name, "gpu": torch.cuda.get_device_name()}
        models = {}
        for device in DEVICES:
            models[device], seconds = timed(lambda: train(data, device=device, progress=False, **options))  # noqa: B023
            report = models[device].evaluate(test, abstain=False)
            row[device] = {
                "train_s": seconds,
                "right": report.supporting_share if "finder" in name else report.accuracy,
            }
        moved = copy.deepcopy(models["cpu"]).to("cuda")
        here, there = (model.predictions(test, attention=True) for model in (models["cpu"], moved))
        row["same_answers"] = float(np.mean([a == b for a, b in zip(here.answers, there.answers)]))
        both = [(a, b) for a, b in zip(here.attention, there.attention) if a.shape == b.shape and a.size]
        row["attention_differs_by"] = max(float(abs(a - b).max()) for a, b in both)
        assert moved.ask(test[0]).answer == there.answers[0]
        rows.append(row)
        print(row, flush=True)
    return rows


def device_speed() -> Rows:
    """Seconds for restarts, large memories and pretrained vectors."""
    stories, question = make_stories("two-facts"), "Where is the milk?"
    model, hay = train(stories, progress=False), ["Mary got the milk.", "Mary went to the garden.", *haystack(300_000)]
    times: dict[str, dict[str, float]] = {}
    for device in DEVICES:
        where = torch.device(device, 0 if device == "cuda" else None)
        vectors = open_vectors(VECTORS, device=where)
        vectors.sentences(hay[:10], where)
        memory = copy.deepcopy(model).to(device).memory(hay)
        jobs: dict[str, Callable[[], Any]] = {
            f"`paper`, 30 epochs, {count} side by side": lambda count=count, device=device: train(
                stories, preset="paper", epochs=30, restarts=count, device=device, progress=False
            )
            for count in (1, 10, 100)
        }
        jobs["`slots`, encoding 300,000 facts"] = lambda memory=memory: memory.ask(question)
        jobs["`slots`, 100 questions about those"] = lambda memory=memory: memory.predict([question] * 100)
        jobs["Vectors for 5,000 sentences"] = lambda vectors=vectors, where=where: vectors.sentences(hay[:5000], where)
        for job, action in jobs.items():
            times.setdefault(job, {})[device] = timed(action)[1]
            print(job, times[job], flush=True)
    return [{"job": job, **seconds} for job, seconds in times.items()]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    main(device_families, device_speed)

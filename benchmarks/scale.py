"""Long memories, and the time of every feature: `python benchmarks/scale.py [PART ...]`.

Run `long_cost` and `corners` on a quiet machine.
"""

import json
import random
import subprocess
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from common import in_fresh_process, main, peak_megabytes
from haystack import haystack
from shifts import spread

from memnet_nb import (
    Dataset,
    Example,
    Inspector,
    Model,
    load,
    load_babi,
    make_stories,
    read_examples,
    sweep,
    train,
    write_examples,
)

Rows = list[dict[str, Any]]
QUESTIONS = {100: 1000, 1000: 500, 10_000: 200, 100_000: 100, 1_000_000: 10}  # for each number of irrelevant facts


def curve(model: Model, data: Dataset) -> dict[str, Any]:
    figures = {"0": model.evaluate(data.test).accuracy}
    for size, count in QUESTIONS.items():
        hay, chosen = haystack(size), random.Random(size).sample(data.test, count)
        figures[str(size)] = model.evaluate(spread(chosen, hay)).accuracy
    return {"accuracy": figures, "questions": {"0": len(data.test)} | QUESTIONS}


def long_accuracy() -> Rows:
    return sweep(["babi:3", "babi:2", "babi:1"], measure=curve).rows


def seconds(action: Callable[[], object], repeats: int = 5) -> float:
    """The median time of `action`."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def cost(path: str, size: int) -> dict[str, Any]:
    """One memory of `size` distinct facts, in this process."""
    model, question = load(path), "Where is the milk?"
    memory = model.memory(["Mary got the milk there.", "Mary went to the garden.", *haystack(size - 2)])
    figures = {"facts": size, "encode_s": seconds(lambda: memory.ask(question), 1)}
    figures |= {"ask_s": seconds(lambda: memory.ask(question)), "answer": memory.ask(question).answer}
    return figures | {"peak_mb": peak_megabytes()}


def long_cost() -> Rows:
    with TemporaryDirectory() as folder:
        train(load_babi(2), progress=False).save(path := f"{folder}/model")
        return [in_fresh_process(__file__, "--one", path, size) for size in (10_000, 100_000, 1_000_000)]


def many_words(count: int) -> list[Example]:
    """Stories in which almost every sentence is new: five fresh people or places for each question."""
    rng, examples = random.Random(0), []
    for i in range(count):
        people, places = [f"P{i}x{j}" for j in range(2)], [f"L{i}x{j}" for j in range(3)]
        moves = [(rng.choice(people), place) for place in [*places, *rng.choices(places, k=5)]]
        who = rng.choice(moves)[0]
        examples.append(Example([f"{p} went to {place}." for p, place in moves], f"Where is {who}?", dict(moves)[who]))
    return examples


def corners() -> Rows:
    """Each feature through each interface, on 1,000 questions and on 10,000."""
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    times: dict[str, list[float]] = {}

    def clock(name: str, action: Callable[[], object], repeats: int = 3) -> None:
        times.setdefault(name, []).append(seconds(action, repeats))

    def command(*arguments: object) -> None:
        subprocess.run(
            [Path(sys.executable).with_name("memnet"), *map(str, arguments)], check=True, capture_output=True
        )

    def python(code: str) -> None:
        subprocess.run([sys.executable, "-c", code], check=True)

    def everything(size: int, folder: Path) -> None:
        examples, words, saved = make_stories("two-facts", n=size, seed=7).train, many_words(size), folder / "model"
        story = [fact for example in examples for fact in example.facts][: size // 50]
        for suffix in ("csv", "jsonl"):
            write_examples(examples, file := folder / f"data.{suffix}")
            clock(f"read_examples, {suffix}", lambda file=file: read_examples(file))
        clock("train", lambda: train(examples, progress=False).save(saved), 1)
        clock("train, five new words a question", lambda: train(words, progress=False).save(folder / "words"), 1)
        clock(
            "one epoch of `paper`, the same",
            lambda: train(words, preset="paper", epochs=1, restarts=1, progress=False),
            1,
        )
        clock("load", lambda: load(saved))
        clock("load, five new words a question", lambda: load(folder / "words"))
        model, wordy = load(saved), load(folder / "words")
        clock("predict", lambda: model.predict(examples))
        clock("predict, five new words a question", lambda: wordy.predict(words))
        clock("ask, with 20 or 200 facts", lambda: model.ask(story, examples[0].question))
        clock("trace.save_html, the same", lambda: model.ask(story, examples[0].question).save_html(folder / "t.html"))
        clock("Inspector", lambda: Inspector(model, examples))
        clock("Inspector.save_html", lambda: Inspector(model, examples).save_html(folder / "i.html"), 1)
        clock("memnet train", lambda: command("train", file, "-o", folder / "new"), 1)
        clock("memnet eval", lambda: command("eval", saved, file), 1)
        clock("memnet ask", lambda: command("ask", saved, examples[0].question, *(f"--fact={f}" for f in story)), 1)

    clock("import memnet_nb", lambda: python("import memnet_nb"))
    clock("import torch, alone", lambda: python("import torch"))
    clock("from memnet_nb import train", lambda: python("from memnet_nb import train"))
    clock("memnet --help", lambda: command("--help"))
    for size in (1000, 10_000):
        with TemporaryDirectory() as folder:
            everything(size, Path(folder))
    return [{"job": name, "seconds": values} for name, values in times.items()]


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        print(json.dumps(cost(sys.argv[2], int(sys.argv[3]))))
    else:
        main(long_accuracy, long_cost, corners)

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
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import torch
from common import in_fresh_process, main, peak_megabytes
from haystack import haystack
from shifts import spread

from memnet_nb import (
    Chat,
    Conversation,
    Dataset,
    Example,
    Inspector,
    Model,
    load,
    load_babi,
    load_finder,
    make_dialogs,
    make_league,
    make_stories,
    read_examples,
    read_facts,
    sweep,
    train,
    write_examples,
)
from memnet_nb.data.structured import split_fact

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


def wide(words: int) -> list[Example]:
    """Two thousand stories of 30 words each, drawn from so many. There are two answers."""
    rng = random.Random(0)
    facts = [" ".join(f"w{rng.randrange(words)}" for _ in range(10)) for _ in range(6000)]
    return [Example(facts[i : i + 3], "Is it so?", rng.choice(["yes", "no"])) for i in range(0, 6000, 3)]


def crowded(facts: int) -> list[Example]:
    """Long stories in which every name is distinct."""
    rng, examples = random.Random(0), []
    for i in range(64):
        moves = [(f"P{i}x{j}", f"L{i}x{j}") for j in range(facts)]
        who, where = rng.choice(moves)
        examples.append(Example([f"{p} went to the {place}." for p, place in moves], f"Where is {who}?", where))
    return examples


def talk(turns: int) -> dict[str, Any]:
    """One conversation, in this process."""
    warnings.simplefilter("ignore")
    data = make_dialogs(20)
    chat = Conversation(train(data, epochs=2, restarts=1, progress=False), abstain=False)
    before = peak_megabytes()
    spent = seconds(lambda: [chat.say(turn.question) for turn in islice(cycle(data.train), turns)], 1)
    return {"seconds": spent, "megabytes": peak_megabytes() - before}


def corners() -> Rows:
    """Each feature through each interface, on 1,000 questions, rows, entries or sentences, and on 10,000."""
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

    def stories(size: int, folder: Path) -> None:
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
        spread_out = wide(2 * size)
        clock(
            "ten epochs of `paper`, over 2,000 or 20,000 words",
            lambda: train(spread_out, preset="paper", epochs=10, progress=False),
            1,
        )
        long = crowded(size // 5)
        clock(
            "train 4 epochs, stories of 200 or 2,000 facts",
            lambda: train(long, epochs=4, restarts=1, progress=False),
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

    def tables(size: int, folder: Path) -> None:
        league, saved = make_league(players=size, seed=7), folder / "league"
        pairs = [Example((), example.question, example.answer) for example in league.train]
        (file := folder / "players.csv").write_text(pd.DataFrame(map(split_fact, league.facts)).to_csv(index=False))
        clock("table: read_facts", lambda: read_facts(file))
        clock("table: train", lambda: train(pairs, facts=league.facts, progress=False).save(saved), 1)
        memory, question = load(saved).memory(league.facts), league.test[0].question
        clock("table: the first ask", lambda: memory.ask(question), 1)
        clock("table: ask", lambda: memory.ask(question))
        clock("table: predict, 100 questions", lambda: memory.predict([each.question for each in league.test[:100]]))
        clock("table: Inspector", lambda: Inspector(memory, pairs))
        clock("table: memnet ask", lambda: command("ask", saved, question, "--facts", file), 1)

    def texts(size: int, folder: Path) -> None:
        sentences, saved = haystack(2 * size, seed=7)[::2], folder / "faq"
        entries = [{"question": text, "answer": f"Reply {i // 5}"} for i, text in enumerate(sentences)]
        question = "how is a name bound to an object"
        clock("FAQ: train", lambda: train(entries).save(saved), 1)
        bot = load(saved)
        clock("FAQ: ask", lambda: bot.ask(question))
        clock("FAQ: add and ask", lambda: (bot.add("Are you open?", "Yes."), bot.ask(question)))
        clock("FAQ: Chat, one reply", lambda: Chat(bot).say(question))
        clock("FAQ: memnet ask", lambda: command("ask", saved, question), 1)
        (file := folder / "notes.md").write_text("\n\n".join(sentences), "utf-8")
        clock("notes: read_facts", lambda: read_facts(file))
        notes = load_finder().memory(read_facts(file))
        clock("notes: the first ask", lambda: notes.ask(question), 1)
        clock("notes: ask", lambda: notes.ask(question))
        clock("notes: Inspector", lambda: Inspector(notes, [{"question": question}]))
        clock("notes: memnet find", lambda: command("find", file, question), 1)

    clock("import memnet_nb", lambda: python("import memnet_nb"))
    clock("import torch, alone", lambda: python("import torch"))
    clock("from memnet_nb import train", lambda: python("from memnet_nb import train"))
    clock("memnet --help", lambda: command("--help"))
    for size in (1000, 10_000):
        with TemporaryDirectory() as folder:
            for feature in (stories, tables, texts):
                feature(size, Path(folder))
        talked = in_fresh_process(__file__, "--talk", size * 3 // 10)
        times.setdefault("a Conversation of 300 or 3,000 turns", []).append(talked["seconds"])
        times.setdefault("the same, added megabytes", []).append(talked["megabytes"])
    return [{"job": name, "seconds": values} for name, values in times.items()]


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        print(json.dumps(cost(sys.argv[2], int(sys.argv[3]))))
    elif sys.argv[1:2] == ["--talk"]:
        print(json.dumps(talk(int(sys.argv[2]))))
    else:
        main(long_accuracy, long_cost, corners)

"""The chains family: accuracy on knowledge bases, stories and tables, honesty, and speed.

    python benchmarks/chains.py [PART ...]

MEMNET_DATA must hold `metaqa/` (kb.txt, and qa_dev.txt and qa_test.txt in 1-hop/, 2-hop/ and 3-hop/), `stepgame/`
(clean/qa1_train.json to qa5_train.json, and noise/qa1_valid.json to qa10_valid.json) and `clutrr/` (train.csv and
test.csv), which also needs the `vectors` extra; and `novels/`, as for honesty.py.
Every model is trained with the default settings. Times are processor seconds on one thread.
"""

import ast
import csv
import json
import os
import random
import re
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from common import MINILM, in_fresh_process, main, peak_megabytes
from shifts import chains as reporting_lines
from shifts import inflected, spread, unspaced

from memnet_nb import Example, Memory, Model, load, make_family, make_league, read_facts, train
from memnet_nb.data.examples import as_facts
from memnet_nb.data.readers import read_text
from memnet_nb.data.structured import split_fact, write_triple
from memnet_nb.data.text import fold

DEPTHS = (1, 2, 3)
SEEDS = range(5)
Row = dict[str, Any]
Question = tuple[str, list[str]]


def data_file(name: str) -> Path:
    if "MEMNET_DATA" not in os.environ:
        sys.exit("Set MEMNET_DATA to the folder that holds metaqa/, stepgame/ and clutrr/.")
    return Path(os.environ["MEMNET_DATA"], name)


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    began = time.process_time()
    return work(), time.process_time() - began


# MetaQA


@cache
def movies() -> list[str]:
    return read_facts(data_file("metaqa/kb.txt"))


def movie_questions(depth: int, part: str, brackets: bool = True) -> list[Question]:
    lines = (
        line.split("\t") for line in data_file(f"metaqa/{depth}-hop/qa_{part}.txt").read_text("utf-8").splitlines()
    )
    return [(text if brackets else re.sub(r"\[(.*)\]", r"\1", text), answers.split("|")) for text, answers in lines]


def movie_model(questions: Sequence[Question], seed: int = 0) -> tuple[Model, float]:
    """The model, and the seconds from the questions and the facts as text to it."""
    facts = movies()
    return timed(lambda: train([Example((), *pair) for pair in questions], facts=facts, seed=seed, progress=False))


@cache
def full_model(brackets: bool) -> tuple[Model, float]:
    return movie_model([pair for depth in DEPTHS for pair in movie_questions(depth, "dev", brackets)])


def list_scores(memory: Memory, questions: Sequence[Question]) -> Row:
    """Scored against the data set's own lists. A refusal is an error, except under `forced`."""
    texts = [text for text, _ in questions]
    expected = [set(map(fold, answers)) for _, answers in questions]
    row: Row = {"questions": len(questions)}
    for prefix, abstain in [("", True), ("forced_", False)]:
        lists = [list(map(fold, names)) for names in memory.predictions(texts, abstain=abstain).lists]
        row[f"{prefix}hits"] = np.mean([bool(found) and found[0] in right for found, right in zip(lists, expected)])
        row[f"{prefix}exact"] = np.mean([set(found) == right for found, right in zip(lists, expected)])
        row.setdefault("refused", np.mean([not found for found in lists]))
    return row


def chains_metaqa() -> list[Row]:
    """One model for all depths, from all the development questions; with the names in brackets, and without."""
    rows = []
    for brackets in (True, False):
        model, seconds = full_model(brackets)
        memory = model.memory(movies())
        for depth in DEPTHS:
            scores = list_scores(memory, movie_questions(depth, "test", brackets))
            rows.append({"brackets": brackets, "depth": depth, "training_seconds": seconds, **scores})
    return rows


def chains_few() -> list[Row]:
    """From 50 random questions of each depth, tested on 2,000 random ones of each."""
    rows = []
    for seed in range(3):
        rng = random.Random(seed)
        model, _ = movie_model([pair for k in DEPTHS for pair in rng.sample(movie_questions(k, "dev"), 50)], seed)
        memory = model.memory(movies())
        for depth in DEPTHS:
            rows.append(
                {"seed": seed, "depth": depth, **list_scores(memory, rng.sample(movie_questions(depth, "test"), 2000))}
            )
    return rows


# StepGame


def step_stories(name: str) -> list[Example]:
    rows = json.loads(data_file(f"stepgame/{name}.json").read_text("utf-8")).values()
    return [Example(row["story"], row["question"], row["label"]) for row in rows]


def chains_stepgame() -> list[Row]:
    """Trained on clean stories of 1 to 5 steps, and tested on stories of 1 to 10 with irrelevant facts."""
    stories = [story for steps in range(1, 6) for story in step_stories(f"clean/qa{steps}_train")]
    model, seconds = timed(lambda: train(stories, preset="chains", progress=False))
    rows = []
    for steps in range(1, 11):
        corpus = model.encode(step_stories(f"noise/qa{steps}_valid"))
        report = model.evaluate(corpus)
        scores = {"accuracy": report.accuracy, "refused": report.abstentions / len(report)}
        forced = model.evaluate(corpus, abstain=False).accuracy
        rows.append({"steps": steps, "questions": len(report), **scores, "forced": forced, "training_seconds": seconds})
    return rows


# CLUTRR


def kin_stories(name: str) -> list[Example]:
    """Without the brackets that mark the names. The task is the number of steps."""
    with data_file(f"clutrr/{name}.csv").open(encoding="utf-8", newline="") as file:
        return [
            Example(
                re.sub(r"[][]", "", row["story"]),
                "How is {1} related to {0}?".format(*ast.literal_eval(row["query"])),
                row["target_text"],
                task=row["task_name"].split(".")[1],
            )
            for row in csv.DictReader(file)
        ]


def chains_clutrr() -> list[Row]:
    """Trained on stories of 2 or 3 steps, and tested on 2 to 10: first all together, then by their steps."""
    test = kin_stories("test")
    tasks = np.array([int(str(example.task)) for example in test])
    rows = []
    for vectors in (MINILM, None):
        learn = partial(train, kin_stories("train"), preset="chains", vectors=vectors, progress=False)
        model, seconds = timed(learn)
        report = model.evaluate(test)
        refused = np.array([answer is None for answer in report.predictions.answers])
        shares = {"accuracy": report.correct, "refused": refused, "forced": model.evaluate(test, abstain=False).correct}
        shares["confidence"] = report.predictions.confidences
        for steps in ("all", *np.unique(tasks).tolist()):
            chosen = (tasks == steps) if steps != "all" else tasks > 0
            scores = {name: each[chosen].mean() for name, each in shares.items()}
            rows.append(
                {
                    "vectors": vectors,
                    "steps": steps,
                    "questions": int(chosen.sum()),
                    **scores,
                    "training_seconds": seconds,
                }
            )
    return rows


# Generated data


def as_text(rows: Sequence[str]) -> list[str]:
    """The league's table as sentences."""
    wordings = [
        "{name} plays for {club}.",
        "{name} is a {position}.",
        "{coach} trains {name}.",
        "{name} was born in {born}.",
    ]
    return [wording.format(**split_fact(row)) for row in rows for wording in wordings]


@cache
def generated(kind: str, seed: int) -> tuple[Any, Model]:
    data = make_family(seed=seed) if kind == "family" else make_league(seed=seed)
    if kind == "league as text":
        facts = as_text(data.facts)
        return replace(data, facts=facts), train(
            [replace(e, facts=()) for e in data.train], facts=facts, progress=False
        )
    return data, train(data, seed=seed, progress=False)


def is_true_chain(chain: Sequence[int], example: Example) -> bool:
    """Whether the chain has as many steps as the question asks for, and each is on a path that the generator took."""
    return len(chain) == int(str(example.task).split()[-1]) and set(chain) <= set(example.supporting)


def chains_family() -> list[Row]:
    """Nested questions of 1 to 3 relations, on another tree for each seed."""
    rows = []
    for seed in SEEDS:
        data, model = generated("family", seed)
        memory = model.memory(data.facts)
        report = memory.evaluate(data.test)
        right = [
            (example, facts)
            for example, facts, good in zip(data.test, report.predictions.attended, report.correct)
            if good
        ]
        chains = np.mean([is_true_chain(facts[facts >= 0].tolist(), example) for example, facts in right])
        rows.append({"seed": seed, "hits": report.accuracy, "exact": report.exact_lists, "true_chain": chains})
    return rows


def chains_table() -> list[Row]:
    """Five examples of each of five kinds of question, on another table for each seed."""
    rows = []
    for seed in SEEDS:
        data, model = generated("league", seed)
        report = model.memory(data.facts).evaluate(data.test)
        rows.append({"seed": seed, "questions": len(report), "hits": report.accuracy, "exact": report.exact_lists})
    return rows


def renamed(text: str) -> str:
    """Every generated surname becomes three other words."""
    return re.sub(
        r"\b([A-Z][a-z]{2})([a-z]{6})(?<!Sporting)\b", lambda match: f"de {match[2].title()}-{match[1]}x", text
    )


def shifts(kind: str) -> dict[str, tuple[list[str], list[tuple[str, str | None]]]]:
    """Facts and questions unlike those of training. An answer of `None` means that there is none."""
    data, _ = generated(kind, 0)
    facts = data.facts
    pairs = [(example.question, example.answer) for example in data.test]
    person = re.compile(r"\b[A-Z][a-z]{1,3} [A-Z][a-z]{8}\b")
    about_people = [text for text, _ in pairs if person.search(text)]
    people = sorted(set(person.findall(" ".join(facts))))
    asides = [write_triple([one, "admires", other]) for one, other in zip(people, people[1:])]  # noqa: RUF007
    others = [
        "What does {} eat?",
        "How tall is {}?",
        "Who is older than {}?",
        "Who is not {}'s father?",
        "Is {} a baker?",
    ]
    found = {
        "new, longer names": (list(map(renamed, facts)), [(renamed(q), renamed(a)) for q, a in pairs]),
        "lower case": (facts, [(question.lower(), answer) for question, answer in pairs]),
        "facts of a new relation": (facts + asides, pairs),
        "a name that is not there": (facts, [(person.sub("Zed Quixley", text), None) for text in about_people]),
        "half of a name": (
            facts,
            [(person.sub(lambda m: f"Zed {m[0].split()[1]}", text), None) for text in about_people],
        ),
        "a name of the wrong kind": (facts, [(person.sub("Oviedo", text), None) for text in about_people]),
        "another question": (facts, [(text.format(name), None) for text in others for name in people[:40]]),
    }
    if kind == "family":
        for depth in (4, 5, 7):
            deeper = make_family(n=1, depths=(depth,)).test
            found[f"nested {depth} deep"] = facts, [(example.question, example.answer) for example in deeper]
        found["fathers left out"] = (
            [fact for fact in facts if " | father | " not in fact],
            [(text, None) for text, _ in pairs if "father" in text],
        )
    if kind == "league as text":
        found |= {shift: (changed, pairs) for shift, changed in text_shifts(facts, people).items()}
        found["clubs left out"] = (
            [fact for fact in facts if " plays for " not in fact],
            [(text, None) for text, _ in pairs if "club" in text or "Who plays" in text],
        )
    return found


def text_shifts(facts: Sequence[str], people: Sequence[str]) -> dict[str, list[str]]:
    """The shifts of honesty.py that change sentences. None of them changes an answer."""
    rng = random.Random(0)

    def changed(old: str, new: str, share: float) -> list[str]:
        return [fact.replace(old, new) if rng.random() < share else fact for fact in facts]

    return {
        "asides": [*facts, *(f"{name} had lunch with {rng.choice(people)}." for name in people)],
        "new verbs in half of the facts": changed(" plays for ", " signed with ", 0.5),
        "new verbs in all facts": changed(" plays for ", " signed with ", 1),
        "added words": changed(" plays for ", " still plays for ", 0.5),
        "denials": [*facts, *(f"{name} was not born in 1989." for name in people)],
    }


def outcome(answers: Sequence[str | None], guesses: Sequence[str | None], expected: Sequence[str | None]) -> Row:
    """The shares of right answers, refusals and wrong answers, and that of right guesses."""
    right, forced = (
        np.mean([one in (wanted or "").split(",") for one, wanted in zip(given, expected)])
        for given in (answers, guesses)
    )
    refused = np.mean([one is None for one in answers])
    shares = {"right": right, "refused": refused, "wrong": max(0, round(1 - right - refused, 6)), "forced": forced}
    return {"answerable": expected[0] is not None, "questions": len(expected), **shares}


def chains_honesty() -> list[Row]:
    """The kinds of shift that honesty.py has. Its bAbI tasks ask for the newest fact, and this family ignores order."""
    rows = []
    for kind in ("family", "league", "league as text"):
        for shift, (facts, pairs) in shifts(kind).items():
            questions, expected = zip(*pairs)
            memory = generated(kind, 0)[1].memory(facts)
            found = outcome(memory.predict(questions), memory.predict(questions, abstain=False), expected)
            rows.append({"data": kind, "shift": shift, **found})
    return rows + [{"data": "reporting lines", "shift": shift, **found} for shift, found in story_shifts()]


def story_shifts() -> Iterator[tuple[str, Row]]:
    """Stories that each have their own facts. The last two shifts have models of their own."""

    def judged(model: Model, test: Sequence[Example]) -> Row:
        corpus = model.encode(test)
        return outcome(model.predict(corpus), model.predict(corpus, abstain=False), [each.answer for each in test])

    stories = reporting_lines([1, 2, 3], 1500, seed=0)
    model = train(stories, preset="chains", progress=False)
    for length in (3, 4, 5):
        yield f"a chain of {length}", judged(model, reporting_lines([length], 500, seed=1))
    test = reporting_lines([3], 500, seed=1)
    novel = as_facts(read_text(min(data_file("novels").glob("*.txt"))))
    yield "spread through a novel", judged(model, spread(test[:50], novel))
    for shift in (unspaced, inflected):
        yield shift.__name__, judged(train(shift(stories), preset="chains", progress=False), shift(test))


# Speed


def dense_baseline(questions: int = 320, batch: int = 64, hops: int = 3) -> float:
    """Questions a second for TransferNet's walk alone, with no question encoder and random relation scores.

    Each hop weighs every edge of the graph, in both directions, by its relation, and pushes a dense vector over all
    names through the edges. Whole rows of a batch are moved at a time, which is the fastest layout that we found.
    """
    names: dict[str, int] = {}
    relations: dict[str, int] = {}
    triples = [
        (names.setdefault(a, len(names)), relations.setdefault(r, len(relations)), names.setdefault(b, len(names)))
        for a, r, b in map(split_fact, movies())
    ]
    one, relation, other = torch.tensor(triples).T
    source = torch.cat([one, other])
    target = torch.cat([other, one])
    kind = torch.cat([relation, relation + len(relations)])
    began = time.process_time()
    for _ in range(questions // batch):
        weights = torch.zeros(len(names), batch)
        weights[torch.randint(len(names), (batch,)), torch.arange(batch)] = 1
        for _ in range(hops):
            moved = weights.index_select(0, source).mul_(torch.rand(2 * len(relations), batch).index_select(0, kind))
            weights = torch.zeros_like(weights).index_add_(0, target, moved).clamp_(max=1)
        weights.argmax(0)
    return questions / (time.process_time() - began)


def answering_speed(path: str, copies: int) -> Row:
    """On the knowledge base and `copies - 1` renamed copies of it. The least time of three runs counts."""
    facts = list(movies())
    for copy in range(1, copies):
        facts += [
            write_triple([f"{a} v{copy}", relation, f"{b} v{copy}"]) for a, relation, b in map(split_fact, movies())
        ]
    memory = load(path).memory(facts)
    _, indexing = timed(lambda: memory.ask("who directed Heat"))
    rng = random.Random(0)
    texts = [text for depth in DEPTHS for text, _ in rng.sample(movie_questions(depth, "test", brackets=False), 2000)]
    together = min(timed(lambda: memory.predict(texts))[1] for _ in range(3))
    singly = min(timed(lambda: [memory.ask(text).answer for text in texts[::60]])[1] for _ in range(3))
    speeds = {"questions_a_second": len(texts) / together, "ask_milliseconds": 1000 * singly / len(texts[::60])}
    return {"facts": len(facts), "indexing_seconds": indexing, **speeds, "peak_megabytes": peak_megabytes()}


def chains_speed() -> list[Row]:
    """Questions without brackets, from text to answers; each size in a process of its own."""
    from tempfile import TemporaryDirectory

    with TemporaryDirectory() as folder:
        path = Path(folder, "movies.safetensors")
        full_model(False)[0].save(path)
        rows = [{"what": "chains", **in_fresh_process(__file__, "--speed", path, copies)} for copies in (1, 10)]
    return [*rows, {"what": "dense baseline", "facts": len(movies()), "questions_a_second": dense_baseline()}]


if __name__ == "__main__":
    torch.set_num_threads(1)
    warnings.simplefilter("ignore")
    if sys.argv[1:2] == ["--speed"]:
        print(json.dumps(answering_speed(sys.argv[2], int(sys.argv[3]))))
    else:
        small = chains_family, chains_table, chains_honesty
        main(chains_metaqa, chains_few, chains_stepgame, chains_clutrr, *small, chains_speed)

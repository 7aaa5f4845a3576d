"""The finder beside one plain search: python benchmarks/finder.py [PART ...] [--vectors NAME] [--device NAME]

Every part runs without vectors, and again with them if they are named. evidence.py describes the data.

HotpotQA's own protocol differs: it has 90,000 training questions and a hidden test set, and also scores the answer.
For the large memories, all paragraphs of the test questions are shuffled among the sentences of the novels in
$MEMNET_DATA/novels. Those are too few, so they are repeated under other file names.
"""

import argparse
import json
import os
import random
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import count, groupby, islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from common import in_fresh_process, main, peak_megabytes
from evidence import hotpot, notes

from memnet_nb import Example, Model, Trace, load_finder, read_facts
from memnet_nb.data.sourced import Sentence
from memnet_nb.text.finder import with_headings
from memnet_nb.text.terms import Terms

SIZES = [12_500, 25_000, 50_000, 100_000]
Search = Callable[[str], list[int]]  # from a question to the best five facts

parser = argparse.ArgumentParser()
parser.add_argument("--vectors")
parser.add_argument("--device", default="cpu")
parser.add_argument("--size", type=int, help="measure one large memory in this process")
OPTIONS, PARTS = parser.parse_known_args()
KINDS = list(dict.fromkeys([None, OPTIONS.vectors]))


def best_five(scores: Any) -> list[int]:
    return torch.as_tensor(scores).topk(min(5, len(scores))).indices.tolist()


def plain_search(finder: Model, facts: Sequence[str], vectors: torch.Tensor) -> Search:
    """One search over the sentences with their headings: by the finder's vectors, or else by TF-IDF of words."""
    if finder.spec.vectors:
        return lambda question: best_five(vectors @ finder.network.encoder.sentences([question])[0])
    terms = Terms(list(map(with_headings, facts)))
    postings = terms.facts.T.tocsr()
    return lambda question: best_five((terms([question]) @ postings).toarray()[0])


def opened(finder: Model, facts: Sequence[str]) -> tuple[Any, Search]:
    memory = finder.memory(facts)
    now = memory.snapshot()
    return memory, plain_search(finder, facts, now.cache.sentences[now.rows[1:]])


def placed(facts: Any) -> set[tuple[str, str]]:
    return {(fact, fact.place) for fact in facts}


def f1(found: set[Any], wanted: set[Any]) -> float:
    return 2 * len(found & wanted) / (len(found) + len(wanted))


def scored(example: Example, trace: Trace, searched: list[int]) -> dict[str, float]:
    """The figures of one question. A plain search cannot stop by itself, so its F1 is for its best one and two."""
    wanted = placed(example.facts[fact] for fact in example.supporting)
    chain = placed(citation.text for citation in trace.chain)
    plain = [trace.facts[fact] for fact in searched]
    return {
        "all in five": wanted <= placed(text for text, _ in trace.top(5)),
        "F1": f1(chain, wanted),
        "all in chain": wanted <= chain,
        "exact chain": wanted == chain,
        "refused": trace.answer is None,
        "search: all in five": wanted <= placed(plain),
        "search: F1 of one": f1(placed(plain[:1]), wanted),
        "search: F1 of two": f1(placed(plain[:2]), wanted),
    }


def means(rows: Sequence[dict[str, float]]) -> dict[str, float]:
    return {"questions": len(rows)} | {name: 100 * np.mean([row[name] for row in rows]) for name in rows[0]}


def asked(finder: Model, examples: Sequence[Example]) -> Iterator[tuple[Example, Trace, list[int]]]:
    for facts, group in groupby(examples, lambda example: example.facts):
        memory, search = opened(finder, facts)
        yield from ((example, memory.ask(example.question), search(example.question)) for example in group)


def finder_hotpot() -> list[dict[str, Any]]:
    """Each test question about its own ten paragraphs."""
    rows = []
    for vectors in KINDS:
        cases = asked(load_finder(vectors, OPTIONS.device), hotpot("test"))
        rows.append({"vectors": vectors} | means([scored(*case) for case in cases]))
    return rows


def finder_notes() -> list[dict[str, Any]]:
    """Notes in four languages that training never saw."""
    rows = []
    for vectors in KINDS:
        cases = list(asked(load_finder(vectors, OPTIONS.device), notes("test")))
        for kind in ("one sentence", "several sentences", "reworded"):
            figures = means([scored(*case) for case in cases if case[0].task == kind])
            rows.append({"vectors": vectors, "kind": kind} | figures)
        refusals = [{"refused": trace.answer is None} for example, trace, _ in cases if not example.supporting]
        rows.append({"vectors": vectors, "kind": "off-topic"} | means(refusals))
    return rows


def haystack(examples: Sequence[Example], size: int) -> list[Sentence]:
    """The examples' paragraphs among novels, `size` sentences in all."""
    paragraphs = {fact.source: [] for example in examples for fact in example.facts}
    for example in examples:
        paragraphs |= {source: list(run) for source, run in groupby(example.facts, lambda fact: fact.source)}
    novels = read_facts(Path(os.environ["MEMNET_DATA"], "novels"))
    copies = (
        Sentence(fact, fact.source._replace(file=f"{copy}.txt", headings=())) for copy in count() for fact in novels
    )
    filler = islice(copies, size - sum(map(len, paragraphs.values())))
    blocks = [*paragraphs.values(), *(list(run) for _, run in groupby(filler, lambda fact: fact.source))]
    random.Random(0).shuffle(blocks)
    return [fact for block in blocks for fact in block]


def timed(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    began = time.perf_counter()
    return function(*arguments), time.perf_counter() - began


def large_memory(size: int) -> dict[str, Any]:
    """A hop's time is that of a whole `ask`, divided by the hops that it ran. Times of questions are medians."""
    examples = hotpot("test")
    facts = haystack(examples, size)
    finder = load_finder(OPTIONS.vectors, OPTIONS.device)
    finder.ask(facts[:100], "To warm up?")
    before = peak_megabytes()
    memory = finder.memory(facts)
    now, building = timed(memory.snapshot)
    megabytes = peak_megabytes() - before
    search = plain_search(finder, facts, now.cache.sentences[now.rows[1:]])
    hops: list[int] = [0]
    finder.network.memory.register_forward_hook(lambda _, inputs, steps: hops.append(len(steps.scores)))
    rows, times = [], []
    for example in examples:
        trace, asking = timed(memory.ask, example.question)
        searched, searching = timed(search, example.question)
        rows.append(scored(example, trace, searched))
        times.append([asking, asking / hops[-1], searching])
    costs = dict(zip(["ask ms", "hop ms", "search ms"], 1000 * np.median(times, 0)))
    others = [example.question for example in notes("test") if example.supporting and example.question.isascii()]
    refused = {"off-topic refused": 100 * np.mean([answer is None for answer in memory.predict(others)])}
    setting = {"vectors": OPTIONS.vectors, "device": OPTIONS.device, "sentences": len(facts)}
    return setting | {"building s": building, "building MB": megabytes} | costs | means(rows) | refused


def finder_scale() -> list[dict[str, Any]]:
    """All test questions about one memory, each size in a process of its own. The off-topic ones are about notes."""
    return [
        in_fresh_process(__file__, "--size", size, "--device", OPTIONS.device, *["--vectors", vectors] * bool(vectors))
        for vectors in KINDS
        for size in SIZES
    ]


if __name__ == "__main__":
    if OPTIONS.size:
        print(json.dumps(large_memory(OPTIONS.size)))
    else:
        sys.argv[1:] = PARTS
        main(finder_hotpot, finder_notes, finder_scale)

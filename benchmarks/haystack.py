"""Irrelevant facts to hide a story in: other people's moves, and prose that no model was trained on."""

import random
import re
import string
from pydoc_data.topics import topics

from memnet_nb.data.prose import split_sentences

VERBS = ["moved to", "went to", "went back to", "journeyed to", "travelled to"]
PLACES = ["bathroom", "bedroom", "garden", "hallway", "kitchen", "office"]


def prose() -> list[list[str]]:
    """The plain sentences of the language reference that ships with Python, as words."""
    sentences = split_sentences(" ".join(" ".join(topics.values()).split()))
    return [s.split() for s in sorted(set(sentences)) if re.fullmatch(r"[A-Z][a-z ,;'’-]{20,120}\.", s)]


def haystack(count: int, seed: int = 0) -> list[str]:
    """Distinct facts: half are strangers' moves, and half join the start of one prose sentence to another's end."""
    rng, sentences, facts = random.Random(seed), prose(), dict[str, None]()
    people = ["".join(rng.choices(string.ascii_lowercase, k=8)).title() for _ in range(count // 20 + 5)]
    while len(facts) < count:
        if len(facts) % 2:
            facts[f"{rng.choice(people)} {rng.choice(VERBS)} the {rng.choice(PLACES)}."] = None
        else:
            start, end = rng.choices(sentences, k=2)
            facts[" ".join(start[: rng.randrange(1, len(start))] + end[rng.randrange(1, len(end)) :])] = None
    return list(facts)

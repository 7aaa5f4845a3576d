"""Generated stories are true: their supporting facts alone give the answer, to a reader that knows only the text."""

import pytest

from memnet_nb.data.dialogs import make_dialogs
from memnet_nb.data.text import tokenize
from memnet_nb.data.worlds import KINDS, make_stories

OPPOSITE = {"north": "south", "south": "north", "east": "west", "west": "east"}


def solve(kind, facts, question):
    place, holder, trail, doors = {}, {}, {}, {}
    facts = sorted(facts, key=lambda fact: "has" not in fact) if kind == "two-hop" else facts
    for words in map(tokenize, facts):
        who, verb, what = words[0], words[1], words[-1]
        if kind == "path":
            doors[what, verb], doors[verb, what] = words[3], OPPOSITE[words[3]]
        elif verb in ("got", "took", "picked", "has"):
            assert what not in holder
            holder[what] = who
        elif verb in ("dropped", "put"):
            holder.pop(what, None)
            trail.setdefault(what, []).append(place.get(who))
        else:
            place[who] = what
        for thing, person in holder.items():
            trail.setdefault(thing, []).append(place.get(person))
    asked = tokenize(question)
    if kind == "path":
        start, end = asked[6], asked[-1]
        [via] = [b for a, b in doors if a == start and (b, end) in doors]
        return f"{doors[start, via]},{doors[via, end]}"
    if kind == "three-facts":
        return next(a for a, b in zip(trail[asked[3]], trail[asked[3]][1:]) if a and a != b == asked[-1])
    if kind in ("counting", "lists"):
        things = [thing for thing, person in holder.items() if person == asked[-2]]
        return ["none", "one", "two", "three"][len(things)] if kind == "counting" else ",".join(things) or "nothing"
    if kind == "yes-no":
        return "yes" if place[asked[1]] == asked[-1] else "no"
    return place[asked[-1]] if kind == "one-fact" else trail[asked[-1]][-1]


@pytest.mark.parametrize("kind", KINDS)
def test_answers_follow_from_the_story_and_from_its_supporting_facts(kind):
    for example in make_stories(kind, n=500).train:
        supporting = [example.facts[i] for i in sorted(example.supporting)]
        assert solve(kind, example.facts, example.question) == example.answer
        assert solve(kind, supporting, example.question) == example.answer


def test_sizes_and_the_smallest_cast():
    data = make_stories("all", n=25, people=["A", "B"], places=["x", "y", "z"], objects=["p", "q"])
    assert [len(part) // len(KINDS) for part in (data.train, data.valid, data.test)] == [25, 3, 25]
    assert not {example.story for example in data.train} & {example.story for example in data.valid + data.test}


@pytest.mark.parametrize("options", [{"kind": "four-facts"}, {"n": 0}, {"people": "Mary"}, {"places": ["a", "A", "b"]}])
def test_wrong_arguments(options):
    with pytest.raises(ValueError):
        make_stories(**options)


def test_oov_dialogs_search_for_and_offer_unseen_names():
    data = make_dialogs(n=100)
    seen = {word for example in data.train for text in (*example.facts, example.answer) for word in tokenize(text)}
    named = [example for example in data.test_oov if example.answer.startswith(("api_call", "how about", "here it is"))]
    assert len(named) >= 200
    for example in named:
        new = set(tokenize(example.answer)) - seen
        assert new and new <= set(tokenize(" ".join([*example.facts, example.question])))

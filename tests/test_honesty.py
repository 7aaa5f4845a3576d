"""Right or silent: input unlike the training data, under default settings."""

from dataclasses import replace
from functools import cache
from itertools import pairwise
from random import Random

import numpy as np
import pytest

from memnet_nb import Example, make_stories, train
from memnet_nb.data.examples import split_by_story

pytestmark = pytest.mark.filterwarnings("ignore:Training did not reach")
MARY, MILK = "Where is Mary?", "Where is the milk?"


@cache
def trained(kind, preset="slots"):
    return train(
        make_stories(kind, n=600),
        preset=preset,
        progress=False,
        **({} if preset == "slots" else {"restarts": 2, "epochs": 48}),
    )


@pytest.mark.parametrize(
    ("story", "question", "answer"),
    [
        ("Mary went to the living room.", MARY, "living room"),
        ("Mary went to the garden shed.", MARY, "garden shed"),
        ("Mary went to the garden. Mary likes pizza.", MARY, "garden"),
        ("Mary Smith went to the garden. Mary Jones went to the office.", "Where is Mary Smith?", "garden"),
        ("Mary went to the garden. Mary Jones went to the office.", MARY, "garden"),
        ("Dr. Ana de Souza ran to the Isle of Man. Ana ran to the cellar.", "where is Dr. Ana de Souza", "Isle of Man"),
        ("Mary went to the garden. John hurried to the office.", MARY, "garden"),
        ("Mary hurried to the office. Mary went to the garden.", MARY, "garden"),
        ("Mary hurried to the old mill.", MARY, "old mill"),
        (["C++ ran to the garden.", "C# ran to the office.", "C ran to the cellar."], "Where is C++?", "garden"),
        (["A+ ran to the garden.", "A- ran to the office."], "Where is A+?", "garden"),
        (["🐱 ran to the garden.", "🐶 ran to the office."], "Where is 🐱?", "garden"),
        (["3/4 ran to the garden.", "3-4 ran to the office."], "Where is 3/4?", "garden"),
        ("Mary went to the garden. Mary hurried to the office.", MARY, None),
        ("Mary went to the garden. Mary is now in the office.", MARY, None),
        ("Zoë Li went to the garden. Zoë Li is now in the office.", "Where is Zoë Li?", None),
        ("Mary went to the garden. Then Mary went to the office.", MARY, None),
        ("Mary went to the garden. Mary went to the office with John.", MARY, None),
        ("Mary never went to the office.", MARY, None),
        ("Mary did not go to the office.", MARY, None),
        ("Mary went from the office.", MARY, None),
        ("Mary likes pizza.", MARY, None),
        ("Mary went to the garden.", "Where is Mary Jones?", None),
        ("Mary went to the garden.", "Who is Mary?", None),
        ("Mary went to the garden.", "Mary went to the garden.", None),
        ([], MARY, None),
    ],
)
def test_where_people_are(story, question, answer):
    model = trained("one-fact")
    trace = model.ask(story, question)
    assert (trace.answer, bool(trace.reason)) == (answer, answer is None)
    assert model.predict([Example(story, question)]) == model.memory(story).predict([question]) == [answer]


@pytest.mark.parametrize(
    ("story", "question", "answer"),
    [
        ("Mary got the blue key. Mary went to the garden.", "Where is the blue key?", "garden"),
        (
            "Mary got the key. Bo got the red key. Mary ran to the hall. Bo ran to the loft.",
            "Where is the key?",
            "hall",
        ),
        ("Mary got the blue key. Mary went to the garden.", "Where is the red key?", None),
        ("Mary got the milk. Mary went to the garden.", "What colour is the milk?", None),
        ("Mary got the milk. John went to the garden.", MILK, None),
        ("Mary got the milk. Mary ran to the garden. Mary dropped the milk again. Mary ran to the office.", MILK, None),
        ("Mary got the milk. Mary ran to the garden. Mary lost the milk. Mary ran to the office.", MILK, None),
    ],
)
def test_where_things_are(story, question, answer):
    assert trained("two-facts").ask(story, question).answer == answer


def test_a_refusal_says_why_and_keeps_its_guess():
    model, story = trained("two-facts"), ["Mary got the blue key.", "Mary went to the garden.", "Mary sneezed."]
    trace, forced = (model.ask(story, "Where is the Red Key?", abstain=abstain) for abstain in (True, False))
    assert "“Red Key”" in trace.reason and trace.confidence == 0 and list(trace.skipped) == [2]
    assert forced.answer == trace.guess == trace.top(1)[0][0] and "forced" in forced.notes[0]
    assert {"Red Key", "blue key"} <= set(trace.unknown)


def test_an_answer_from_a_guessed_reading_says_so_and_is_less_sure():
    trace = trained("one-fact").ask(["John went to the cellar.", "Mary hurried to the office."], MARY)
    assert trace.confidence < 0.9 and "hurried" in trace.notes[0] and trace.attention[0].argmax() == 1


def test_hops_that_a_question_does_not_need_read_nothing_else():
    test = make_stories("one-fact", seed=1).test
    attended = trained("one-fact").predictions(test).attended.tolist()
    assert sum(not set(facts) <= {-1, *each.supporting} for facts, each in zip(attended, test)) < len(test) / 20


def test_a_move_after_the_one_asked_about_is_no_answer():
    story = ["Ana got the key.", "Ana went to the cellar.", "Ana went to the office."]
    assert trained("three-facts").ask(story, "Where was the key before the cellar?").answer is None


def test_a_chain_that_is_cut_short_gives_no_person():
    def chain(rng, length):
        people = rng.sample(["Ana", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal"], 2 * length)
        departments, facts = rng.sample(["sales", "legal", "design"], 2), []
        for some, department in zip((people[:length], people[length:]), departments):
            facts += [*(f"{a} reports to {b}." for a, b in pairwise(some)), f"{some[-1]} heads {department}."]
        return Example(rng.sample(facts, len(facts)), f"Which department is {people[0]} in?", departments[0])

    rng = Random(0)
    model = train([chain(rng, rng.choice([1, 2])) for _ in range(500)], hops=2, progress=False)
    assert model.evaluate([chain(rng, 2) for _ in range(50)]).accuracy > 0.95
    assert {m.predicted for m in model.evaluate([chain(rng, 4) for _ in range(50)]).mistakes} == {None}


def test_a_few_odd_rows_switch_nothing_off():
    odd = [
        Example(["John went to the office."], "Where is Ravi?", "office"),
        Example(["It rained."], "Well?", "office"),
    ]
    model = train(make_stories("one-fact").train + odd, progress=False)
    story = ["Mary went to the garden.", "Mary likes pizza."]
    assert model.memory(story).predict([MARY, "Where is Ana?", "How is Mary?"]) == ["garden", None, None]


def test_a_classic_preset_follows_the_same_rule():
    model, later = trained("one-fact", "paper"), ["John went to the office."]
    assert model.ask(["Mary went to the garden.", *["Mary likes pizza."] * 80], MARY).answer == "garden"
    for story in (["Mary went to the garden.", *later * 60], ["Mary went to the observatory."], later):
        assert model.ask(story, MARY).answer is None


def test_data_in_free_words_is_read_as_it_is():
    rng, data = Random(0), make_stories("one-fact", n=400)
    words = [f"{a}{b}ly" for a in "bcdfghjklm" for b in ("an", "ot", "ir", "ud", "el", "ay")]

    def freely(examples):
        return [
            Example([f"{' '.join(rng.sample(words, 2))}, {f}" for f in e.facts], e.question, e.answer) for e in examples
        ]

    model = train(freely(data.train), restarts=1, progress=False)
    assert not model.ask(freely(data.test)[0]).skipped and model.evaluate(freely(data.test[:100])).accuracy > 0.9


def test_copies_of_a_story_never_validate():
    rng, rooms = Random(0), ["hall", "loft", "shed", "yard"]
    stories = [
        ([f"Code {rng.randrange(30)} {rng.randrange(30)} {rng.randrange(30)}."], rng.choice(rooms)) for _ in range(80)
    ]
    copies = [
        Example(facts, "Where?", answer, story=f"{i}-{copy}")
        for i, (facts, answer) in enumerate(stories)
        for copy in range(5)
    ]
    kept, held = split_by_story(copies)
    assert held and not {e.facts for e in kept} & {e.facts for e in held}
    with pytest.warns(UserWarning, match="40 of 40 validation examples are copies"):
        model = train(
            copies,
            [replace(e, story="other " + e.story) for e in copies[:40]],
            preset="basic",
            epochs=30,
            rate=0.03,
            progress=False,
        )
    assert model.history.accuracy < 0.7


def test_an_answers_only_example_always_trains():
    examples = make_stories("one-fact", n=200).train
    examples += [Example([f"Mary went to the room{i}."], MARY, f"room{i}") for i in range(40)]
    for seed in range(3):
        kept, held = split_by_story(examples, seed=seed)
        assert len(held) >= 24 and {e.answer for e in held} <= {e.answer for e in kept}


def test_a_task_is_only_a_label():
    plain = [replace(e, task=None) for e in make_stories("one-fact", n=200).train]
    labelled = [replace(e, task=str(i)) for i, e in enumerate(plain)]
    first, second = (train(examples, epochs=4, restarts=1, progress=False) for examples in (plain, labelled))
    assert (first.settings, first.history.questions) == (second.settings, second.history.questions)
    assert np.array_equal(first.predictions(plain).confidences, second.predictions(plain).confidences)


def test_a_handful_of_rows_claims_little():
    rows = make_stories("two-hop", n=20).train
    with pytest.warns(UserWarning, match="of only 2 validation questions"):
        model = train(rows, epochs=60, restarts=1, progress=False)
    assert "%" not in repr(model) and model.predictions(rows).confidences.max() <= 0.75
    with pytest.warns(UserWarning, match="not validated"):
        assert "validation" not in repr(train(rows[:1], epochs=3, progress=False))


def test_a_handful_of_rows_still_refuses_nonsense():
    faq = {
        "When do you open?": "We open at nine.",
        "When do you close?": "We close at six.",
        "Where do you ship?": "We ship to Spain.",
        "How do you ship?": "We ship by post.",
    }
    with pytest.warns(UserWarning, match="not validated"):
        model = train([{"facts": [], "question": q, "answer": a} for q, a in faq.items()], restarts=1, progress=False)
    assert [model.ask([], question).answer for question in faq] == list(faq.values())
    assert model.ask([], "purple monkey dishwasher").answer is None

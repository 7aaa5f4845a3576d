"""What every trained model promises, and what the default one adds."""

import random
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from memnet_nb import Conversation, Example, make_dialogs, make_stories, train
from memnet_nb.data.renaming import rename

pytestmark = pytest.mark.filterwarnings("ignore:Training did not reach")
DATA = make_stories("two-facts")
STORY, QUESTION = ["Mary got the milk.", "John went to the office.", "Mary went to the garden."], "Where is the milk?"


@cache
def trained(preset):
    return train(DATA, preset=preset, progress=False, **({} if preset == "slots" else {"epochs": 6, "restarts": 2}))


@pytest.fixture(params=["slots", "basic", "paper", "gated"])
def model(request):
    return trained(request.param)


@pytest.fixture
def slots():
    return trained("slots")


@pytest.fixture(scope="module")
def chatbot():
    data = make_dialogs()
    return train(data, epochs=20, restarts=1, progress=False), data


def test_an_example_scores_the_same_alone_and_in_any_batch(model):
    long = Example([f"Person{i} went to the place{i}." for i in range(80)] + STORY, QUESTION)
    examples = [*DATA.test[:30], long, Example([], QUESTION), Example(["!"], "?"), *rename(DATA.test[:5], ["garden"])]
    together, backwards = model.predictions(examples), model.predictions(examples[::-1])
    traces = [model.ask(example) for example in examples]
    assert together.answers == backwards.answers[::-1] == [trace.answer for trace in traces]
    assert together.answers == [model.predict([example])[0] for example in examples]
    np.testing.assert_allclose(together.confidences, [trace.confidence for trace in traces], atol=1e-3)
    assert together.answers == model.predict(model.encode(examples))


def test_a_trace_holds_every_step_in_story_order(model):
    trace, width = model.ask(STORY, QUESTION), model.settings.width
    assert trace.attention.shape == trace.scores.shape == (model.hops, 3)
    assert trace.reads.shape == (model.hops, width) and trace.contexts.shape == (model.hops + 1, width)
    for read, weighted in zip(trace.reads, trace.weighted):
        np.testing.assert_allclose(sum(weighted.values(), np.zeros(width)), read, atol=1e-4)
    assert trace.leading[-1][0] == (trace.answer, pytest.approx(trace.confidence))
    assert model.ask(" ".join(STORY), QUESTION).attention.tolist() == trace.attention.tolist()


def test_no_facts_give_no_nan(model):
    trace = model.ask([], QUESTION)
    assert trace.attention.shape == (model.hops, 0)
    assert np.isfinite(trace.contexts).all() and 0 <= trace.confidence <= 1
    assert model.predict([]) == []


def test_unknown_words_are_named_and_never_join_the_vocabulary(model):
    before = dict(model.spec.vocabulary.numbering)
    assert set(model.ask(["Zoë got the milk.", "Zoë went to Åre."], QUESTION).unknown) == {"Zoë", "Åre"}
    model.evaluate([Example(["Zoë ran."], "Who ran?", "Zoë")])
    assert model.spec.vocabulary.numbering == before


def test_test_labels_never_become_answers(model):
    assert model.evaluate([replace(example, answer="moon") for example in DATA.test[:20]]).accuracy == 0


def test_a_long_sentence_is_read_to_its_end(model):
    first, second = (model.ask(["and so " * 200 + end], QUESTION, pin={0: 0}) for end in ("garden", "got"))
    assert not np.allclose(first.reads[0], second.reads[0], atol=1e-6, rtol=0)


def test_interventions_last_for_one_call(model):
    memory = model.memory(STORY)
    before, changed, after = memory.ask(QUESTION), memory.ask(QUESTION, off=[2], pin={1: 1}), memory.ask(QUESTION)
    assert not changed.attention[:, 2].any() and changed.attention[1].tolist() == [0, 1, 0]
    assert np.array_equal(before.attention, after.attention)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"off": [3]}, "no fact 3"),
        ({"pin": {9: 0}}, "no hop 9"),
        ({"pin": {0: 1}, "off": [1]}, "switched off"),
        ({"candidates": []}, "empty"),
        ({"candidates": "garden"}, "not one text"),
        ({"speakers": ["user"]}, "1 speakers for 3 facts"),
    ],
)
def test_bad_arguments_are_named(model, arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        model.ask(STORY, QUESTION, **arguments)


def test_answers_come_from_the_given_candidates(model):
    assert set(model.predict(DATA.test[:50], ["The Moon", "Office"], abstain=False)) <= {"The Moon", "Office"}
    assert model.ask(STORY, QUESTION, candidates=["kitchen"], abstain=False).answer == "kitchen"
    assert len(set(model.predict(DATA.test))) > 2


def test_a_memory_takes_facts_as_they_come(model):
    memory = model.memory()
    for count, fact in enumerate(STORY, 1):
        memory.add(fact)
        np.testing.assert_allclose(
            memory.ask(QUESTION).contexts, model.ask(STORY[:count], QUESTION).contexts, atol=1e-4
        )


def test_a_classic_window_keeps_the_newest_facts_and_counts_time_from_them():
    model, recent = trained("paper"), ["John went to the office."] * 47 + STORY
    trace = model.ask(["Mary went to the kitchen."] * 7 + recent, QUESTION)
    assert trace.outside == 7 and not trace.attention[:, :7].any()
    assert np.array_equal(trace.attention[:, 7:], model.ask(recent, QUESTION).attention)
    with pytest.raises(ValueError, match="outside the window"):
        model.ask(trace.facts, QUESTION, pin={0: 0})


def test_a_missing_device_is_named(slots):
    with pytest.raises(ValueError, match="Cannot use the device 'cuda:99'"):
        slots.to("cuda:99")
    memory = slots.memory(STORY)
    assert memory.ask(QUESTION).answer == slots.to("cpu").ask(STORY, QUESTION).answer == memory.ask(QUESTION).answer


def test_the_default_learns_and_attends_to_the_supporting_facts(slots):
    report = slots.evaluate(DATA.test)
    assert report.accuracy > 0.99 and report.supporting_share > 0.95 and report.calibration_error < 0.03


def test_new_words_are_answered_in_the_storys_spelling(slots):
    assert (
        slots.ask(["Zoë got the astrolabe.", "Zoë went to the ObSérvatory."], "where is the Astrolabe").answer
        == "ObSérvatory"
    )
    assert slots.evaluate(rename(DATA.test, slots.spec.vocabulary.names)).accuracy > 0.98


def test_the_default_abstains_about_what_the_story_never_mentions(slots):
    for trace in (
        slots.ask(STORY, "Where is the apple?"),
        slots.ask(STORY, "Where is Zed?"),
        slots.ask(STORY, QUESTION, off=[0]),
    ):
        assert (trace.supported, trace.answer, trace.confidence) == (False, None, 0)
    report = slots.evaluate([Example(STORY, "Where is the unicorn?", "garden")])
    assert (report.accuracy, report.abstentions) == (0, 1)


def test_the_default_never_drops_a_fact(slots):
    rng = random.Random(0)
    hay = [f"Stranger{i} went to the {rng.choice(['office', 'kitchen'])}." for i in range(3000)]
    hay += [" ".join(rng.choices(["the", "of", "rain", "fell", "slowly", "a", "to"], k=9)) for _ in range(3000)]
    rng.shuffle(hay)
    examples = [
        replace(e, facts=[*e.facts[:2], *hay[:3000], *e.facts[2:], *hay[3000:]], supporting=()) for e in DATA.test[:20]
    ]
    assert slots.evaluate(examples).accuracy >= 0.95


def test_answers_of_several_words_are_composed_from_the_story():
    data = make_stories("one-fact", places=["New York", "San Diego", "Rome", "Oslo", "Cape Town", "Lima"])
    model, example = train(data, progress=False), next(e for e in data.test if e.answer == "New York")
    [renamed] = rename([example], ["new", "york"])
    assert model.ask(renamed).answer == renamed.answer != example.answer


@pytest.mark.parametrize("preset", ["slots", "basic", "paper"])
def test_list_answers_are_scored_whole_and_in_order(preset):
    examples = [Example([f"Fact {i}."], q, a) for i in range(40) for q, a in [("There?", "n,w"), ("Back?", "w,n")]]
    model = train(examples, preset=preset, restarts=1, epochs=60, progress=False)
    assert model.predict(examples[:2]) == ["n,w", "w,n"]


def test_a_chatbot_handles_things_it_never_heard_of(chatbot):
    model, data = chatbot
    assert model.evaluate(data.test).accuracy > 0.98 and model.evaluate(data.test_oov).accuracy > 0.97
    some = data.test_oov[:40]
    assert model.predict(some) == [model.ask(example).answer for example in some]
    assert model.ask([], "gibberish and more", abstain=False).answer in data.candidates


def test_a_chatbot_works_out_the_speakers_when_they_are_left_out(chatbot):
    model, data = chatbot
    some = data.test_oov[:40]
    assert model.predict([Example(e.facts, e.question) for e in some]) == model.predict(some)
    assert [model.ask(e.facts, e.question).speakers for e in some] == [e.speakers for e in some]


def test_a_model_of_stories_ignores_speakers(model):
    with_speakers = model.ask(STORY, QUESTION, speakers=["user", "bot", "knowledge"])
    np.testing.assert_allclose(with_speakers.contexts, model.ask(STORY, QUESTION).contexts, atol=1e-5)


def talk(model, *messages, **options):
    conversation = Conversation(model, **options)
    replies = []
    for message in messages:
        if isinstance(message, list):
            conversation.add_facts(message)
        else:
            replies.append(conversation.say(message))
    return replies[-1], conversation


SEARCH = ("hello", "book a table with thai food in rome for two")


def results(state):
    return [f"red_fork is {state}", "red_fork phone red_fork_phone", "red_fork address red_fork_address"]


@pytest.mark.parametrize(
    ("messages", "reply"),
    [
        ((*SEARCH, results("free"), "", "yes"), "your table is booked"),
        ((*SEARCH, results("free"), "", "no"), "then i will not book it"),
        ((*SEARCH, results("free"), "", "Don't book it!"), "then i will not book it"),
        ((*SEARCH, results("free"), "", "never book it"), None),
        ((*SEARCH, results("free"), "", "that sounds awful"), None),
        ((*SEARCH, results("free"), "", "cancel please"), None),
        ((*SEARCH, results("full"), ""), "sorry they are all full"),
        ((*SEARCH, "actually in paris"), "api_call thai paris two"),
        (("hello", "book a table with thai food for four", "in oslo"), "api_call thai oslo four"),
        (("hello", "book a table with thai food for four", "banana please"), None),
        (("hello", "book a table with thai food for four", "in banana"), None),
        (("hello", "book a table with thai food for four", "in mexican"), None),
        (("hello", "book a table with thai food for four", "banana", "in rome"), "api_call thai rome four"),
    ],
)
def test_a_chatbot_acts_only_on_what_it_understood(chatbot, messages, reply):
    said, conversation = talk(chatbot[0], *messages)
    assert said == reply and "banana" not in " ".join(conversation.memory.facts)


def test_without_candidates_a_new_word_needs_a_gap_that_says_what_it_is():
    model = train(make_dialogs(100).train, epochs=20, restarts=1, progress=False)
    opening = ("hello", "book a table with thai food for four")
    assert talk(model, *opening, "banana please")[0] is None
    assert talk(model, *opening, "in New York")[0] == "api_call thai New York four"

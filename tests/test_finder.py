"""The finder, on notes that its training never saw."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
import torch
from conftest import ROOT

from memnet_nb import Example, load, load_finder, read_facts, train
from memnet_nb.cli.main import main
from memnet_nb.core.vectors import Vectors
from memnet_nb.text.clues import matches

SHOP = """# Bakery
## High Street
The oven was bought from Ferro Ltd. It closes at six. The alarm code is 9911.

## Harbour
Flour is delivered by Molly Grant. It closes at six. The roof leaks.

## Before you go home
- Switch off the mixer
- Put the takings in the safe
"""
PEOPLE = "Molly Grant lives in Whitby. Sam Oduya does the accounts.\n\nFerro Ltd gives a warranty of two years."
TWO_STEPS = "Where does the person who delivers the flour live?"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("notes")
    (folder / "shop.md").write_text(SHOP)
    (folder / "who.txt").write_text(PEOPLE)
    return folder


@pytest.fixture(scope="module")
def finder():
    return load_finder()


@pytest.fixture
def memory(finder, folder):
    return finder.memory(read_facts(folder))


def texts(trace):
    return [citation.text for citation in trace.chain]


def test_a_chain_is_indices_with_text_file_and_heading(memory, folder):
    trace = memory.ask(TWO_STEPS)
    first, second = trace.chain
    assert texts(trace) == trace.answers == ["Flour is delivered by Molly Grant.", "Molly Grant lives in Whitby."]
    assert trace.answer == trace.facts[first] and json.dumps(trace.chain) == "[3, 8]"
    assert (first.file, first.heading, second.heading) == (str(folder / "shop.md"), "Harbour", None)
    assert str(first) == f"Flour is delivered by Molly Grant. ({folder / 'shop.md'} › Bakery › Harbour)"
    assert trace.attention.argmax(1)[:2].tolist() == trace.chain and trace.nothing_found[-1] > 0.6
    weights = [weight for _, weight in trace.top(5)]
    assert len(weights) == 5 and weights == sorted(weights, reverse=True)


@pytest.mark.parametrize(
    ("question", "chain"),
    [
        ("What's the alarm code?", ["The alarm code is 9911."]),
        ("Where do the takings go?", ["Put the takings in the safe"]),
        ("What is the capital of Peru?", []),
        ("Wie hoch ist der Eiffelturm?", []),
        ("?", []),
    ],
)
def test_it_stops_by_itself(memory, question, chain):
    trace = memory.ask(question)
    assert texts(trace) == chain and memory.predict([question]) == [trace.answer]
    assert (trace.answer is None) == bool(trace.reason) == (not chain)


@pytest.mark.parametrize("language", ["praxis", "barca", "mise"])
def test_other_languages(finder, language):
    notes = ROOT / "benchmarks/notes/test" / language
    memory = finder.memory(read_facts(notes))
    right = []
    for line in notes.with_suffix(".txt").read_text("utf-8").splitlines():
        question, *fragments = line.split(" | ")
        chain = " ".join(texts(memory.ask(question)))
        right.append(all(fragment in chain for fragment in fragments) if fragments else not chain)
    assert np.mean(right) >= 0.8


def test_a_typing_error_is_forgiven(memory):
    assert memory.ask("who does the acounts").answer == "Sam Oduya does the accounts."


def test_a_question_that_only_a_heading_answers(memory):
    assert {citation.heading for citation in memory.ask("What is there to do before you go home?").chain} == {
        "Before you go home"
    }


def test_bare_lists_and_tiny_memories(finder, memory):
    trace = finder.ask(list(map(str, memory.facts)), TWO_STEPS)
    assert trace.chain == [3, 8] and trace.chain[0].file is None
    assert finder.ask(["The key is in the shed."], "Where is the key?").chain == [0]
    assert finder.ask([], "Where is the key?").answer is None
    assert finder.ask(["The key is in the shed."], "Where is the key?", off=[0]).answer is None


def test_facts_that_are_off_are_not_read_and_a_guess_can_be_forced(memory):
    assert 8 not in memory.ask(TWO_STEPS, off=[8]).chain
    forced = memory.ask("What is the capital of Peru?", abstain=False)
    assert forced.answer in memory.facts and forced.chain and "forced" in forced.notes[0]
    with pytest.raises(ValueError, match="leave out candidates"):
        memory.ask(TWO_STEPS, candidates=["Whitby"])


def test_two_steps_among_many_sentences(finder, memory):
    filler = [f"Person {n} lives in house {n % 97} and delivers parcel {n % 89}." for n in range(3000)]
    trace = finder.ask(
        [*filler[:2000], *memory.facts, *filler[2000:]], "What warranty does the seller of the oven give?"
    )
    assert set(trace.chain) == {2000, 2010}


def test_the_same_sentence_in_two_places_stays_two_facts(finder, memory, tmp_path):
    memory.save(tmp_path / "notes.memory")
    for each in (memory, finder.load_memory(tmp_path / "notes.memory"), pickle.loads(pickle.dumps(memory))):
        for heading in ("Harbour", "High Street"):
            found = pickle.loads(pickle.dumps(each.ask(f"When does {heading} close?"))).chain[0]
            assert (found.text, found.heading) == ("It closes at six.", heading)
    memory.remove(memory.facts[1])
    assert [fact.heading for fact in memory.facts if fact == "It closes at six."] == ["Harbour"]
    memory.add(["It closes at six."])
    memory.remove("It closes at six.")
    assert "It closes at six." not in memory.facts and memory.ask(TWO_STEPS).chain[0].heading == "Harbour"


def test_evaluation_is_by_supporting_facts(finder, memory):
    example = Example(memory.facts, TWO_STEPS, "Whitby", supporting=[3, "Molly Grant lives in Whitby."])
    report = finder.evaluate([example, replace(example, answer=None, supporting=[0])])
    assert report.accuracy == report.exact_lists == 0.5 and finder.ask(example).correct
    with pytest.raises(ValueError, match="no supporting facts"):
        finder.evaluate([replace(example, supporting=())])


def tickets(numbers):
    """Notes in which the answer is two sentences below the one that has the question's words."""
    facts = [text for n in numbers for text in (f"Ticket T{n} was opened.", "Nobody replied.", f"Cause: fault F{n}.")]
    return facts, [
        {"question": f"Why ticket T{n}?", "supporting": [f"Ticket T{n} was opened.", f"Cause: fault F{n}."]}
        for n in numbers
    ]


@pytest.mark.parametrize("shared", [True, False])
def test_it_learns_from_supporting_facts(finder, memory, tmp_path, shared):
    def noted(numbers):
        facts, questions = tickets(numbers)
        (tmp_path / "log.txt").write_text("\n\n".join(" ".join(facts[i : i + 3]) for i in range(0, len(facts), 3)))
        return read_facts(tmp_path / "log.txt"), questions

    if shared:
        facts, questions = noted(range(20))
        taught = train(questions, facts=facts, start=finder, progress=False)
    else:
        stories = [noted(range(first, first + 4)) for first in range(0, 20, 4)]
        taught = train(
            [{"facts": facts, **each} for facts, some in stories for each in some], start=finder, progress=False
        )
    taught.save(tmp_path / "taught.safetensors")
    taught = load(tmp_path / "taught.safetensors")
    facts, questions = noted(range(50, 60))
    assert finder.memory(facts).evaluate(questions).exact_lists < 0.5
    assert taught.memory(facts).evaluate(questions).exact_lists > 0.85
    assert set(taught.ask(memory.facts, TWO_STEPS).chain[:2]) == {3, 8}
    assert taught.ask(memory.facts, "What is the capital of Peru?").answer is None


@pytest.mark.parametrize(
    ("example", "message"),
    [
        ({"facts": ["A b."], "question": "B?", "answer": "a"}, "learns from supporting facts"),
        ({"facts": ["A b."], "question": "B?", "supporting": ["C d."]}, "nor one of them"),
        ({"question": "B?", "supporting": [0]}, "has no facts"),
    ],
)
def test_training_says_what_is_missing(finder, example, message):
    with pytest.raises(ValueError, match=message):
        train([example], start=finder, progress=False)


def test_vectors_find_other_words_and_encode_each_sentence_once(minilm, finder, folder, tmp_path, monkeypatch):
    encoded = []
    sentences = Vectors.sentences
    monkeypatch.setattr(Vectors, "sentences", lambda *given: encoded.extend(given[1]) or sentences(*given))
    model = load_finder(minilm)
    memory = model.memory(read_facts(folder))
    question = "Who handles bookkeeping and finances?"
    assert memory.ask(question).answer == "Sam Oduya does the accounts." != finder.ask(memory.facts, question).answer
    memory.remove(0)
    memory.add(["The van is blue."])
    memory.save(tmp_path / "notes.memory")
    model.save(tmp_path / "finder.safetensors")
    again = load(tmp_path / "finder.safetensors").load_memory(tmp_path / "notes.memory")
    assert again.ask(TWO_STEPS).chain == [2, 7] and again.ask("What is the capital of Peru?").answer is None
    assert len(encoded) == len(set(encoded))


def test_an_encoders_scale_does_not_matter(minilm, folder, monkeypatch):
    def scores():
        return load_finder(minilm).ask(read_facts(folder), TWO_STEPS).scores

    plain = scores()
    sentences = Vectors.sentences
    monkeypatch.setattr(
        Vectors, "sentences", lambda *given: torch.nn.functional.pad(0.5 * sentences(*given), (0, 1), value=0.75**0.5)
    )
    np.testing.assert_allclose(scores(), plain, atol=1e-3)


def test_find_from_a_shell(folder, capsys):
    assert main(["find", str(folder), "What's the alarm code?"]) == 0
    assert capsys.readouterr().out == f"1. The alarm code is 9911.\n   {folder / 'shop.md'} › Bakery › High Street\n"
    assert (
        main(["find", str(folder / "who.txt"), str(folder / "shop.md"), "What is the capital of Peru?", "--json"]) == 0
    )
    result = json.loads(capsys.readouterr().out)
    assert result["chain"] == [] and "Nothing" in result["reason"]
    assert main(["find", str(folder / "missing"), "Why?"]) == 1


def test_an_faq_from_a_shell(tmp_path, capsys, monkeypatch):
    (tmp_path / "faq.csv").write_text("question,answer\nWhen do you open?,At nine.\nDo you deliver?,Yes.\n")
    (tmp_path / "said.txt").write_text("when do you open\n")
    monkeypatch.chdir(tmp_path)
    assert main(["train", "faq.csv", "-o", "bot"]) == main(["ask", "bot", "do you deliver"]) == 0
    with open("said.txt") as said:
        monkeypatch.setattr("sys.stdin", said)
        assert main(["chat", "bot"]) == 0
    printed = capsys.readouterr().out
    assert "Answer: Yes." in printed and printed.endswith("At nine.\n")
    assert main(["find", "said.txt", "Why?", "--model", "bot"]) == 1 and "no finder" in capsys.readouterr().err


def test_a_number_matches_no_other_number():
    memory = load_finder().memory([f"Item {i} is kept in room {i % 97}." for i in range(3000)])
    assert memory.ask("Where is item 1777 kept?").answer == "Item 1777 is kept in room 31."
    library = next(iter(memory.snapshot().index.values()))
    assert len(matches(library, ["1777"])[0]) == 2

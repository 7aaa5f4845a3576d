"""Traces and their views, without a model or a browser."""

import os
import re
import subprocess
import sys
from html.parser import HTMLParser

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

from memnet_nb import Inspector, Trace
from memnet_nb.data.sourced import Sentence, Source
from memnet_nb.views.cards import cards
from memnet_nb.views.outline import MAX_ROWS, outline
from memnet_nb.views.trace import MOST_RANKED

FACTS = ["Mary got the milk.", "John went to the office.", "Mary went to the garden."]
ATTENTION = [[0.9, 0.0, 0.1], [0.0, 0.25, 0.5]]
AWKWARD = ["<script>alert(1)</script>", "<SILENCE>", "$5 or $6", "\"' onclick='x", "&amp; $\\frac{$", "```"]


class Parsed(HTMLParser):
    """The elements of some HTML, and its text."""

    def __init__(self, html):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, attributes))

    def handle_data(self, data):
        self.text += data


def saying(words):
    """A trace with `words` in every place that takes text."""
    ranking = [(words, 0.9)]
    texts = dict.fromkeys(["question", "answer", "expected", "label"], words)
    fact = Sentence(words, Source(words, (words,)))
    return Trace([fact], [[1]], speakers=[words], leading=[ranking], sought=[[ranking]], picked=[[ranking]], **texts)


@pytest.mark.parametrize("words", AWKWARD)
def test_text_stays_text(words, tmp_path):
    trace = saying(words)
    page, plain = (Parsed(each.save_html(tmp_path / "page.html").read_text("utf-8")) for each in (trace, saying("a")))
    assert page.elements == plain.elements
    assert page.text.count(words) >= 8
    assert words in str(trace)
    trace.unknown = [words]
    assert {tag for tag, _ in Parsed(trace._repr_html_()).elements} <= {tag for tag, _ in plain.elements} | {"u"}


@pytest.mark.parametrize("words", AWKWARD)
def test_a_plot_starts_no_maths(words):
    ax = saying(words).plot(Figure().subplots())
    ax.figure.draw_without_rendering()  # raises on "$\frac{$" if that is read as maths
    for label in (ax.get_yticklabels()[0].get_text(), ax.get_title("left")):
        assert words in label
    assert not ax.get_yticklabels()[0].get_parse_math()


def test_text_cannot_steer_a_terminal_or_end_a_markdown_block():
    trace = saying("red\x1b[31m\n```\n\x9b")
    assert "\x1b" not in str(trace) and "\x9b" not in str(trace)
    assert "\n" not in trace._repr_html_()


def test_a_page_names_nothing_outside_itself(tmp_path):
    html = Trace(FACTS, ATTENTION).save_html(tmp_path / "page.html").read_text("utf-8")
    links = [value for _, pairs in Parsed(html).elements for name, value in pairs if name in ("src", "href", "id")]
    assert links == ["data:,"] and "url(" not in html and "@import" not in html


def test_a_trace_imports_no_heavy_library():
    code = "import sys, memnet_nb; memnet_nb.Trace(['a'], [[1]])._repr_html_(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "numpy" in modules and not {"torch", "matplotlib", "ipywidgets"} & set(modules)


@pytest.mark.parametrize("spread", ["sharp", "flat"])
def test_views_of_a_million_facts_are_small(spread):
    count = 1_000_000
    attention = np.full((3, count), 1 / count if spread == "flat" else 0.0)
    if spread == "sharp":
        attention[[0, 1, 2], [5, 500_000, count - 1]] = 1
    facts = ["Long " * 200_000] * count
    trace = Trace(facts, attention, scores=attention, unknown=["word"] * count, supporting=range(0, count, 100))
    assert len(trace._repr_html_()) < 600_000 and len(str(trace)) < 10_000
    assert len(trace.plot(Figure().subplots()).get_yticklabels()) <= MAX_ROWS + 3
    assert ("500001" in str(trace)) == (spread == "sharp")


@given(st.integers(0, 200), st.integers(1, 5), st.integers(0, 200), st.integers(0, 100))
def test_folding_keeps_all_attention_and_each_top_fact(count, hops, outside, seed):
    attention = np.random.default_rng(seed).dirichlet(np.full(count + 1, 0.1), hops)[:, :count]
    trace = Trace(["fact"] * count, attention, outside=min(outside, count))
    rows = outline(trace)
    assert len(rows) <= MAX_ROWS + 3
    assert np.allclose(sum(row.weights for row in rows), 1, atol=0.006)
    assert {weights.argmax() for weights in trace.attention if weights.any()} <= {row.fact for row in rows}


def test_a_long_text_can_be_read_in_full():
    words = "And so on. " * 900 + "The end."
    card = cards(Trace([words], [[1]], question=words, answer=words))[0]
    assert card.count(words) == 3


def test_a_long_answer_does_not_hide_its_confidence():
    assert "</details> (80%)" in cards(Trace([], [[]], answer="And so on. " * 50, confidence=0.8))[0]


def test_a_longer_story_can_be_unfolded(tmp_path):
    trace = Trace([f"Fact {number}." for number in range(80)], np.eye(80)[:1])
    assert "Fact 40." not in trace._repr_html_()
    assert "Fact 40." in trace.save_html(tmp_path / "page.html", max_rows=80).read_text("utf-8")


@pytest.mark.parametrize(
    ("fields", "phrase"),
    [
        ({}, "nothing found"),
        ({"supporting": [0]}, "★"),
        ({"outside": 1}, "outside window"),
        ({"unknown": ["milk"]}, "Never seen in training: milk"),
        ({"pin": {0: 2}}, "Hop 1 is pinned to fact 3"),
        ({"supported": False}, "No fact supports an answer"),
        ({"skipped": [1]}, "1 fact was not read"),
        ({"notes": ["It was validated on 12 questions."]}, "validated on 12"),
        ({"answer": "office", "expected": "garden"}, "✗ expected garden"),
        ({"answer": "Garden.", "expected": "garden"}, "✓ correct"),
    ],
)
def test_page_and_terminal_carry_the_same_marks(fields, phrase):
    trace = Trace(FACTS, ATTENTION, **fields)
    assert phrase in str(trace) and phrase in Parsed(trace._repr_html_()).text
    assert phrase not in str(Trace(FACTS, np.eye(3)))


def test_every_view_of_an_abstention_gives_the_reason_and_calls_the_guess_a_guess():
    ranking = [("garden", 0.9), ("office", 0.1)]
    trace = Trace(FACTS, ATTENTION, ranking=ranking, leading=[ranking] * 2, reason="No <key> is mentioned")
    title = trace.plot(Figure().subplots()).get_title("left").replace("\n", " ")
    for view in (str(trace), Parsed(trace._repr_html_()).text, title):
        assert "no answer" in view and "No <key> is mentioned. Its best guess would be “garden”." in view
    assert all("guesses" in card and "<b>Answer</b>" not in card for card in cards(trace))


def test_top_is_never_silently_short():
    ranking = [(str(number), 0.001) for number in range(MOST_RANKED)]
    full, short = (Trace(FACTS, ATTENTION, ranking=each) for each in (ranking, ranking[:2]))
    assert (full.top(), full.top(MOST_RANKED), short.top(500)) == (ranking[:5], ranking, ranking[:2])
    assert (full.guess, Trace(FACTS, ATTENTION).guess) == ("0", None)
    for k in (0, MOST_RANKED + 1):
        with pytest.raises(ValueError, match=f"{k}"):
            full.top(k)


def test_many_unread_facts_are_counted_and_not_listed():
    count = 100_001
    trace = Trace(["Call me Ishmael."] * count, np.eye(1, count), skipped=np.arange(1, count))
    assert str(trace).count("[not read]") == 3 and "99,997 facts, 99,997 not read" in str(trace)
    assert "100,000 facts were not read" in cards(trace)[0] and cards(trace)[0].count("mn-unread") == 3


def test_names_of_several_words_show_whole():
    name = "Maria de los Angeles Fernandez Smith"
    facts = [f"{name} met Mary in the Living Room.", "Mary left the room.", "李明, 你好"]
    trace = Trace(facts, np.eye(1, 3), unknown=[name, "living room", "李明"], picked=[[[(name, 1)]]])
    card = cards(trace)[0]
    assert re.findall("<u>(.*?)</u>", card) == [name, "Living Room", "李明"]
    assert card.count(name) == 3  # in its fact, among the unknown names, and in step 5


def test_a_story_without_facts_says_so():
    trace = Trace([], np.zeros((2, 0)), scores=np.zeros((2, 0)), reads=np.zeros((2, 4)), weighted=[{}, {}])
    assert "no facts" in str(trace) and "no facts" in cards(trace)[1]
    assert trace.plot(Figure().subplots()).get_yticklabels()[0].get_text() == "nothing found"


def test_attention_may_be_a_tensor_with_a_gradient():
    import torch

    trace = Trace(FACTS, torch.zeros(3, requires_grad=True).softmax(0))
    assert trace.attention.shape == (1, 3) and "0.33" in str(trace)


@pytest.mark.parametrize("batch", [(), (1,), (1, 1)])
def test_a_trace_takes_what_the_memory_module_gives(batch):
    import torch

    from memnet_nb import MemoryModule

    steps = MemoryModule(2, width=4)(torch.randn(*batch, 3, 4, requires_grad=True), torch.randn(*batch, 4))
    trace = Trace(FACTS, steps.attention, scores=steps.scores, reads=steps.reads, contexts=steps.contexts)
    assert trace.attention[1].tolist() == steps.attention[1].flatten().tolist()
    assert (trace.facts, trace.reads.shape, trace.contexts.shape) == (tuple(FACTS), (2, 4), (3, 4))


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"attention": np.transpose(ATTENTION)}, r"shape \(3, 2\)"),
        ({"attention": [ATTENTION]}, r"shape \(1, 2, 3\)"),
        ({"attention": np.zeros((0, 3))}, "a row for each hop"),
        ({"attention": [[2.0, -1.0, 0.0]]}, "from 0 to 1"),
        ({"attention": [[np.nan, 0.0, 0.0]]}, "from 0 to 1"),
        ({"contexts": np.zeros((2, 8))}, "contexts has shape"),
        ({"leading": [[]]}, "leading has 1 entries for 2 hops"),
        ({"speakers": ["user"]}, "1 speakers for 3 facts"),
        ({"supporting": [3]}, "indices"),
        ({"skipped": [-1]}, "indices"),
    ],
)
def test_arrays_that_do_not_fit_are_refused(fields, complaint):
    with pytest.raises(ValueError, match=complaint):
        Trace(**{"facts": FACTS, "attention": ATTENTION, **fields})


def test_recorded_traces_can_be_filtered():
    answers = {"garden": 0.99, "office": 0.95, "hall": 0.5}
    inspector = Inspector([Trace(FACTS, ATTENTION, "?", *each, expected="garden") for each in answers.items()])
    inspector.filter.value = "mistakes"
    assert list(inspector.selected) == [1, 2]
    inspector.example.slider.value = 2
    inspector.filter.value = "low confidence"
    assert (inspector.index, inspector.traces[0].answer) == (2, "hall")


def test_an_example_has_one_number_under_any_filter():
    inspector = Inspector([Trace(FACTS, ATTENTION, "?", answer, expected="a") for answer in "aabab"], show="mistakes")
    assert (inspector.example.caption.value, inspector.example.slider.readout) == ("3 (match 1 of 2)", False)
    inspector.example.slider.value = 2
    assert 'data-numbers="5 3"' in inspector._repr_html_()
    inspector.filter.value = "all"
    assert (inspector.example.caption.value, inspector.example.slider.readout) == ("of 5", True)


def test_a_trace_prints_into_a_windows_pipe():
    code = "from memnet_nb import Trace; print(Trace(['Zoë left.'], [[1]], answer='a', expected='a', supporting=[0]))"
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True
    )
    assert "#### 1 Zoë left. *" in done.stdout.decode("cp1252")

"""Examples, records and splits."""

import pickle
import subprocess
import sys
from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest

from memnet_nb import train
from memnet_nb.data.dialogs import make_dialogs
from memnet_nb.data.examples import Example, Story, split_by_story, story_numbers
from memnet_nb.data.readers import as_examples
from memnet_nb.data.worlds import make_stories


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"question": " "}, "question is empty"),
        ({"question": None}, "question is empty"),
        ({"facts": ["One.", ""]}, "fact is empty"),
        ({"facts": [["One fact.", "And another."]]}, "must be text"),
        ({"facts": {"One.", "Two."}}, "must be a list"),
        ({"facts": ["x" * 10_001]}, "limit"),
        ({"facts": ["a\0b"]}, "not text"),
        ({"answer": [["a"], "b"]}, "must be text"),
        ({"supporting": [1]}, "not an index"),
        ({"supporting": [-1]}, "not an index"),
        ({"supporting": [0.5]}, "not an index"),
        ({"speakers": ["user", "bot"]}, "2 speakers for 1 facts"),
        ({"speakers": ["narrator"]}, "narrator"),
    ],
)
def test_bad_fields_name_the_example_and_cause(fields, cause):
    good = {"facts": ["One."], "question": "Who?"}
    with pytest.raises((ValueError, TypeError), match=f"Example 1: .*{cause}"):
        as_examples([good, good | fields])


def test_records_as_data_frames_give_them():
    facts = np.array(["Ana left.", "Bo came."])
    records = [
        {"facts": facts, "question": np.str_("Who?"), "answer": np.int64(0), "supporting": np.array([1]), "story": 7},
        {"facts": facts, "question": "Who?", "answer": np.float32(2.0), "supporting": np.nan, "task": np.nan},
        {"facts": repr(list(map(str, facts))), "question": "Who?", "answer": np.bool_(True), "supporting": "1.0"},
        {"facts": str(facts), "question": "Who?", "answer": np.nan, "messages": None, "speakers": None},
    ]
    plain = Example(["Ana left.", "Bo came."], "Who?")
    assert as_examples(iter(records)) == [
        replace(plain, answer="0", supporting=[1], story="7"),
        replace(plain, answer="2"),
        replace(plain, answer="True", supporting=[1]),
        plain,
    ]


@pytest.mark.parametrize(
    "facts",
    [
        ["Ana", "ran", ",", "fast", ".", "Bo", "sat", "."],
        [["Ana", "ran", ",", "fast", "."], np.array(["Bo", "sat", "."])],
        np.array(["Ana ran, fast.", "Bo sat."]),
    ],
)
def test_tokens_and_arrays_become_plain_text(facts):
    example = Example(facts, ["Who", "moved", "?"], np.array(["Ana", "Bo"]))
    assert example == Example(["Ana ran, fast.", "Bo sat."], "Who moved?", "Ana,Bo")
    assert {type(text) for text in (*example.facts, example.question, example.answer)} == {str}


def test_short_turns_are_not_taken_for_tokens():
    assert Example(["hi", "?"], "hello", speakers=["user", "bot"]).facts == ("hi", "?")


def test_dates_and_empty_lists_as_answers():
    answers = [datetime(2024, 3, 1), datetime(2024, 3, 1, 9, 30), []]
    assert [Example([], "When?", answer).answer for answer in answers] == ["2024-03-01", "2024-03-01 09:30:00", None]


def test_a_whole_data_set_is_not_taken_for_examples():
    with pytest.raises(TypeError, match=r"data\.test"):
        as_examples(make_stories(n=5))


def test_chat_messages_lose_no_turn():
    chat = [
        ("system", "open daily\nno dogs"),
        ("user", "hi"),
        ("User", "anyone?"),
        ("assistant", "yes"),
        ("user", "ok"),
    ]
    first, last = as_examples({"messages": [{"role": role, "content": content} for role, content in chat]})
    assert (first.facts, first.question, first.answer) == (("open daily", "no dogs", "hi"), "anyone?", "yes")
    assert last.speakers == ("knowledge", "knowledge", "user", "user", "bot")
    assert (last.question, last.answer, last.story) == ("ok", None, first.story)


def test_shared_facts_behave_like_a_tuple():
    story = Story()
    facts = [f"Fact {i}." for i in range(1000)]
    for fact in facts:
        story.tell(fact)
    shared, plain = story.ask("Who?"), Example(facts, "Who?")
    story.tell("Later.")
    assert shared == plain == pickle.loads(pickle.dumps(shared)) and hash(shared) == hash(plain)
    assert shared.facts[-2:] == plain.facts[-2:] and shared.facts[::-1] == plain.facts[::-1]
    with pytest.raises(IndexError):
        shared.facts[1000]


@pytest.mark.parametrize("named", [True, False])
def test_splits_keep_a_story_on_one_side(named):
    original = make_stories(["two-facts", "counting"], n=300).train
    examples = original if named else [replace(example, story=None) for example in original]
    truth = {id(example): source.story for example, source in zip(examples, original)}
    kept, valid = split_by_story(examples)
    assert not {truth[id(example)] for example in kept} & {truth[id(example)] for example in valid}
    assert len(kept) + len(valid) == 600
    assert 60 <= len(valid) < 65


def test_unnamed_dialogs_with_one_greeting_stay_apart():
    examples = [replace(example, story=None) for example in make_dialogs(n=50).train]
    assert len(set(story_numbers(examples))) == 50


def test_an_only_story_stays_in_training():
    examples = [Example(["One."], f"Question {i}?") for i in range(20)]
    assert split_by_story(examples) == (examples, [])


def test_data_and_reports_need_no_torch():
    modules = "memnet_nb.data.datasets, memnet_nb.data.writers, memnet_nb.model.report"
    subprocess.run([sys.executable, "-c", f"import sys, {modules}; assert 'torch' not in sys.modules"], check=True)


@pytest.mark.filterwarnings("ignore:Training did not reach")
@pytest.mark.parametrize("preset", ["slots", "basic"])
def test_twenty_records_with_a_single_answer_train(preset):
    records = [
        {"facts": f"Box {i} is in the shed.", "question": f"Where is box {i}?", "answer": "shed"} for i in range(20)
    ]
    assert train(records, preset=preset, epochs=100, restarts=1, progress=False).evaluate(records).accuracy == 1

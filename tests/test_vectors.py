"""Pretrained vectors. All but the first test need the extra, and download all-MiniLM-L6-v2 once."""

import json
import sys

import pytest
import torch
from test_faq import ENTRIES, OFF_TOPIC, ROWS

from memnet_nb import load, make_stories, train
from memnet_nb.core.vectors import CPU, Vectors, opened


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sentence_transformers", None)
    with pytest.raises(ImportError, match=r"memnet_nb\[vectors\]"):
        train(ROWS, vectors="some/model")
    with pytest.raises(ValueError, match="learns its own word vectors"):
        train(ROWS, preset="basic", vectors="some/model")


@pytest.fixture(scope="module")
def bot(minilm):
    return train(ROWS, vectors=minilm)


def test_an_faq_understands_other_words(bot):
    asked = {"is home shipping available": "Do you deliver?", "may my puppy come in": "Are dogs allowed?"}
    assert bot.predict(list(asked)) == [ENTRIES[question] for question in asked.values()]
    assert bot.predict(OFF_TOPIC) == [None] * len(OFF_TOPIC)


def test_each_text_is_encoded_once(bot, tmp_path, monkeypatch):
    bot.save(tmp_path / "bot")
    encoded = []
    sentences = Vectors.sentences
    monkeypatch.setattr(
        Vectors, "sentences", lambda self, texts, *more: encoded.extend(texts) or sentences(self, texts)
    )
    again = load(tmp_path / "bot")
    again.add("Is there wifi?", "Yes")
    assert again.ask("can I get on the internet").answer == "Yes"
    assert encoded == ["Is there wifi?", "can I get on the internet"]


def test_a_model_takes_only_its_own_vectors_and_runs_no_code(bot, minilm, tmp_path):
    bot.save(tmp_path / "bot")
    encoder = opened(minilm, CPU).encoder
    encoder.save(str(tmp_path / "same"), create_model_card=False)
    assert load(tmp_path / "bot", vectors=tmp_path / "same").ask("may my puppy come in").answer

    other = type(encoder)(str(tmp_path / "same"))
    with torch.no_grad():
        next(other.parameters())[0] += 1
    for name in ("other", "code"):
        other.save(str(tmp_path / name), create_model_card=False)
    with pytest.raises(ValueError, match="differ"):
        load(tmp_path / "bot", vectors=tmp_path / "other")

    modules = json.loads((tmp_path / "code/modules.json").read_text())
    modules[-1]["type"] = "own.Part"
    (tmp_path / "code/modules.json").write_text(json.dumps(modules))
    (tmp_path / "code/own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\nclass Part: pass\n")
    with pytest.raises(OSError, match="Cannot open the vectors"):
        load(tmp_path / "bot", vectors=tmp_path / "code")
    assert not (tmp_path / "ran").exists()
    with pytest.raises(OSError, match="Check the name"):
        train(ROWS, vectors=tmp_path / "no/such/folder")


def test_slots_reads_synonyms_and_nothing_else(minilm):
    model = train(make_stories("two-facts"), vectors=minilm, progress=False)
    story = [
        "Mary snatched the milk.",
        "Mary walked to the garden.",
        "Mary set down the milk.",
        "Mary strolled to the office.",
    ]
    trace = model.ask(story, "Where is the milk?")
    assert trace.answer == "garden" and "is new" in trace.notes[0] and trace.confidence <= 0.9
    assert model.ask([*story[:2], "Mary released the milk.", story[3]], "Where is the milk?").answer == "garden"
    story = ["Mary got the milk.", "Mary went to the garden."]
    for place in ("office", "living room"):
        assert model.ask([*story, f"Mary headed to the {place}."], "Where is the milk?").answer == place
    for other in ("Mary shouted to the office.", "Mary almost went to the office.", "Mary left the office."):
        assert model.ask([*story, other], "Where is the milk?").answer in ("garden", None)


@pytest.mark.filterwarnings("ignore::UserWarning")  # too few examples to validate
def test_slots_uses_vectors_on_free_text(minilm):
    kinds = {
        "animal": "dog cat horse rabbit goat sheep mouse tiger wolf bear camel monkey",
        "tool": "hammer saw drill wrench chisel pliers shovel axe screwdriver crowbar rake spade",
    }
    rows = [{"question": f"about a {word}", "answer": kind} for kind, words in kinds.items() for word in words.split()]
    model = train(rows, preset="slots", vectors=minilm, progress=False)
    asked = [{"question": f"about a {word}"} for word in ("lion", "donkey", "mallet", "hacksaw")]
    assert model.predict(asked, abstain=False) == ["animal", "animal", "tool", "tool"]
    assert [model.ask([], row["question"], abstain=False).answer for row in asked[1:3]] == ["animal", "tool"]

"""What one path gives every family: rankings, memories, threads and copies."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest
import torch

from memnet_nb import Example, Inspector, load, make_dialogs, make_stories, train

pytestmark = pytest.mark.filterwarnings("ignore:Training did not reach")
DATA = make_stories("one-fact", n=500)
STORY = ["Mary went to the garden.", "John ran to the office.", "Ana went to the cellar.", "Mary ran to the kitchen."]
ASKED = [("Where is Mary?", "kitchen"), ("Where is John?", "office"), ("Where is Ana?", "cellar")]
QUESTIONS, ANSWERS = map(list, zip(*ASKED))


@cache
def trained(preset):
    return train(DATA, preset=preset, progress=False, **({} if preset == "slots" else {"epochs": 60, "restarts": 2}))


@pytest.fixture(params=["slots", "paper"])
def model(request):
    return trained(request.param)


def test_a_batch_gives_each_traces_ranking_and_attention(model):
    examples = [*DATA.test[:20], Example(STORY, "Where is Ravi?"), Example([*STORY, "It rained."], "Where is Ana?")]
    found = model.predictions(examples, top=3, attention=True)
    for example, top, attention, reason in zip(examples, found.top, found.attention, found.reasons, strict=True):
        trace = model.ask(example)
        assert top and top[0][0] == trace.guess and reason == trace.reason
        np.testing.assert_allclose([p for _, p in top], [p for _, p in trace.top(3)], atol=1e-3)
        np.testing.assert_allclose(attention, trace.attention, atol=1e-4)
    assert found.answers[20] is None


def test_a_ranking_keeps_the_networks_proportions():
    model = copy.copy(trained("paper"))
    ratios = []
    for calibration in (model.calibration._replace(slope=1, shift=0), model.calibration._replace(slope=0.1, shift=-2)):
        model.calibration = calibration
        first, second, third = (p for _, p in model.ask(STORY[:1], "Where is Ravi?").top(3))
        assert first > second > third
        ratios.append(second / third)
    assert ratios[0] == pytest.approx(ratios[1])


def test_a_memory_predicts_and_evaluates(model):
    memory = model.memory(STORY)
    assert memory.predict(QUESTIONS) == ANSWERS and memory.predict([]) == []
    for asked in (ASKED, [{"question": q, "answer": a} for q, a in ASKED], [Example((), *pair) for pair in ASKED]):
        assert memory.evaluate(asked).accuracy == 1
    with pytest.raises(ValueError, match="Question 0: it has facts of its own"):
        memory.predict(DATA.test[:1])


def test_removed_text_is_gone(model, tmp_path):
    memory = model.memory([*STORY, "Zebulon went to the Vault.", STORY[3]])
    memory.ask("Where is Xavier?")
    memory.remove(["Mary ran to the kitchen.", 4])
    assert memory.facts == tuple(STORY[:3]) and len(memory) == 3
    assert np.allclose(memory.ask(QUESTIONS[0]).contexts, model.ask(STORY[:3], QUESTIONS[0]).contexts, atol=1e-5)
    memory.save(tmp_path / "memory")
    for content in (pickle.dumps(memory), (tmp_path / "memory").read_bytes()):
        assert b"Mary went to the garden" in content
        assert not any(word in content.lower() for word in (b"zebulon", b"vault", b"xavier"))
    with pytest.raises(ValueError, match="nothing was removed"):
        memory.remove([0, "Bo left."])
    assert len(memory) == 3


def test_facts_cannot_be_changed_behind_a_memorys_back(model):
    facts = list(STORY)
    memory = model.memory(facts)
    facts[3] = "Mary went to the office."
    with pytest.raises(TypeError):
        memory.facts[3] = facts[3]
    with pytest.raises(AttributeError):
        memory.facts = facts
    assert memory.ask(QUESTIONS[0]).answer == "kitchen"


@pytest.mark.parametrize("filler", [20, 1500])
def test_a_memory_reopens_and_shrinks_without_encoding_again(filler, tmp_path, monkeypatch):
    trained("slots").save(tmp_path / "model")
    trained("slots").memory([*STORY, *(f"Guest {i} ran to the attic." for i in range(filler))]).save(
        tmp_path / "memory"
    )
    model, sizes = load(tmp_path / "model"), []
    encode = model.network.encoder.encode
    monkeypatch.setattr(
        model.network.encoder, "encode", lambda words: sizes.append(len(words.lengths)) or encode(words)
    )
    memory = model.load_memory(tmp_path / "memory")
    assert memory.predict([*QUESTIONS, "Where is Guest 7?"]) == [*ANSWERS, "attic"]
    memory.remove(3)
    memory.add("John went to the loft.")
    assert memory.predict(QUESTIONS[:2]) == ["garden", "loft"] and sum(sizes) < 10


def test_another_model_encodes_a_saved_memory_for_itself(tmp_path):
    trained("slots").memory(STORY).save(tmp_path / "memory")
    assert trained("paper").load_memory(tmp_path / "memory").predict(QUESTIONS) == ANSWERS
    with pytest.raises(ValueError, match="holds a memory"):
        load(tmp_path / "memory")


def test_threads_share_a_memory_and_a_model(model):
    memory = model.memory([*(f"Ravi went to the {place}." for place in ["office", "garden"] * 600), *STORY])

    def work(i):
        if i % 5 == 0:
            memory.add("Omar went to the hallway.")
        only = ["garden", "office", "cellar"][i % 3]
        assert model.ask(STORY, QUESTIONS[0], candidates=[only], abstain=False).answer == only
        return memory.ask(QUESTIONS[1]).attention.shape[1] - 1204

    with ThreadPoolExecutor(4) as pool:
        assert max(pool.map(work, range(20))) == 4
    assert memory.ask("Where is Omar?", abstain=False).answer == "hallway" and len(memory.facts) == 1208


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing))])
def test_models_chatbots_and_memories_copy(model, duplicate):
    assert duplicate(model).predict(DATA.test[:20]) == model.predict(DATA.test[:20])
    memory = model.memory(STORY)
    twin = duplicate(memory)
    twin.add("Mary went to the office.")
    assert (twin.predict(QUESTIONS[:1]), memory.predict(QUESTIONS[:1])) == (["office"], ["kitchen"])
    dialogs = make_dialogs(15)
    bot = train(dialogs, preset=model.preset, epochs=2, restarts=1, progress=False)
    bare = [Example(e.facts, e.question) for e in dialogs.test[:10]]
    expected = bot.predict(bare, abstain=False)
    assert duplicate(bot).predict(bare, abstain=False) == expected


@pytest.mark.parametrize("preset", ["slots", "paper"])
def test_nothing_that_stood_in_one_story_leaves_with_a_model(preset, tmp_path):
    secret = ["My card is 4111222233334444.", "Zebulon Quux went to the Vault.", *DATA.train[0].facts]
    told = [Example(secret, DATA.train[0].question, DATA.train[0].answer, story=name) for name in "ab"]
    model = train([*DATA.train, *told], DATA.valid, preset=preset, epochs=6, restarts=1, progress=False)
    model.save(tmp_path / "model")
    page = Inspector(model).save_html(tmp_path / "page.html")
    pickled = pickle.dumps(model)
    for content in ((tmp_path / "model").read_bytes(), pickled, page.read_bytes()):
        assert b"garden" in content
        assert not any(word in content.lower() for word in (b"41112222", b"zebulon", b"quux", b"vault"))
    assert not any(fact.encode() in pickled for example in DATA.train for fact in example.facts)
    assert model.sample.facts not in {example.facts for example in DATA.train}


def test_torchs_precision_settings_change_nothing(model, tmp_path):
    long = ["Ravi went to the office."] * 1100 + STORY
    expected = [model.ask(story, QUESTIONS[0]).contexts for story in (STORY, long)]
    model.save(tmp_path / "model")
    with torch.autocast("cpu"):
        assert np.array_equal(model.ask(STORY, QUESTIONS[0]).contexts, expected[0])
    torch.set_default_dtype(torch.float64)
    try:
        for story, contexts in zip((STORY, long), expected):
            np.testing.assert_allclose(load(tmp_path / "model").ask(story, QUESTIONS[0]).contexts, contexts, atol=1e-4)
        assert train(DATA, preset=model.preset, epochs=4, restarts=1, progress=False).predict(DATA.test[:3])
    finally:
        torch.set_default_dtype(torch.float32)


def test_no_float64_or_sparse_tensor_reaches_the_device(model):
    """Apple's GPUs have neither."""

    class Watch(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            result = function(*args, **kwargs or {})
            if isinstance(result, torch.Tensor) and result.dtype == torch.float64:
                wide.add(function.__name__)
            assert not isinstance(result, torch.Tensor) or result.layout == torch.strided
            return result

    wide = set()
    with Watch():
        train(DATA, preset=model.preset, epochs=4, restarts=1, progress=False)
        model.ask(["Ravi went to the office."] * 1100 + STORY, QUESTIONS[0])
    assert not wide


@pytest.mark.filterwarnings("ignore::UserWarning")  # the model need not be good
def test_a_memory_follows_its_model_to_another_device():
    """The meta device has no numbers, but refuses to mix with the CPU just as a GPU does."""
    model = train(make_stories("one-fact", n=30), preset="basic", epochs=1, progress=False)
    memory = model.memory(["Mary went to the garden."])
    memory.snapshot()
    model.to("meta")
    memory.add("John went to the office.")
    assert all(part.is_meta for part in memory.snapshot().cache)

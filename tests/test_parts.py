"""Your own parts, supporting-fact labels, and training further."""

from dataclasses import replace

import pytest
import torch
from own_parts import Neighbours, Recent

from memnet_nb import Example, Hop, load, make_dialogs, make_stories, train
from memnet_nb.data.renaming import rewrite
from memnet_nb.slots.encoder import SlotEncoder
from memnet_nb.slots.hop import SlotHop

pytestmark = pytest.mark.filterwarnings("ignore:Training did not reach")
DATA = make_stories("one-fact", n=500)
QUICK = {"epochs": 2, "restarts": 1, "progress": False}


def weights(model):
    return torch.cat([value.flatten() for value in model.network.state_dict().values()])


def test_the_default_takes_the_tutorials_encoder_and_hop_rule(tmp_path):
    parts = {"encoder": Neighbours, "hop": Recent}
    model = train(DATA, hops=1, restarts=1, progress=False, **parts)
    assert model.evaluate(DATA.test).accuracy > 0.9 and model.network.memory.hops[0].rule.fading > 0.05
    model.save(tmp_path / "model")
    again = load(tmp_path / "model", **parts)
    assert again.predict(DATA.test) == model.predict(DATA.test)
    with torch.no_grad():
        again.network.encoder.own.vectors.normal_()
    assert not (again.ask(DATA.test[0]).contexts[0] == model.ask(DATA.test[0]).contexts[0]).any()


def test_the_defaults_own_parts_can_be_subclassed():
    class Blind(SlotHop):
        def weigh(self, scores, mask, state):
            return 0 * super().weigh(scores, mask, state)

    class Gistless(SlotEncoder):
        def encode(self, words):
            encoded = super().encode(words)
            return encoded._replace(sentences=0 * encoded.sentences)

    trace = train(DATA, hop=Blind, encoder=Gistless, **QUICK).ask(DATA.test[0])
    assert not trace.attention.any() and not trace.contexts[0].any()


@pytest.mark.parametrize("preset", ["slots", "basic", "paper"])
def test_a_rules_own_weighing_runs_at_every_step(preset):
    calls = {"weigh": 0, "update": 0}

    class Counting(Hop):
        def weigh(self, scores, mask, state):
            calls["weigh"] += 1
            return super().weigh(scores, mask, state)

        def update(self, state, read):
            calls["update"] += 1
            return super().update(state, read)

    train(DATA, preset=preset, hop=lambda width: Counting(), **QUICK)
    assert calls["weigh"] == calls["update"] > 0


@pytest.mark.parametrize(
    "options",
    [
        {"preset": "paper", "hop": Recent, "linear_start": True},
        {"preset": "paper", "hop": Recent, "tying": "layerwise"},
        {"preset": "basic", "hop": Recent, "matrix": True},
        {"preset": "paper", "encoder": Neighbours, "encoding": "position"},
        {"preset": "gated", "hop": Recent},
        {"hop": Recent, "newest": True},
    ],
)
def test_a_part_never_silently_overrides_what_was_asked_for(options):
    with pytest.raises(ValueError, match="replace"):
        train(DATA, **QUICK | options)


@pytest.mark.parametrize("preset", ["slots", "paper"])
def test_hops_never_change_the_state_that_they_are_given(preset):
    network = (model := train(DATA, preset=preset, **QUICK)).network
    corpus = model.encode(DATA.test[:5])
    [inputs] = network.encoder.recall(network.encoder.extend(None, corpus.sentences), corpus)
    before = repr(inputs.state)
    assert network(inputs).contexts[-1].equal(network(inputs).contexts[-1]) and repr(inputs.state) == before


@pytest.mark.parametrize(("preset", "epochs"), [("slots", 15), ("paper", 20)])
def test_labels_teach_the_hops_what_to_read(preset, epochs):
    """The labels point at the newest fact, which the answers alone would never single out."""
    newest = [replace(e, supporting=[len(e.facts) - 1]) for e in DATA.train]
    options = {"preset": preset, "hops": 2, "epochs": epochs, "restarts": 1, "progress": False}
    taught, untaught = (train(newest, supervised=flag, **options).evaluate(newest) for flag in (True, False))
    assert taught.supporting_share > untaught.supporting_share + 0.2
    with pytest.raises(ValueError, match="have none"):
        train([replace(e, supporting=()) for e in DATA.train], supervised=True, **options)


@pytest.mark.parametrize("preset", ["slots", "paper"])
def test_training_further_takes_in_new_words_and_answers(preset, tmp_path):
    train(DATA, preset=preset, restarts=2, epochs=60, progress=False).save(tmp_path / "model")
    model = load(tmp_path / "model")
    before = weights(model)
    cast = make_stories("one-fact", n=500, seed=1, places=["garden", "attic", "boat house"])
    more, test = (rewrite(part, lambda text: text.replace("ran", "sped")) for part in (cast.train, cast.test))
    greetings = [Example(e.facts, "Are you there?", "present", story=e.story) for e in more[::5]]
    further = train(more + greetings + DATA.train[:100], start=model, progress=False)
    assert min(further.evaluate(part).accuracy for part in (test, greetings, DATA.test)) > 0.9
    assert weights(model).equal(before) and model.evaluate(greetings).accuracy == 0


@pytest.mark.parametrize("options", [{}, {"preset": "gated"}, {"preset": "basic", "encoder": Neighbours}])
def test_training_further_begins_with_the_old_weights(options):
    model = train(DATA, **QUICK | options)
    more = make_stories("lists", n=100, people=["Aaron", "Bo"]).train
    further = train(more, start=model, rate=1e-9, **QUICK | {"restarts": 2})
    old, new = (each.ask(DATA.test[0], pin={0: 0}).contexts for each in (model, further))
    assert abs(old - new).max() < 0.05 and further.settings.width == model.settings.width


def test_a_chatbot_learns_a_new_reply_beside_its_candidates():
    data = make_dialogs(15)
    bot = train(data, **QUICK)
    hours = [
        Example(e.facts, "when do you open", "at nine", speakers=e.speakers, story=e.story) for e in data.train[1::2]
    ]
    further = train(hours + data.train, start=bot, epochs=15, progress=False)
    assert further.predict(hours[:1]) == ["at nine"] and set(data.candidates) < set(further.spec.candidates)


def test_what_contradicts_the_model_to_start_from_is_refused():
    model = train(DATA, **QUICK)
    for options in ({"preset": "paper"}, {"hops": 2}, {"hop": Recent}):
        with pytest.raises(ValueError, match="model to start from"):
            train(DATA, start=model, **options)
    with pytest.raises(TypeError, match="trained model"):
        train(DATA, start="model.safetensors")

"""The networks agree, in outputs and gradients, with literal loops over their equations."""

import json
import math
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from memnet_nb import Example, MemoryModule, make_dialogs, make_stories
from memnet_nb.core.recipes import Augmentation
from memnet_nb.data.batches import make_corpus
from memnet_nb.data.sentences import SPEAKERS
from memnet_nb.data.vocabulary import build_vocabulary
from memnet_nb.families import recipe_of
from memnet_nb.training.loader import Loader

EXAMPLES = [*make_stories(["two-facts", "yes-no"], n=20).train[::6], Example([], "Where is the milk?", "garden")]


def built(preset, restarts, examples=EXAMPLES, dialog=False, **settings):
    torch.manual_seed(0)
    recipe = recipe_of(preset)
    vocabulary = build_vocabulary(examples if dialog else make_stories(["two-facts", "yes-no"], n=100).train)
    spec = replace(recipe.spec(replace(recipe.presets[preset], **settings), examples, vocabulary), dialog=dialog)
    network = recipe.build(spec, restarts).double()
    loader = Loader(examples, spec, np.random.default_rng(0))
    [(batch, targets)] = loader.batches(np.arange(len(examples)), Augmentation(), network.encoder)
    return spec, network, batch, targets


def assert_same(ours, theirs, parameters):
    torch.testing.assert_close(ours, theirs, rtol=1e-5, atol=1e-5)
    parameters, direction = list(parameters), torch.randn_like(ours)
    gradients = [torch.autograd.grad(out, parameters, direction, materialize_grads=True) for out in (ours, theirs)]
    assert any(gradient.any() for gradient in gradients[0])
    torch.testing.assert_close(*gradients, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("width", [None, 5])
def test_the_module_does_the_seven_steps(width):
    facts, question = torch.randn(4, 5, requires_grad=True), torch.randn(5, requires_grad=True)
    module, context = MemoryModule(3, width), question
    for _ in range(3):
        powers = [sum(f * c for f, c in zip(fact, context)).exp() for fact in facts]
        read = sum(power / sum(powers) * fact for power, fact in zip(powers, facts))
        context = (context @ module.hops[0].H if width else context) + read
    assert_same(module(facts, question).contexts[-1], context, [facts, question, *module.parameters()])


def literal_classic(spec, network, example, restart, linear):
    settings, numbers, d = spec.settings, spec.vocabulary.numbering, spec.settings.width
    tables = network.encoder.words[restart].split(d, 1)

    def sentence(text, table):
        words, total = spec.vocabulary.tokens(text), 0
        for j, word in enumerate(words):
            place = [1 + 4 * ((j + 0.5) / len(words) - 0.5) * ((k + 0.5) / d - 0.5) for k in range(d)]
            weights = torch.tensor(place, dtype=torch.double) if settings.encoding == "position" else 1
            total = total + weights * tables[table][numbers[word]]
        return total

    def memory(table):
        newest = list(reversed(example.facts))[: settings.window]
        times = torch.zeros(len(newest), d) if settings.preset == "basic" else network.encoder.times[restart, table]
        return [sentence(fact, table) + times[age] for age, fact in enumerate(newest)]

    basic, adjacent = settings.preset == "basic", settings.tying == "adjacent"
    context = sentence(example.question, 0)
    for k, hop in enumerate(network.memory.hops):
        keys, values = map(memory, (0, 0) if basic else (k, k + 1) if adjacent else (1, 2))
        weights = [key @ context for key in keys]
        if not linear:
            weights = [
                score.exp() / (sum(s.exp() for s in weights) + math.exp(3) * settings.nothing_found)
                for score in weights
            ]
        read = sum(weight * value for weight, value in zip(weights, values))
        if settings.preset == "gated":
            gate = torch.sigmoid(context @ hop.rule.W[restart] + hop.rule.b[restart, 0])
            context = gate * read + (1 - gate) * context
        elif settings.matrix if basic else not adjacent:
            context = context @ network.memory.hops[0].rule.H[restart] + read
        else:
            context = context + read
        context = context.relu() if settings.relu else context
    answers = tables[-1] if adjacent and not basic else network.head.answers[restart]
    return torch.stack([sum(answers[numbers[w]] for w in template.words) @ context for template in spec.templates])


@pytest.mark.parametrize(("linear", "training"), [(False, False), (False, True), (True, True)])
@pytest.mark.parametrize(
    ("preset", "settings"),
    [
        ("basic", {"width": 6}),
        ("basic", {"width": 6, "matrix": False}),
        ("paper", {"width": 6, "window": 3}),
        ("paper", {"width": 6, "encoding": "bag", "nothing_found": False}),
        ("paper", {"width": 6, "tying": "layerwise", "relu": True}),
        ("gated", {"width": 6}),
    ],
)
def test_classic_presets(preset, settings, linear, training):
    spec, network, batch, targets = built(preset, 2, **settings)
    ours = network.train(training).objective(batch, targets, linear=linear).losses
    scores = [torch.stack([literal_classic(spec, network, e, r, linear) for e in EXAMPLES]) for r in range(2)]
    theirs = -torch.stack(scores).log_softmax(2)[:, range(len(EXAMPLES)), targets.template]
    assert_same(ours, theirs, network.parameters())


def plain_model():
    """The definitions on the page that states the default model."""
    cells = json.loads((Path(__file__).parent.parent / "nbs/default_model.ipynb").read_text("utf-8"))["cells"]
    names = {}
    exec("\n".join(["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"][:-1]), names)
    return SimpleNamespace(**names)


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("dialog", [False, True])
def test_the_default_is_the_model_on_its_page(dialog, training):
    long = Example([f"Ana went to the {place}." for place in ["garden", "office"] * 30], "Where is the milk?", "garden")
    examples = make_dialogs(6).train[1:7] + make_dialogs(6).train[20:] if dialog else [*EXAMPLES[:-1], long]
    examples = [example for example in examples if example.facts]
    plain = plain_model()
    spec, network, batch, targets = built("slots", 1, examples, dialog, width=8, hops=3)
    with torch.no_grad():
        for weights in network.parameters():
            weights += 0.1 * torch.randn_like(weights)  # no bias stays zero, and no gate stays near its prior
    weights, vocabulary = dict(network.train(training).named_parameters()), spec.vocabulary
    theirs, numbering = [], make_corpus(examples, vocabulary).sentences.numbering
    for example, template, names, legend in zip(examples, targets.template, targets.names, batch.legend):
        texts = [*example.facts[::-1], example.question]
        tokens = list(map(numbering.word, legend))
        *story, question = (plain.look_up(network, text, tokens) for text in texts)
        speakers = [SPEAKERS[who] for who in example.speakers[::-1]] or [0] * len(story)
        context, held, _ = plain.run(weights, story, speakers, question, 3, dialog, not training)
        features = plain.template_features(network)
        templates, words = plain.answer(weights, context, held, features, template, not training)
        right = names[names >= 0].tolist()
        theirs.append(torch.cat([context, -(templates[template] + words[range(len(right)), right].sum())[None]]))
    state = network(network.encoder(batch)).states[-1]
    ours = torch.cat([state.context, network.head.loss(state, targets).T], 1)
    assert_same(ours, torch.stack(theirs), network.parameters())

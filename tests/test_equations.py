"""The networks agree, in outputs and gradients, with literal loops over their equations."""

import math

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from memnet_nb import Example, MemoryModule, make_stories
from memnet_nb.data.frames import Frames
from memnet_nb.data.text import tokenize
from memnet_nb.data.vocabulary import build_vocabulary
from memnet_nb.network.design import Design
from memnet_nb.network.settings import choose_settings
from memnet_nb.training.lessons import Lessons, Noise

EXAMPLES = [*make_stories(["two-facts", "yes-no"], n=20).train[::6], Example([], "Where is the milk?", "garden")]


def built(preset, restarts, **settings):
    torch.manual_seed(0)
    design = Design(choose_settings(preset, **settings), build_vocabulary(EXAMPLES), Frames())
    lessons = Lessons(EXAMPLES, design, np.random.default_rng(0), learn=True)
    [batch] = lessons.everything(Noise())
    return design, design.build(restarts).double(), batch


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


def literal_classic(design, network, example, restart):
    settings, numbers, d = design.settings, design.vocabulary.numbering, design.settings.width
    tables = network.words[restart].split(d, 1)

    def sentence(text, table):
        words, total = tokenize(text), 0
        for j, word in enumerate(words):
            place = [1 + 4 * ((j + 0.5) / len(words) - 0.5) * ((k + 0.5) / d - 0.5) for k in range(d)]
            weights = torch.tensor(place, dtype=torch.double) if settings.encoding == "position" else 1
            total = total + weights * tables[table][numbers[word]]
        return total

    def memory(table):
        newest = list(reversed(example.facts))[: settings.window]
        times = torch.zeros(len(newest), d) if settings.preset == "basic" else network.times[restart, table]
        return [sentence(fact, table) + times[age] for age, fact in enumerate(newest)]

    basic, adjacent = settings.preset == "basic", settings.tying == "adjacent"
    context = sentence(example.question, 0)
    for k, hop in enumerate(network.memory.hops):
        keys, values = map(memory, (0, 0) if basic else (k, k + 1) if adjacent else (1, 2))
        weights = [key @ context for key in keys]
        if not network.linear:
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
    answers = tables[-1] if adjacent and not basic else network.answers[restart]
    return torch.stack([sum(answers[numbers[w]] for w in frame.words) @ context for frame in design.frames.frames])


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
    design, network, batch = built(preset, 2, **settings)
    network.train(training).linear = linear
    vectors = network.frame_vectors(network.describe(design.frames.frames))
    ours = network.frame_scores(network(batch).states[-1], vectors)
    theirs = [torch.stack([literal_classic(design, network, example, r) for example in EXAMPLES]) for r in range(2)]
    assert_same(ours, torch.stack(theirs), network.parameters())


def literal_slots(network, batch, row):
    """The hops of one question, fact by fact and word by word, from the encoder's gists and slot weights."""
    words, width, count = batch.words, network.settings.width, network.settings.slots
    gists, weights = network.encoder(words)

    def slots(sentence):
        each = F.one_hot(words.identity, batch.legend.shape[1])[:, :, None] * weights[:, None]
        return list(each[words.sentence == sentence].sum(0).T)

    facts = [(gists[sentence], slots(sentence)) for sentence in batch.facts[row] if sentence]
    context, held, earlier = gists[batch.question[row]], slots(batch.question[row]), []
    for hop in network.memory.hops:
        wanted, mix, gate, bias, order = (hop.prior + hop.scale * hop.plan(context[None])[0]).split(hop.sizes)
        sought = [sum(mix[i * count + s] * vector for i, vector in enumerate(held)) for s in range(count)]
        powers, hidden = [], 0
        for age, (gist, slot) in enumerate(facts):
            score = wanted @ gist + sum(a @ b for a, b in zip(sought, slot)) + bias[0]
            for k, p in enumerate(earlier):
                older, newer, again = order[3 * k : 3 * k + 3]
                score = score + older * sum(p[:age]) + newer * sum(p[age + 1 :]) + again * p[age]
            hidden = hidden + F.softplus(score)
            powers.append((score - gate[0].sigmoid() * hidden).exp())
        p = [power / (sum(powers) + (-gate[0].sigmoid() * hidden).exp()) for power in powers]
        read = sum((a * gist for a, (gist, _) in zip(p, facts)), context.new_zeros(width))
        picked = [sum((a * slot[s] for a, (_, slot) in zip(p, facts)), 0 * held[0]) for s in range(count)]
        zero = context.new_zeros(())
        clues = [4 * a @ b for a in picked for b in held] + [1 - sum(p, zero), 4 * sum((a * a for a in p), zero)]
        change = hop.down(F.silu(hop.up(torch.cat([context, read, torch.stack(clues)])[None])))[0]
        context, held, earlier = F.layer_norm(context + change, [width]), held + picked, [*earlier, p]
    return context


def test_slots():
    _, network, batch = built("slots", 1, width=8, hops=3)
    theirs = torch.stack([literal_slots(network, batch, row) for row in range(len(EXAMPLES))])
    assert_same(network(batch).contexts[-1], theirs, network.parameters())

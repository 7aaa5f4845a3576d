"""Training: seeds, validation, restarts, interruption and bad input."""

import warnings
from unittest.mock import patch

import numpy as np
import pytest
import torch

from memnet_nb import Example, Hop, load_babi, load_dialog, make_dialogs, make_stories, train
from memnet_nb.core.recipes import Recipe
from memnet_nb.training import trainer
from memnet_nb.training.optimiser import Optimiser, orthogonalise, sparse_descent
from memnet_nb.training.preparing import gather, prepare

pytestmark = pytest.mark.filterwarnings("ignore:Training did not reach")
DATA = make_stories("one-fact", n=200)
PRESETS = ["slots", "basic", "paper", "gated"]


def quick(data=DATA, **options):
    return train(data, **{"epochs": 4, "restarts": 2, "progress": False} | options)


def weights(model):
    return torch.cat([value.flatten() for value in model.network.state_dict().values()])


@pytest.mark.parametrize("preset", PRESETS)
def test_a_seed_repeats_a_run_and_leaves_torch_alone(preset):
    state, numpy_state = torch.get_rng_state(), np.random.get_state()[1].copy()
    torch.set_num_threads(2)
    try:
        with torch.no_grad():
            first, again, other = (quick(preset=preset, seed=seed) for seed in (1, 1, 2))
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(1)
    assert weights(first).equal(weights(again)) and not weights(first).equal(weights(other))
    assert state.equal(torch.get_rng_state()) and (numpy_state == np.random.get_state()[1]).all()
    assert torch.tensor(1e-30) * 1e-10 > 0  # denormal numbers are back


def test_test_data_and_supporting_facts_shape_nothing():
    bare = [Example(e.facts, e.question, e.answer, story=e.story, task=e.task) for e in DATA.train]
    assert weights(quick()).equal(weights(quick(bare, valid=DATA.valid)))
    assert not quick(valid=[Example(["Zed ran."], "Who?", "Zed")]).spec.vocabulary.knows("zed")


def test_an_automatic_split_keeps_each_story_on_one_side():
    records = [{"facts": e.facts, "question": e.question, "answer": e.answer} for e in DATA.train[::-1]]
    examples, held, *_ = prepare(gather(records), Recipe())
    story = {(e.facts, e.question): e.story for e in DATA.train}
    sides = [{story[e.facts, e.question] for e in side} for side in (examples, held)]
    assert sides[1] and not sides[0] & sides[1]


def test_the_best_check_is_kept_and_the_spread_is_reported():
    wrong = [Example(e.facts, e.question, other.answer) for e, other in zip(DATA.test, DATA.test[7:200])]
    wrong = [e for e, right in zip(wrong, DATA.test) if e.answer != right.answer]  # so learning makes validation worse
    model = quick(make_stories("one-fact").train, valid=wrong, preset="paper", epochs=20, restarts=3)
    history = model.history
    assert history.best.score == min(check.score for check in history.checks)
    assert history.best not in history.checks[-3:]
    assert model.evaluate(wrong).accuracy == pytest.approx(history.best.accuracy)
    assert len(history.restarts) == 3 and "best of 3 restarts" in repr(history)


@pytest.mark.parametrize("preset", ["slots", "paper"])
def test_an_interruption_keeps_the_best_so_far(preset, monkeypatch):
    step = trainer.Run.step

    def interrupted(self, *arguments):
        if self.steps == 30:
            raise KeyboardInterrupt
        return step(self, *arguments)

    monkeypatch.setattr(trainer.Run, "step", interrupted)
    model = train(DATA, preset=preset, progress=False)
    assert model.history.interrupted
    assert model.evaluate(DATA.valid).accuracy == pytest.approx(model.history.best.accuracy)


def test_stalled_restarts_are_replaced_and_a_poor_result_is_said():
    rng = np.random.default_rng(0)
    noise = [Example([f"Fact {i}."], "Well?", rng.choice(["yes", "no"])) for i in range(300)]
    with pytest.warns(UserWarning, match="did not reach a good validation score"):
        model = train(noise, epochs=12, restarts=3, progress=False)
    assert len(model.history.restarts) == 3 and not model.history.solved
    assert model.predictions(noise).confidences.mean() < 0.75


def test_a_solved_task_stops_early():
    model = train(make_stories("one-fact"), progress=False)
    assert len(model.history.restarts) == 1 and model.history.best.epoch < model.settings.epochs / 2


@pytest.mark.parametrize("preset", PRESETS)
def test_tiny_data_trains(preset):
    same = [Example([f"Fact {i}."], "Well?", "fine") for i in range(20)]
    assert quick(same, preset=preset).predict(same[:1]) == ["fine"]
    with pytest.warns(UserWarning, match="not validated"):
        assert quick([Example([], "?", "!")], preset=preset).ask([], "?").answer == "!"


@pytest.mark.parametrize("preset", PRESETS)
def test_every_preset_takes_dialogs(preset):
    data = make_dialogs(20)
    model = quick(data, preset=preset)
    assert model.dialog and set(model.predict(data.test_oov, abstain=False)) <= set(data.candidates)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ([], {}, "no examples"),
        ([Example([], "Well?")], {}, "example 0 has no answer"),
        (DATA, {"candidates": ["moon"]}, "not among the candidates"),
        (DATA, {"preset": "best"}, "no preset 'best'"),
        (DATA, {"hops": 0}, "hops must be"),
        (DATA, {"epochs": 1.5}, "epochs must be"),
        (DATA, {"width": 10**6}, "the limit is"),
        (DATA, {"tying": "adjacent"}, "no setting 'tying'"),
        (DATA, {"preset": "paper", "tying": "loose"}, "tying must be one of"),
        (DATA, {"preset": "gated", "hop": lambda _: Hop()}, "would replace the gate"),
        (DATA, {"device": "abacus"}, "Cannot use the device"),
        ([Example(["A fact."] * 2001, "Well?", "no")], {}, "the limit is 2,000"),
    ],
)
def test_bad_input_is_named(data, options, message):
    with pytest.raises(ValueError, match=message):
        quick(data, **options)


def test_restarts_side_by_side_do_not_mix():
    network = torch.nn.ParameterList([torch.ones(2, 3)])
    Optimiser(network, "sgd", restarts=2).step((network[0] * torch.tensor([[1.0], [1e6]])).sum(), rate=0.1, clip=40)
    torch.testing.assert_close(network[0].detach(), 1 - torch.tensor([[0.1], [4 / 3**0.5]]).expand(2, 3))


def test_stacked_muon_equals_muon_matrix_by_matrix():
    shapes = [(4, 9), (6, 4), (5, 5)]
    network = torch.nn.ModuleList(torch.nn.ParameterDict({"matrix": torch.zeros(shape)}) for shape in shapes)
    gradients = [torch.randn(shape) for shape in shapes]
    loss = sum((layer["matrix"] * gradient).sum() for layer, gradient in zip(network, gradients))
    Optimiser(network, "muon").step(loss, rate=0.5, clip=1e9)
    for layer, gradient in zip(network, gradients):
        torch.testing.assert_close(layer["matrix"].detach(), -0.5 * orthogonalise(gradient[None])[0], atol=1e-4, rtol=0)


@pytest.mark.parametrize("task", [1, 2, 16, 19])
def test_the_default_solves_real_tasks(task, data_folder):
    data = load_babi(task, folder=data_folder)
    assert train(data, progress=False).evaluate(data.test).accuracy > 0.97


def test_the_paper_preset_solves_the_first_task(data_folder):
    data = load_babi(1, folder=data_folder)
    assert train(data, preset="paper", restarts=2, progress=False).evaluate(data.test).accuracy > 0.98


def test_the_default_solves_a_real_dialog_task(data_folder):
    data = load_dialog(4, folder=data_folder)
    model = train(data, progress=False)
    assert min(model.evaluate(part).accuracy for part in (data.test, data.test_oov)) > 0.99


def test_a_large_vocabulary_gets_the_same_steps_from_sparse_gradients():
    stories = [
        Example([f"w{i} w{i + 1} w{i + 2} is {answer}."], "Which is it?", answer)
        for i, answer in enumerate(["red", "blue"] * 700)
    ]
    options = {"preset": "paper", "epochs": 1, "restarts": 2, "batch_size": 32, "progress": False}
    with warnings.catch_warnings(action="ignore"):
        with patch("memnet_nb.training.optimiser.sparse_descent", wraps=sparse_descent) as descent:
            sparse = train(stories, **options)
        with patch("memnet_nb.core.stores._Rows.apply", lambda table, rows: table.index_select(1, rows)):
            dense = train(stories, **options)
    assert descent.called and not sparse.network.encoder.sparse
    torch.testing.assert_close(sparse.network.state_dict(), dense.network.state_dict())

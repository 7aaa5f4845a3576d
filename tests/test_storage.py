"""Saved models open whole, and bad files get a clear error."""

import pickle
from pathlib import Path

import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from memnet_nb import Hop, load, make_dialogs, make_stories, train

pytestmark = pytest.mark.filterwarnings("ignore:Training did not reach")
DATA = make_stories("one-fact", n=100)


def quick(data=DATA, **options):
    return train(data, epochs=3, restarts=2, progress=False, **options)


@pytest.fixture
def saved(tmp_path):
    quick(preset="basic").save(tmp_path / "m.safetensors")
    return tmp_path / "m.safetensors"


@pytest.mark.parametrize("preset", ["slots", "basic", "paper", "gated"])
@pytest.mark.parametrize("data", [DATA, make_dialogs(10)], ids=["stories", "dialogs"])
def test_the_round_trip_changes_nothing(preset, data, tmp_path):
    model = quick(data, preset=preset)
    model.save(tmp_path / "m")
    state, copy = torch.get_rng_state(), load(tmp_path / "m")
    before, after = model.predictions(data.test), copy.predictions(data.test)
    assert before.answers == after.answers and before.confidences.tolist() == after.confidences.tolist()
    assert (copy.settings, copy.history) == (model.settings, model.history)
    assert state.equal(torch.get_rng_state())


def test_a_file_holds_no_training_story(saved):
    assert not any(fact.encode() in saved.read_bytes() for example in DATA.train for fact in example.facts)


def test_own_parts_are_given_again(tmp_path):
    parts = {"encoder": lambda words, width: torch.nn.EmbeddingBag(words, width, padding_idx=0), "hop": lambda _: Hop()}
    model = quick(preset="basic", **parts)
    model.save(tmp_path / "m")
    assert load(tmp_path / "m", **parts).predict(DATA.test) == model.predict(DATA.test)
    with pytest.raises(ValueError, match=r"load\(path, encoder=..., hop=...\)"):
        load(tmp_path / "m")
    with pytest.raises(ValueError, match="do not fit"):
        load(tmp_path / "m", encoder=lambda words, width: torch.nn.Linear(1, 1), hop=parts["hop"])


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: b"",
        lambda content: content[:-10],
        lambda content: content[:-1] + bytes([content[-1] ^ 1]),
        lambda content: content.replace(b"garden", b"gardan"),
        lambda content: pickle.dumps({"weights": [1]}),
    ],
)
def test_a_damaged_file_is_refused(saved, damage):
    saved.write_bytes(damage(saved.read_bytes()))
    with pytest.raises(ValueError, match="damaged"):
        load(saved)


def test_foreign_newer_and_missing_files_are_refused(saved):
    with safe_open(saved, "pt") as file:
        metadata = file.metadata()
    other = saved.with_name("other")
    save_file(load_file(saved), other, metadata | {"format_version": "3"})
    with pytest.raises(ValueError, match="newer than this"):
        load(other)
    save_file({"weight": torch.ones(1)}, other)
    with pytest.raises(ValueError, match="not a memnet_nb model"):
        load(other)
    with pytest.raises(FileNotFoundError, match="no model file"):
        load(saved.with_name("missing"))


def test_a_failed_save_leaves_the_old_file(saved, monkeypatch):
    model, before = load(saved), saved.read_bytes()

    def disk_full(path, content):
        path.write_text("half")
        raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_bytes", disk_full)
    with pytest.raises(OSError, match="No space"):
        model.save(saved)
    assert saved.read_bytes() == before and list(saved.parent.iterdir()) == [saved]

"""Sweeps: resuming, failing, and running in other processes and on a cluster."""

import json
import os
import subprocess
import sys
from dataclasses import replace

import joblib
import pytest
import torch
from matplotlib.figure import Figure

from memnet_nb import Hop, load, make_stories, sweep, write_examples
from memnet_nb.training import fingerprints, sweeps
from memnet_nb.training.results import Results

DATA = make_stories("two-hop", n=40)
QUICK = {"epochs": 2, "restarts": 1}


def run(tasks=DATA, settings=QUICK, **options):
    return sweep(tasks, "basic", settings, **{"n_jobs": 1, "progress": False} | options)


def errors(results):
    return [row["error"] for row in results]


@pytest.fixture
def trained(monkeypatch):
    """The seed of each training in this process."""
    seeds, train = [], sweeps.train
    monkeypatch.setattr(
        sweeps, "train", lambda data, **options: seeds.append(options["seed"]) or train(data, **options)
    )
    return seeds


def test_a_rerun_trains_only_what_is_missing_or_damaged(tmp_path, trained):
    first = run(seeds=[0, 1], folder=tmp_path)
    assert run(seeds=[0, 1, 2], folder=tmp_path).rows[:2] == first.rows
    assert trained == [0, 1, 2]
    next(tmp_path.glob("*.json")).write_text('{"fig')
    run(seeds=[0, 1, 2], folder=tmp_path)
    assert len(trained) == 4


def test_a_number_of_seeds_runs_that_many():
    assert [row["seed"] for row in run(seeds=3)] == [0, 1, 2]
    with pytest.raises(ValueError, match=r"seeds=\[0\]"):
        run(seeds=0)


def test_the_folder_of_an_earlier_release_opens_and_stays_as_it_is(tmp_path):
    labels = {"task": DATA.name, "preset": "basic", **QUICK, "seed": 0}
    stored = json.dumps({"run": labels, "figures": {"error": 0.125, "seconds": 0.5}}, indent=1)
    (tmp_path / "5d0c1f7be2a4.json").write_text(stored)
    assert Results.load(tmp_path).rows == [labels | {"error": 0.125, "seconds": 0.5}]
    [new] = run(folder=tmp_path)
    assert (tmp_path / "5d0c1f7be2a4.json").read_text() == stored
    both = Results.load(tmp_path)
    assert sorted(errors(both)) == [0.125, new["error"]] and both.settings == [*QUICK, "version"]


STUCK_SWEEP = """
import os, threading
from memnet_nb import make_stories, sweep

def measure(model, data):
    os.write(1, b"%d\\n" % os.getpid())  # in one write, or two workers could share a line
    threading.Event().wait(100)

sweep(make_stories("one-fact", n=20), "basic", {"epochs": 1}, seeds=2, n_jobs=2, measure=measure, progress=False)
"""


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_sigterm_ends_the_workers():
    with subprocess.Popen([sys.executable, "-c", STUCK_SWEEP], stdout=subprocess.PIPE) as process:
        workers = [int(process.stdout.readline()) for _ in range(2)]
        process.terminate()
        assert process.wait() == 143
    for worker in workers:
        with pytest.raises(ProcessLookupError):
            os.kill(worker, 0)


def test_other_data_settings_or_measures_are_never_served_from_the_store(tmp_path, trained):
    run(folder=tmp_path)
    run(replace(DATA, test=DATA.test[1:]), folder=tmp_path)
    run(settings=QUICK | {"hops": 1}, folder=tmp_path)
    assert run(folder=tmp_path, measure=lambda model, data: {"x": 1})[0]["x"] == 1
    assert run(folder=tmp_path, measure=lambda model, data: {"x": 2})[0]["x"] == 2
    assert len(trained) == 5


def test_a_class_redefined_in_a_notebook_has_another_fingerprint():
    def defined(scale):
        names = {"Hop": Hop, "__name__": "notebook", "SCALE": scale}
        exec("class Mine(Hop):\n def update(self, state, read): return super().update(state, SCALE * read)", names)
        return fingerprints.of_value({"hop": names["Mine"]})

    assert defined(1) == defined(1) != defined(2)


def test_an_interrupted_sweep_keeps_finished_runs_and_no_half_trained_one(tmp_path, monkeypatch):
    train = sweeps.train

    def interrupted_at_seed_1(data, **options):
        model = train(data, **options)
        model.history.interrupted = options["seed"] == 1
        return model

    monkeypatch.setattr(sweeps, "train", interrupted_at_seed_1)
    with pytest.raises(KeyboardInterrupt):
        run(seeds=range(3), folder=tmp_path)
    assert [json.loads(path.read_text())["run"]["seed"] for path in tmp_path.iterdir()] == [0]


def test_a_failing_run_or_missing_task_loses_no_others(tmp_path):
    with pytest.warns(UserWarning, match="3 of 4 runs failed"):
        results = run([tmp_path / "gone.csv", DATA], QUICK | {"hops": [-1, 1]}, folder=tmp_path)
    assert ["error" in row for row in results] == [False, False, False, True]
    assert "gone.csv" in results[0]["failure"] and "hops" in results[2]["failure"]
    assert len(list(tmp_path.iterdir())) == 1


def test_kept_models_give_the_rows_figures(tmp_path):
    run(folder=tmp_path)
    [row] = run(folder=tmp_path, keep_models=True)
    assert load(row["model"]).evaluate(DATA.test).error == row["error"]


def test_a_file_is_tested_on_held_out_stories(tmp_path):
    write_examples(DATA.train, tmp_path / "mine.csv")
    [row] = run(tmp_path / "mine.csv", measure=lambda model, data: {"sizes": [len(data.train), len(data.test)]})
    assert row["sizes"] == [32, 8]


def test_worker_processes_use_one_thread_and_one_that_dies_loses_no_others():
    def measure(model, data):
        if model.hops == 2:
            os._exit(1)
        return {"threads": torch.get_num_threads(), "process": os.getpid()}

    with pytest.warns(UserWarning, match="1 of 3 runs failed"):
        first, died, last = run(settings=QUICK | {"hops": [1, 2, 3]}, n_jobs=2, measure=measure)
    assert "Terminated" in died["failure"]
    assert first["threads"] == last["threads"] == 1 and os.getpid() != first["process"]


def test_a_dask_cluster_gives_the_same_figures(tmp_path):
    from distributed import Client, LocalCluster

    def measure(model, data):
        from distributed import get_worker

        return {"error": model.evaluate(data.test).error, "worker": get_worker().address}

    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster,
        Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        results = run(seeds=range(4), n_jobs=-1, folder=tmp_path, measure=measure, keep_models=True)
    assert errors(results) == errors(run(seeds=range(4)))
    assert all(row["worker"].startswith("tcp://127.0.0.1") for row in results)
    assert load(results[0]["model"]).preset == "basic"


def test_names_stay_text_in_the_table_and_the_plot():
    name = r"<script>$\nonsense$"
    rows = [{"task": name, "preset": "basic", "mode": mode, "seed": 0, "error": 0.25} for mode in (name, "plain")]
    results = Results(rows, ["mode"])
    assert "<script" not in results._repr_html_()
    ax = results.plot(ax=Figure().subplots())
    ax.figure.draw_without_rendering()
    assert [bar.get_width() for bar in ax.patches] == [0.25, 0.25]

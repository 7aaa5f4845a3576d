"""Training speed and memory beside baseline.py: `python benchmarks/speed.py [PART ...]`, on a quiet machine.

Every figure comes from a fresh process with one thread. Ours are the whole `train` call, with its encoding, validation
and calibration; the baseline's are its training loop alone.
"""

import json
import sys
import time
import warnings
from typing import Any

from common import HERE, TASKS, in_fresh_process, main, peak_megabytes

Rows = list[dict[str, Any]]


def measure(name: str, options: dict[str, Any]) -> dict[str, Any]:
    """Train in this process."""
    from memnet_nb import load_data, train

    warnings.simplefilter("ignore")
    data, start = load_data(name), time.perf_counter()
    model = train(data, progress=False, **options)
    seconds, encoded = time.perf_counter() - start, model.encode(data.test)
    times = []
    for _ in range(3):
        start = time.perf_counter()
        model.predict(encoded)
        times.append(time.perf_counter() - start)
    return {"train_s": seconds, "predict_s": sorted(times)[1], "peak_mb": peak_megabytes()}


def ours(name: str, **options: Any) -> dict[str, Any]:
    return in_fresh_process(__file__, "--one", name, json.dumps(options))


def baseline(*arguments: object) -> dict[str, Any]:
    return in_fresh_process(HERE / "baseline.py", *arguments)


def speed_paper() -> Rows:
    """100 epochs on both sides. Ten restarts of the baseline would take ten times its one."""
    return [
        {"task": task, "baseline": baseline("story", task, 100)}
        | {f"restarts_{count}": ours(f"babi:{task}", preset="paper", epochs=100, restarts=count) for count in (1, 10)}
        for task in (1, 3, 19)
    ]


def speed_slots() -> Rows:
    """The default with its restarts, beside one restart of the baseline."""
    return [{"task": task, "baseline": baseline("story", task, 100), "slots": ours(f"babi:{task}")} for task in TASKS]


def speed_cores() -> Rows:
    """The wall time of a sweep over the 20 tasks, with reading, testing and the start of the workers."""
    from memnet_nb import sweep

    rows = []
    for cores in (1, 2):
        start = time.perf_counter()
        sweep([f"babi:{task}" for task in TASKS], n_jobs=cores, progress=False)
        rows.append({"cores": cores, "seconds": time.perf_counter() - start})
    return rows


def speed_threads() -> Rows:
    """One `train` call, which keeps torch to one thread, beside the same call with that limit raised to two."""
    from unittest.mock import patch

    import torch

    set_threads, rows = torch.set_num_threads, []
    measure("babi:1", {})  # so that no time includes an import
    for task in (1, 3, 19):
        for threads in (1, 2):
            with patch("torch.set_num_threads", lambda _, threads=threads: set_threads(threads)):
                figures = measure(f"babi:{task}", {"epochs": 30, "restarts": 1, "early_stop": False})
            rows.append({"task": task, "threads": threads, "train_s": figures["train_s"]})
    return rows


def speed_dialog() -> Rows:
    """Task 5. An epoch of `basic` is the difference between runs of 2 and 8 epochs, divided by 6."""
    theirs, short, long = baseline("dialog", 5, 3), *(ours("dialog:5", preset="basic", epochs=n) for n in (2, 8))
    basic = long | {"epoch_s": (long["train_s"] - short["train_s"]) / 6}
    return [{"baseline": theirs | {"epoch_s": theirs["train_s"] / 3}, "basic": basic, "slots": ours("dialog:5")}]


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        print(json.dumps(measure(sys.argv[2], json.loads(sys.argv[3]))))
    else:
        main(speed_paper, speed_slots, speed_cores, speed_threads, speed_dialog)

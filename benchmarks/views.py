"""Time the inspector in a real JupyterLab, from a key press to the repaint, and time the export to HTML.

Run `python benchmarks/views.py`; it needs the `dev` extra and chromium on PATH, and writes results/views.json.
"""

import json
import os
import platform
import shutil
import sys
import time
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import commit
from playwright.sync_api import sync_playwright

from memnet_nb import Inspector, make_stories, train

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from jupyter_lab import run_cells, serve

RESULTS = Path(__file__).parent / "results" / "views.json"
REPEATS = 20

# Resolves with the milliseconds from the next key press until the card has changed and that frame has been painted.
STOPWATCH = """view => { window.elapsed = new Promise(resolve => {
    let start;
    window.addEventListener('keydown', event => { start = event.timeStamp }, {capture: true, once: true});
    const card = view.querySelector('.memnet').parentNode;
    new MutationObserver((_, observer) => {
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
    }).observe(card, {childList: true});
}) }"""


def time_keys(page, view, target, keys):
    """The median and the worst time, in milliseconds, of pressing `keys` in turn on `target`."""
    target.focus()
    times = []
    for press in range(REPEATS):
        page.wait_for_timeout(150)
        view.evaluate(STOPWATCH)
        page.keyboard.press(keys[press % len(keys)])
        times.append(page.evaluate("elapsed"))
    return {"median_ms": round(float(np.median(times)), 1), "worst_ms": round(max(times), 1)}


def time_live(page, folder, address, count):
    """Time each control of an inspector that holds `count` examples."""
    cell = f"""from memnet_nb import Inspector, load, make_stories
Inspector(load("model.safetensors"), make_stories("two-facts", {count}, seed=1).train)"""
    (view,) = run_cells(page, folder, address, [cell])
    view = view.locator(".mn-live")
    view.get_by_role("button", name="What if").click()
    arrows = ["ArrowRight", "ArrowLeft"]
    return {
        "hop_slider": time_keys(page, view, view.locator(".mn-hop-slider .noUi-handle"), arrows),
        "example_slider": time_keys(page, view, view.locator(".mn-example-slider .noUi-handle"), arrows),
        "edit": time_keys(page, view, view.locator("textarea"), "abcdefghijklmnopqrstuvwxyz"),
    }


def time_export(view, path, **options):
    """The median time of three exports, and the size of the file."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        view.save_html(path, **options)
        times.append(1000 * (time.perf_counter() - start))
    return {"median_ms": round(float(np.median(times)), 1), "kilobytes": round(path.stat().st_size / 1000)}


def spread(trace, count):
    """`trace` with unattended facts put after its own, `count` in all."""
    widths = ((0, 0), (0, count - len(trace.facts)))
    facts = [*trace.facts, *(f"Filler {number}." for number in range(len(trace.facts), count))]
    return replace(trace, facts=facts, attention=np.pad(trace.attention, widths), scores=np.pad(trace.scores, widths))


def main():
    data = make_stories("two-facts")
    model = train(data, progress=False)
    trace, inspector = model.ask(data.test[0]), Inspector(model, data.test)
    with TemporaryDirectory() as name, sync_playwright() as playwright:
        folder = Path(name)
        path = folder / "page.html"
        export = {
            "one trace": time_export(trace, path),
            "one trace of 1,000,000 facts": time_export(spread(trace, 1_000_000), path),
            "100 examples": time_export(inspector, path),
            "1,000 examples": time_export(inspector, path, max_examples=1000),
        }
        model.save(folder / "model.safetensors")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        with serve(folder) as address:
            page = browser.new_page(viewport={"width": 1280, "height": 1000})
            live = {f"{count:,} examples": time_live(page, folder, address, count) for count in (10, 10_000)}
        results = {
            "method": f"{REPEATS} key presses a control, each timed in the page from its keydown to the next painted "
            "frame that holds the new card. Browser, server and kernel share the cores.",
            "commit": commit(),
            "model": model.label,
            "browser": f"Chromium {browser.version}, headless",
            "machine": f"{platform.machine()}, {len(os.sched_getaffinity(0))} core(s)",
            "live": live,
            "export": export,
        }
    RESULTS.parent.mkdir(exist_ok=True)
    RESULTS.write_text(json.dumps(results, indent=2) + "\n")
    print(RESULTS.read_text())


if __name__ == "__main__":
    main()

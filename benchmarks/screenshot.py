"""Take the README's picture: the inspector in a real JupyterLab, with the default model on a generated story.

Run `python benchmarks/screenshot.py`; it needs the `dev` extra and chromium on PATH.
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parent.parent
sys.path.append(str(ROOT / "tests"))
from jupyter_lab import run_cells, serve  # noqa: E402

# The first story that is about as tall as the steps beside it, at the hop that reads the newest supporting fact.
CELL = """
from memnet_nb import Inspector, make_stories, train

data = make_stories("two-facts")
inspector = Inspector(train(data, progress=False), data.test)
index = next(index for index, example in enumerate(data.test) if len(example.facts) in (12, 13))
inspector.example.slider.value = index + 1
trace = inspector.traces[0]
inspector.player.hop.slider.value = trace.attention[:, max(trace.supporting)].argmax() + 1
inspector
"""

with TemporaryDirectory() as name, sync_playwright() as playwright, serve(Path(name)) as address:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1200, "height": 1400}, device_scale_factor=1.5)
    (view,) = run_cells(page, Path(name), address, [CELL])
    view.locator(".mn-live .mn-card").wait_for()
    page.add_style_tag(content=".mn-live { padding: 10px 8px 0 }")
    view.locator(".mn-live").screenshot(path=ROOT / "nbs/images/inspector.png")

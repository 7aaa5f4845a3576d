"""The views in real Chromium: live in JupyterLab, in a saved file, and in the docs site.

The `page` fixture fails a test on any outside request or console error.
"""

import re

import pytest
from jupyter_lab import open_notebook, run_cells, serve, write_notebook
from nbformat.v4 import new_code_cell, new_output

from memnet_nb import Example, Inspector, Trace, make_dialogs, make_stories, train
from memnet_nb.data.sourced import Sentence, Source

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)

AWKWARD = "<script>alert(1)</script> <SILENCE> $5 or $6 \\(x\\)"
TRACE = f"Trace([{AWKWARD!r}, 'Mary left.'], [[1, 0], [0.2, 0.8]], {AWKWARD!r})"
SHADING = """view => [...view.querySelectorAll('td.mn-fact')]
    .filter(cell => cell.checkVisibility()).map(cell => getComputedStyle(cell).backgroundColor)"""
IN_VIEW = """reply => {
    const own = reply.getBoundingClientRect(), box = reply.closest('.mn-chat').getBoundingClientRect();
    return own.top >= box.top && own.bottom <= box.bottom;
}"""
# The texts whose contrast with all that is painted behind them is below 4.5, the least that WCAG accepts.
FAINT_TEXTS = """() => {
    const pen = new OffscreenCanvas(1, 1).getContext('2d', {willReadFrequently: true}), mixes = {}, faint = new Set();
    const paint = (fillStyle, globalAlpha) => Object.assign(pen, {fillStyle, globalAlpha}).fillRect(0, 0, 1, 1);
    const mix = (under, over, opacity = 1) => mixes[[under, over, opacity]] ??= (
        paint(`rgb(${under})`, 1), paint(over, opacity), [...pen.getImageData(0, 0, 1, 1).data.slice(0, 3)]);
    const light = rgb => [0.2126, 0.7152, 0.0722].reduce(
        (sum, share, channel) => sum + share * ((rgb[channel] / 255 + 0.055) / 1.055) ** 2.4, 0.05);
    const visit = (element, behind, opacity) => {
        const style = getComputedStyle(element);
        if (style.display == 'none' || style.fontSize == '0px') return;
        behind = mix(behind, style.backgroundColor);
        opacity *= style.opacity;
        const contrast = light(mix(behind, style.color, opacity)) / light(behind);
        const hasText = [...element.childNodes].some(node => node.nodeType == Node.TEXT_NODE && node.data.trim());
        if (hasText && Math.max(contrast, 1 / contrast) < 4.5) faint.add(`${element.tagName}.${element.className}`);
        for (const child of element.children) visit(child, behind, opacity);
    };
    document.getAnimations().forEach(transition => transition.finish());
    const canvas = matchMedia('(prefers-color-scheme: dark)').matches ? [18, 18, 18] : [255, 255, 255];
    visit(document.documentElement, canvas, 1);
    return [...faint];
}"""
BLANK = "rgba(0, 0, 0, 0)"


def shading(view):
    """The painted colour behind each visible fact."""
    return view.evaluate(SHADING)


def next_hop(view, handle):
    """Move a hop slider on by keyboard until the shading changes; a model may read the same fact twice in a row."""
    before = shading(view)
    for hop in range(2, view.locator("th.mn-hops:visible > i").count() + 1):
        handle.press("ArrowRight")
        expect(view.locator("th .mn-now:visible")).to_have_text(str(hop))
        if shading(view) != before:
            return
    pytest.fail(f"every hop is shaded {before}")


def two_hops(question):
    return Trace([AWKWARD, "Mary left."], [[1, 0], [0.2, 0.8]], question)


def forgive(faults, phrase):
    faults[:] = [fault for fault in faults if phrase not in fault]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """The folder and the address of a running JupyterLab."""
    folder = tmp_path_factory.mktemp("lab")
    with serve(folder) as address:
        yield folder, address


@pytest.fixture
def tall(page):
    page.set_viewport_size({"width": 1280, "height": 3000})  # JupyterLab draws only the cells in view
    return page


@pytest.mark.filterwarnings("ignore::UserWarning")  # the model only has to attend, not to be right
def test_inspector_in_jupyterlab(tall, lab):
    model = train(make_stories("two-hop"), preset="basic", hops=2, epochs=40, restarts=1, progress=False)
    model.save(lab[0] / "model")
    cells = [
        "from memnet_nb import Inspector, Trace, load, make_stories",
        "Inspector(load('model'), make_stories('two-hop').train[:5])",
        "Inspector(load('model'))",
        TRACE,
    ]
    _, inspector, bystander, trace = run_cells(tall, *lab, cells)
    expect(bystander.locator(".mn-live .mn-card")).to_be_visible()
    expect(bystander.locator(".mn-card:visible")).to_have_count(1)  # the stored view is hidden
    untouched = bystander.inner_text()

    inspector = inspector.locator(".mn-live")
    expect(inspector.locator(".mn-card")).to_be_visible()
    next_hop(inspector, inspector.locator(".mn-hop-slider .noUi-handle"))

    inspector.get_by_role("button", name="What if").press("Enter")
    answer = inspector.locator(".mn-answer").inner_text().removeprefix("→ ")
    story = inspector.locator("textarea")
    story.fill(story.input_value() + "\nZoë is in the garden.")
    expect(inspector.locator("td.mn-fact u")).to_have_text("Zoë")
    expect(inspector.locator(".mn-head")).to_contain_text(f"original: {answer}")
    inspector.get_by_label("Fact").press("ArrowDown")
    inspector.get_by_role("button", name="Switch off").click()
    expect(inspector.locator(".mn-unread .mn-number")).to_have_text("2")
    story.fill(AWKWARD)
    expect(inspector.locator("td.mn-fact").first).to_contain_text(AWKWARD)

    inspector.get_by_label("Show").press("m")  # to JupyterLab this means: make the cell Markdown
    expect(inspector.get_by_label("Show")).to_have_value("mistakes")
    assert tall.locator(".jp-MarkdownCell").count() == 0
    assert bystander.inner_text() == untouched

    next_hop(trace, trace.get_by_role("slider"))
    expect(trace.locator(".mn-question:visible")).to_have_text(AWKWARD)
    assert tall.locator("mjx-container").count() == 0


@pytest.mark.filterwarnings("ignore::UserWarning")  # there are too few examples for a score
def test_a_chain_grows_with_the_slider_and_loses_a_fact_that_is_off(tall, lab):
    facts = [f"Player{number} | plays for | Club{number // 2}" for number in range(20)]
    facts += [f"Club{number} | coach | Coach{number}" for number in range(10)]
    examples = [Example((), f"Who coaches Player{number}?", f"Coach{number // 2}") for number in range(16)]
    train(examples, facts=facts, restarts=1, progress=False).save(lab[0] / "chains")
    asked = {"question": "Who coaches Player19?"}
    cell = f"from memnet_nb import Inspector, load; Inspector(load('chains'), [{asked}], facts={facts})"
    inspector = run_cells(tall, *lab, [cell])[0].locator(".mn-live")
    names = inspector.locator(".mn-chain :is(.mn-name, .mn-end) > text")
    expect(names).to_have_text(["Player19", "Club9"])
    inspector.locator(".mn-hop-slider .noUi-handle").press("ArrowRight")
    expect(names).to_have_text(["Player19", "Club9", "Coach9"])
    expect(inspector.locator(".mn-link > text")).to_have_text(["#20", "#30"])

    inspector.get_by_role("button", name="What if").click()
    inspector.get_by_label("Fact").select_option(index=29)
    inspector.get_by_role("button", name="Switch off").click()
    expect(inspector.locator(".mn-head")).to_contain_text(re.compile("no answer.*original: Coach9"))
    expect(names.filter(has_text="Coach9")).to_have_count(0)
    expect(inspector.get_by_role("button", name="Pin hop")).to_be_hidden()


@pytest.mark.filterwarnings("ignore::UserWarning")  # the chatbot only has to reply, not to be right
def test_chat_in_jupyterlab(tall, lab):
    folder, _ = lab
    train(make_dialogs(10), preset="basic", epochs=1, restarts=1, progress=False).save(folder / "bot")
    slow = """import os, time
def hold():  # keeps the kernel busy for as long as the test likes
    while os.path.exists('busy'): time.sleep(0.05)
chat.conversation.followers.append(hold)"""
    cells = ["from memnet_nb import Chat, load; chat = Chat(load('bot')); chat", slow]
    chat = run_cells(tall, *lab, cells)[0].locator(".mn-live")
    box = chat.get_by_label("Message")

    box.fill("an unfinished draft")
    chat.get_by_label("Facts").fill("red_fork is free")
    chat.get_by_role("button", name="Add facts").click()
    chat.get_by_role("button", name="Say nothing").click()
    expect(chat.locator(".mn-user > span")).to_have_text(["<SILENCE>"])
    expect(chat.locator(".mn-story")).to_contain_text("red_fork is free")
    expect(box).to_have_value("an unfinished draft")

    (folder / "busy").touch()
    box.clear()
    messages = [AWKWARD, *["hello"] * 6, "a table"]
    box.press_sequentially("\n".join([*messages, "for tw"]))
    (folder / "busy").unlink()
    expect(chat.locator(".mn-user > span")).to_have_text(["<SILENCE>", *messages])
    expect(box).to_have_value("for tw")
    expect(box).to_be_focused()
    chat.get_by_role("button", name="Send").click()
    expect(chat.locator(".mn-question")).to_have_text("for tw")

    assert not chat.locator(".mn-bot").first.evaluate(IN_VIEW)
    chat.locator(".mn-reply-slider .noUi-handle").press("Home")
    expect(chat.locator(".mn-question")).to_have_text("<SILENCE>")
    tall.wait_for_function(IN_VIEW, arg=chat.locator(".mn-chosen").element_handle(), timeout=30_000)
    chat.get_by_role("button", name="Restart").click()
    expect(chat.locator(".mn-turn")).to_have_count(0)


def test_views_outlive_their_kernel(tall, tmp_path, faults):
    cells = [
        "from memnet_nb import Inspector, Trace\nfrom memnet_nb.progress import progress_bar",
        "for _ in progress_bar(range(3), mininterval=0): pass",
        f"Inspector({TRACE})",
    ]
    with serve(tmp_path) as address:
        _, bar, inspector = run_cells(tall, tmp_path, address, cells)
        expect(inspector.locator(".mn-live .mn-card")).to_be_visible()
        tall.evaluate("jupyterapp.commands.execute('docmanager:save')")
        tall.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        tall.wait_for_function(
            "getComputedStyle(document.querySelector('.mn-live'), '::before').content.includes('kernel has stopped')",
            timeout=30_000,
        )
        tall.goto("about:blank")
    with serve(tmp_path) as address:
        open_notebook(tall, address, "notebook0.ipynb")
        expect(inspector.get_by_text("model not found")).to_be_attached()
        expect(inspector.get_by_text("model not found")).to_be_hidden()
        next_hop(inspector, inspector.get_by_role("slider"))
        assert bar.text_content() == ""
        tall.goto("about:blank")  # or the page would complain that its server has gone
    forgive(faults, "widget model not found")


def test_sliders_that_cannot_work_give_way_to_a_hint(tall, lab, faults):
    folder, _ = lab
    two_hops("Saved?").save_html(folder / "saved.html")
    stored = new_output("display_data", {"text/html": two_hops("Stored?")._repr_html_()})
    write_notebook(folder / "unrun.ipynb", [new_code_cell("trace", outputs=[stored])])
    (run,) = run_cells(tall, *lab, [f"from memnet_nb import Trace; {TRACE}"])  # brings the style sheet into the window
    expect(run.get_by_role("slider")).to_be_visible()
    expect(run.locator(".mn-bare:visible, .mn-scriptless:visible")).to_have_count(0)

    tall.evaluate("() => { jupyterapp.commands.execute('docmanager:open', {path: 'unrun.ipynb'}) }")
    unrun = tall.locator(".memnet", has_text="Stored?")
    expect(unrun.get_by_text("Run or trust this notebook")).to_be_visible()
    expect(unrun.locator("input:visible, button:visible")).to_have_count(0)

    tall.evaluate("() => { jupyterapp.commands.execute('docmanager:open', {path: 'saved.html'}) }")
    viewer = tall.frame_locator(".jp-HTMLViewer iframe")
    expect(viewer.get_by_text("The sliders need scripts")).to_be_visible()
    expect(viewer.locator("input:visible, button:visible")).to_have_count(0)
    forgive(faults, "Blocked script execution")


def test_a_saved_file_fits_a_phone_and_opens_its_long_facts(page, tmp_path):
    words = "Supercalifragilistic" * 20 + " The end."
    traces = [Trace([words, "Mary left."], [[1, 0]] * 6, words, words, scores=[[1, 0]] * 6, label=words)] * 101
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(Inspector(traces).save_html(tmp_path / "saved.html").as_uri())
    fact = page.locator("td.mn-fact:visible").first
    assert "The end." not in fact.inner_text()
    fact.locator("summary").click()
    assert "The end." in fact.inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_saved_file(page, tmp_path, theme):
    page.emulate_media(color_scheme=theme)
    page.goto(Inspector([two_hops("First?"), two_hops(AWKWARD)]).save_html(tmp_path / "saved.html").as_uri())
    view = page.locator(".memnet")
    assert shading(view)[0] != BLANK == shading(view)[1]
    next_hop(view, page.get_by_role("slider", name="Hop"))
    page.get_by_role("slider", name="Example").press("ArrowRight")
    expect(view.locator(".mn-question:visible")).to_have_text(AWKWARD)
    expect(view.locator("th .mn-now:visible")).to_have_text("2")
    expect(view).to_have_css("color", "rgb(0, 0, 0)" if theme == "light" else "rgb(255, 255, 255)")
    assert page.evaluate(FAINT_TEXTS) == []


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_evidence_entries_and_rows_are_readable_on_a_phone(page, tmp_path, theme):
    sentence = Sentence("Ana signed it.", Source("notes/" + "lease" * 30 + ".md", ("Leeds",)))
    facts = [sentence, "Do you deliver? → Yes.", "Title: Emma | Year: 1815"]
    trace = Trace(facts, [[1, 1, 1]], "Who?", sentence, chain=[0], scores=[[1, 1, 1]])
    page.emulate_media(color_scheme=theme)
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(trace.save_html(tmp_path / "saved.html").as_uri())
    expect(page.locator(".mn-head li")).to_contain_text(".md › Leeds")
    assert page.evaluate(FAINT_TEXTS) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_play_moves_only_its_own_view(page):
    page.clock.install()
    page.set_content(two_hops("One?")._repr_html_() + two_hops("Other?")._repr_html_())
    page.get_by_role("button", name="Play").last.click()
    page.clock.run_for(2000)
    expect(page.locator("th .mn-now:visible")).to_have_text(["1", "2"])
    expect(page.get_by_role("button")).to_have_text(["Play", "Play"])


@pytest.mark.parametrize("name", ["index.html", "tutorials/chatbot.html", "api/widgets/inspector.html"])
def test_docs_site(page, site_url, name):
    page.goto(f"{site_url}/{name}")
    view = page.locator(".memnet:has(input[name=Hop])").first
    next_hop(view, view.get_by_role("slider", name="Hop"))


def test_text_stays_text_in_the_docs_site(page, site_url):
    page.goto(f"{site_url}/api/views/trace.html")
    expect(page.locator("td.mn-fact", has_text="alert")).to_have_text("<script>alert(1)</script> <SILENCE> $5 or $6")


def test_every_page_is_readable_in_both_themes_and_fits_a_phone(page, site, site_url):
    page.set_viewport_size({"width": 360, "height": 700})
    flaws = []
    for name in (path.relative_to(site).as_posix() for path in site.rglob("*.html")):
        page.goto(f"{site_url}/{name}")
        page.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
        if page.evaluate("document.documentElement.scrollWidth") > 360:
            flaws.append(f"{name} scrolls sideways")
        for theme in ("dark", "light"):
            page.emulate_media(color_scheme=theme)
            page.wait_for_function(f"document.body.classList.contains('quarto-{theme}')")
            page.wait_for_function("[...document.querySelectorAll('link[rel=stylesheet]')].every(link => link.sheet)")
            flaws += [f"{name}, {theme}: {text}" for text in page.evaluate(FAINT_TEXTS)]
    assert flaws == []


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_sidebars_are_readable(page, site_url, theme):
    page.emulate_media(color_scheme=theme)
    page.goto(f"{site_url}/api/index.html")
    expect(page.locator("#TOC")).to_be_visible()
    assert page.evaluate(FAINT_TEXTS) == []

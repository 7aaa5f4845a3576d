"""The views in real Chromium: live in JupyterLab, in a saved file, and in the docs site.

The `page` fixture fails a test on any outside request or console error.
"""

import pytest
from jupyter_lab import run_cells, serve

from memnet_nb import Inspector, Trace, make_dialogs, make_stories, train

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)

AWKWARD = "<script>alert(1)</script> <SILENCE> $5 or $6 \\(x\\)"
TRACE = f"Trace([{AWKWARD!r}, 'Mary left.'], [[1, 0], [0.2, 0.8]], {AWKWARD!r})"
SHADING = """view => [...view.querySelectorAll('td.mn-fact')]
    .filter(cell => cell.checkVisibility()).map(cell => getComputedStyle(cell).backgroundColor)"""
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


@pytest.mark.filterwarnings("ignore::UserWarning")  # the chatbot only has to reply, not to be right
def test_jupyterlab(page, tmp_path):
    train(make_stories("two-hop"), preset="basic", hops=2, epochs=40, restarts=1, progress=False).save(tmp_path / "m")
    train(make_dialogs(10), preset="basic", epochs=1, restarts=1, progress=False).save(tmp_path / "bot")
    cells = [
        "from memnet_nb import Chat, Inspector, Trace, load, make_stories",
        "model = load('m'); model.sample = make_stories('two-hop').train[0]; Inspector(model)",
        "Inspector(load('m'))",
        "Chat(load('bot'))",
        TRACE,
    ]
    page.set_viewport_size({"width": 1280, "height": 3000})  # JupyterLab draws only the cells in view
    with serve(tmp_path) as address:
        _, inspector, bystander, chat, trace = run_cells(page, tmp_path, address, cells)
        expect(bystander.locator(".mn-card")).to_be_visible()
        untouched = bystander.inner_text()

        expect(inspector.locator(".mn-card")).to_be_visible()
        next_hop(inspector, inspector.locator(".mn-hop-slider .noUi-handle"))

        answer = inspector.locator(".mn-answer")
        place = answer.inner_text().split()[1]
        other = "garden" if place != "garden" else "kitchen"
        story = inspector.locator("textarea")
        story.fill(story.input_value().replace(place, other))
        expect(answer).to_contain_text(other)
        expect(inspector.locator(".mn-head")).to_contain_text(f"original: {place}")
        story.fill(AWKWARD)
        expect(inspector.locator("td.mn-fact").first).to_have_text(AWKWARD)
        inspector.get_by_role("button", name="Switch off").click()
        expect(inspector.locator(".mn-unread")).to_have_count(1)
        assert bystander.inner_text() == untouched

        for count, words in enumerate([AWKWARD, "hello", "hello"], 1):
            chat.get_by_placeholder("Say something").fill(words)
            page.keyboard.press("Enter")
            expect(chat.locator(".mn-bot")).to_have_count(count)
            expect(chat.get_by_placeholder("Say something")).to_be_empty()
        chat.locator("textarea").fill("red_fork is free")
        chat.get_by_role("button", name="Add facts").click()
        chat.get_by_role("button", name="Say nothing").click()
        expect(chat.locator(".mn-question")).to_have_text("<SILENCE>")
        expect(chat.locator(".mn-story")).to_contain_text("red_fork is free")
        expect(chat.locator(".mn-user").first).to_contain_text(AWKWARD)
        chat.locator(".mn-reply-slider .noUi-handle").press("ArrowLeft")
        expect(chat.locator(".mn-question")).to_have_text("hello")
        chat.get_by_role("button", name="Restart").click()
        expect(chat.locator(".mn-turn")).to_have_count(0)

        next_hop(trace, trace.get_by_role("slider"))
        expect(trace.locator(".mn-question:visible")).to_have_text(AWKWARD)
        assert page.locator("mjx-container").count() == 0
        page.goto("about:blank")  # or the page would complain that its server has gone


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
    expect(page.locator("td.mn-fact").last).to_have_text("<script>alert(1)</script> <SILENCE> $5 or $6")

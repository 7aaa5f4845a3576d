"""The inspector and the chat, driven from Python. `test_browser.py` drives them from outside."""

import json
from dataclasses import replace

import ipywidgets
import pytest

from memnet_nb import Chat, Example, Inspector, Memory, load_finder, make_dialogs, make_stories, read_facts, train
from memnet_nb.widgets.chat import MAX_TURNS
from memnet_nb.widgets.editor import EDITABLE

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # these models train too briefly to be good
STORY = Example(["Mary went to the kitchen.", "John went to the garden."], "Where is Mary?", "kitchen", [0])
DATA = make_stories("one-fact", 100)


@pytest.fixture(scope="module")
def models():
    presets = {"slots": 3, "basic": 1, "paper": 2, "gated": 2}
    return {
        name: train(DATA, preset=name, hops=hops, epochs=2, restarts=1, progress=False)
        for name, hops in presets.items()
    }


@pytest.fixture(scope="module")
def bot():
    return train(make_dialogs(10), preset="basic", epochs=1, restarts=1, progress=False)


@pytest.fixture
def asked(monkeypatch):
    """The questions that any model is asked."""
    questions, ask = [], Memory.ask

    def spy(memory, question, *args, **kwargs):
        questions.append(question)
        return ask(memory, question, *args, **kwargs)

    monkeypatch.setattr(Memory, "ask", spy)
    return questions


def screen(view):
    return view.player.screen.value


def send(chat, action, typed=""):
    """What the browser does on Enter or a click."""
    chat.composer.outbox.value += json.dumps([action, typed]) + "\n"


def family(widget):
    return [widget, *(member for child in getattr(widget, "children", ()) for member in family(child))]


@pytest.mark.parametrize("preset", ["slots", "basic", "paper", "gated"])
def test_every_step_is_drawn_and_truly_named(models, preset):
    html = screen(Inspector(models[preset], STORY))
    assert html.count('"mn-step"') == 7
    assert ("<b>Softmax</b>" in html) == (preset != "slots")
    assert ("seeks" in html and "picks up" in html) == (preset == "slots")
    assert ("= context + read" in html) == (preset == "paper")


def test_the_hop_slider_runs_no_model_and_updates_one_output(models, asked):
    inspector = Inspector(models["slots"], DATA.test * 100)
    before, widgets = screen(inspector), family(inspector.widget)
    inspector.player.hop.slider.value = 2
    assert screen(inspector) != before and family(inspector.widget) == widgets
    assert len(asked) == 1


def test_two_inspectors_are_independent(models):
    one, other = (Inspector(models["paper"], STORY) for _ in range(2))
    before = screen(other)
    one.editor.switch.click()
    one.player.hop.slider.value = 2
    assert screen(other) == before == screen(Inspector(models["paper"], STORY)) != screen(one)


def test_an_edit_shows_the_original_and_drops_the_expected_answer(models):
    inspector = Inspector(models["paper"], STORY)
    before = screen(inspector)
    inspector.editor.story.value += "\n\nMary went to the office. John left.\n"
    assert inspector.traces[0].facts == (*STORY.facts, "Mary went to the office.", "John left.")
    assert "original: " in screen(inspector) and inspector.traces[0].expected is None
    inspector.editor.reset.click()
    assert screen(inspector) == before


def test_the_original_answer_is_to_the_same_question(models):
    inspector = Inspector(models["basic"], STORY)
    inspector.editor.question.value = "Where is Xyzzy?"
    assert "original" not in screen(inspector)
    inspector.editor.switch.click()
    assert "original: no answer" in screen(inspector)


def test_shared_facts_wait_for_a_question(models, asked):
    inspector = Inspector(models["basic"], facts=STORY.facts)
    assert (inspector.editor.question.value, asked) == ("", []) and "Type a question" in screen(inspector)
    inspector.editor.question.value = STORY.question
    assert inspector.traces[0].facts == STORY.facts


def test_switches_and_pins_can_be_undone_and_end_with_their_story(models):
    inspector = Inspector(models["slots"], [STORY, STORY])
    editor, before = inspector.editor, screen(inspector)
    for button in (editor.switch, editor.hold):
        button.click()
        assert screen(inspector) != before
        button.click()
        assert screen(inspector) == before
    editor.hold.click()
    editor.switch.click()
    assert (inspector.traces[0].off, inspector.traces[0].pin) == ((0,), {})
    editor.story.value = "John went to the office."
    assert inspector.traces[0].off == ()
    editor.switch.click()
    inspector.example.slider.value = 2
    assert screen(inspector) == before


def test_models_with_different_hops_stand_side_by_side(models):
    inspector = Inspector([models["basic"], models["slots"]], STORY)
    inspector.player.hop.slider.value = 3
    inspector.editor.fact.value = 1
    inspector.editor.hold.click()
    assert [trace.pin for trace in inspector.traces] == [{}, {2: 1}]
    assert inspector.traces[1].attention[2].tolist() == [0, 1]
    assert screen(inspector).count('"mn-card"') == 2


@pytest.mark.parametrize("preset", ["slots", "paper"])
@pytest.mark.parametrize(
    ("box", "typed", "phrase"),
    [
        ("story", " \n", "no facts"),
        ("story", "Xyzzy plugh.", "Never seen in training: Xyzzy, plugh"),
        ("story", "x" * 20_000, "the limit"),
        ("question", "", "Type a question"),
    ],
    ids=["no story", "unknown words", "too long", "no question"],
)
def test_odd_input_gets_a_message(models, preset, box, typed, phrase):
    inspector = Inspector(models[preset])
    assert inspector.editor.widget.layout.display is None
    getattr(inspector.editor, box).value = typed
    assert phrase in screen(inspector)


def test_nothing_to_show_gets_a_message(models):
    assert "no examples" in Inspector(models["basic"], [], show="mistakes")._repr_html_()
    inspector = Inspector(models["basic"], [replace(STORY, answer=None)] * 2)
    inspector.example.slider.value = 2
    inspector.filter.value = "mistakes"
    assert "No example matches" in screen(inspector)
    inspector.filter.value = "all"
    assert "kitchen" in screen(inspector)


def test_wrong_arguments_are_named(models):
    with pytest.raises(TypeError, match="trained model"):
        Inspector(DATA.test, models["basic"])
    with pytest.raises(ValueError, match="'mistakes'"):
        Inspector(models["basic"], DATA.test, show="errors")


def test_editing_a_long_story_keeps_its_start(models):
    story = replace(STORY, facts=[STORY.facts[0], *[STORY.facts[1]] * 5000])
    inspector = Inspector(models["slots"], story)
    assert len(inspector.editor.story.value.splitlines()) == EDITABLE
    assert inspector.editor.fact.value == 0  # the supporting fact can be chosen, though it is not in the box
    inspector.editor.story.value += "\nJohn left."
    assert inspector.traces[0].facts == (*story.facts, "John left.")


@pytest.mark.parametrize("length", [10, EDITABLE + 100])
def test_buttons_act_on_the_chosen_fact_after_typing(models, length):
    facts = [f"Guest{number} went to the garden." for number in range(length)]
    inspector = Inspector(models["basic"], Example(facts, "Where is Guest7?"))
    editor = inspector.editor
    editor.fact.value = length - 2
    editor.story.value = "John left.\n" + editor.story.value
    editor.switch.click()
    editor.story.value = "Mary left.\n" + editor.story.value
    (trace,) = inspector.traces
    assert [trace.facts[fact] for fact in trace.off] == [facts[-2]]
    editor.story.value = editor.story.value.replace(facts[-2] + "\n", "")
    editor.switch.click()  # a click that was already on its way
    assert (editor.fact.value, inspector.traces[0].off) == (None, ())


def test_the_list_of_facts_follows_the_question(models):
    facts = [*STORY.facts, *["Sandra went to the office."] * EDITABLE]
    editor = Inspector(models["slots"], Example(facts, "Where is Sandra?")).editor
    for fact, question in enumerate(["Where is Mary?", "Where is John?"]):
        editor.question.value = question
        assert fact in [value for _, value in editor.fact.options]


def test_a_page_saved_without_examples_holds_no_training_story(tmp_path):
    private = [
        replace(each, facts=[f"Card {number}4111 was used.", *each.facts]) for number, each in enumerate(DATA.train)
    ]
    model = train(private, epochs=1, restarts=1, progress=False)
    page = Inspector(model).save_html(tmp_path / "page.html").read_text("utf-8")
    assert model.sample.question in page and "4111" not in page


def test_compared_models_can_be_named(models):
    inspector = Inspector({"<before>": models["basic"], "after": models["basic"]}, STORY)
    assert "&lt;before&gt; (basic" in screen(inspector) and "after (basic" in screen(inspector)
    assert "<before> (basic" in str(inspector)


def test_editing_a_dialog_keeps_its_speakers(bot):
    inspector = Inspector(bot, Example([], "hello"))
    inspector.editor.story.value = "user: hi\nBot: hello. how can i help\nopen: 9 to 5\nuser:"
    assert inspector.traces[0].speakers == ("user", "bot", "knowledge")
    assert inspector.traces[0].facts == ("hi", "hello. how can i help", "open: 9 to 5")


def test_a_stored_inspector_is_small_and_says_what_it_leaves_out(models, asked):
    html = Inspector(models["slots"], DATA.test * 100)._repr_html_()
    assert "3 of 10,000" in html and len(html) < 200_000 and len(asked) == 3


def test_only_widgets_of_ipywidgets_7_are_used(bot):
    in_7 = {
        "Box",
        "VBox",
        "Button",
        "Dropdown",
        "HTML",
        "IntSlider",
        "Label",
        "Play",
        "Text",
        "Textarea",
        "ToggleButton",
    }
    used = {type(widget) for view in (Inspector(bot), Chat(bot)) for widget in family(view.widget)}
    assert used <= {getattr(ipywidgets, name) for name in in_7}


def test_a_chat_follows_its_conversation_and_shows_any_chosen_reply(models):
    chat = Chat(models["basic"])
    for number in range(MAX_TURNS):
        chat.conversation.say(f"Where is Guest{number}?")
    assert "Guest199?" in chat.log.value and "Guest199" in screen(chat) and "Guest0?" not in chat.log.value
    chat.reply.slider.value = 1
    assert "Guest0?" in chat.log.value and "Guest0" in screen(chat)


def test_a_story_model_remembers_facts_but_not_questions(models):
    chat = Chat(models["basic"])
    chat.add_facts("Mary went to the kitchen. John went to the garden.")
    send(chat, "say", "Where is Mary?")
    assert tuple(chat.conversation.memory.facts) == STORY.facts
    with pytest.raises(ValueError, match="Type a message"):
        chat.say("")
    assert len(chat.conversation.traces) == 1


def test_a_refused_message_is_neither_lost_nor_remembered(bot):
    chat = Chat(bot)
    send(chat, "say", long := "x" * 20_000)
    assert "the limit" in chat.composer.notice.value and long in chat.composer.notice.value
    assert (chat.conversation.turns, len(chat.conversation.memory)) == ([], 0)
    send(chat, "say", "hello")
    assert (chat.composer.notice.value, len(chat.conversation.traces)) == ("", 1)


FAQ = {
    "Do you deliver?": "Yes.\nIt is free. Call us.",
    "When do you open?": "At nine.",
    "Are dogs allowed?": "Outside.",
}


@pytest.fixture(scope="module")
def faq():
    return train([{"question": question, "answer": answer} for question, answer in FAQ.items()], progress=False)


def test_an_faq_keeps_its_entries_through_an_edit(faq):
    inspector = Inspector(faq)
    inspector.editor.story.value += "\nIs there parking? → Yes. Behind the church."
    assert inspector.traces[0].answer == FAQ["Do you deliver?"]
    inspector.editor.question.value = "is there any parking"
    assert inspector.traces[0].answer == "Yes. Behind the church."
    assert len(faq.entries) == len(FAQ)


def test_test_questions_are_asked_about_an_faqs_entries(faq):
    tests = [Example((), "when do you open today", "At nine."), Example((), "are dogs allowed in", "At nine.")]
    inspector = Inspector(faq, tests, show="mistakes")
    assert inspector.selected == [1] and inspector.traces[0].answer == "Outside."
    inspector.editor.fact.value = 2
    inspector.editor.switch.click()
    assert inspector.traces[0].answer != "Outside." and "original: Outside." in screen(inspector)


def test_compared_faqs_each_keep_their_own_entries(faq):
    other = train([{"question": "Do you deliver?", "answer": "No."}], progress=False)
    assert [trace.answer for trace in Inspector([faq, other]).traces] == [FAQ["Do you deliver?"], "No."]


def test_a_chat_with_an_faq_offers_no_box_for_facts(faq, bot):
    boxes = [Chat(model).composer.widget.children[0].value for model in (faq, bot)]
    assert ["Add facts" in each for each in boxes] == [False, True]


LEASE = "Who signed the lease for the Leeds office?"


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("private")
    (folder / "leeds.md").write_text("# Leeds office\n\nPriya signed the lease. It is cold.\n\n# Cafe\n\nIt is cold.")
    (folder / "log.txt").write_text("The printer jammed. Tom bought paper.")
    return load_finder().memory(read_facts(folder))


def test_evidence_is_shown_with_its_file_and_heading(notes, tmp_path):
    inspector = Inspector(notes, [LEASE])
    page = inspector.save_html(tmp_path / "page.html").read_text("utf-8")
    assert "Priya signed the lease. <small>leeds.md › Leeds office</small>" in page and "private" not in page
    assert "  Priya signed the lease.  (leeds.md › Leeds office)" in repr(inspector)


def test_sentences_keep_their_places_through_an_edit(notes):
    inspector = Inspector(notes, [LEASE])
    inspector.editor.story.value = inspector.editor.story.value.replace("Priya", "It rained. Omar")
    (trace,) = inspector.traces
    assert [fact.heading for fact in trace.facts] == [*["Leeds office"] * 3, "Cafe", None, None]
    assert trace.answer == "Omar signed the lease."


def test_evidence_is_a_mistake_only_if_it_does_not_support(notes):
    tests = [Example((), LEASE, "Priya", supporting) for supporting in ([0], [3], [])]
    assert Inspector(notes, tests, show="mistakes").selected == [1]


def test_a_chat_about_a_memory_leaves_it_alone_and_restarts_with_it(notes):
    chat = Chat(notes)
    chat.add_facts("The cat sleeps on the boiler.")
    assert len(chat.conversation.memory) == len(notes) + 1
    chat.restart()
    chat.say(LEASE)
    assert len(chat.conversation.memory) == len(notes) == 5
    assert "Priya signed the lease. (leeds.md › Leeds office)" in chat.log.value

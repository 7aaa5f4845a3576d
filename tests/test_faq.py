"""FAQ bots, on questions as people type them."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

from memnet_nb import Conversation, Example, load, make_stories, train

ENTRIES = {
    "When are you open?": "From nine to six, Monday to Saturday.",
    "Do you deliver?": "Yes, we deliver within five miles.",
    "Can I pay by card?": "Yes",
    "Do you bake gluten-free bread?": "Every Tuesday.\nOrder a day ahead.",
    "Where can I park?": "Behind the church; it is free for an hour.",
    "How do I order a birthday cake?": "Call us three days before.",
    "How do I cancel an order?": "Open Orders → Cancel.",
    "Are dogs allowed?": "Only on the terrace.",
}
ROWS = [{"question": question, "answer": answer} for question, answer in ENTRIES.items()]
REWORDED = {
    "what time do u open": "When are you open?",
    "is there delivery": "Do you deliver?",
    "can i use my card": "Can I pay by card?",
    "glutenfree bred?": "Do you bake gluten-free bread?",
    "parking": "Where can I park?",
    "I want to cancel my order": "How do I cancel an order?",
}
OFF_TOPIC = ["Who won the world cup?", "tell me a joke", "?!", "今天天气怎么样"]


@pytest.fixture
def bot():
    return train(ROWS)


def test_one_example_for_each_answer_is_enough(bot):
    assert bot.preset == "faq" and "not validated" in repr(bot)
    assert bot.predict(list(ENTRIES)) == list(ENTRIES.values())
    assert bot.predict(list(REWORDED)) == [ENTRIES[question] for question in REWORDED.values()]
    assert bot.predict(OFF_TOPIC) == [None] * len(OFF_TOPIC)


def test_the_trace_shows_the_entry_and_why_there_is_no_answer(bot):
    trace = bot.ask("is there delivery")
    assert [trace.facts[fact] for fact in trace.chain] == ["Do you deliver? → Yes, we deliver within five miles."]
    assert trace.attention.argmax() == trace.chain[0] and sum(share for _, share in trace.top(8)) <= 1
    assert bot.ask("is there delivery", off=trace.chain).answer != trace.answer
    assert bot.ask("is there delivery", off=range(len(ROWS))).answer is None
    refused = bot.ask("tell me a joke")
    assert "near enough" in refused.reason and refused.guess == bot.ask("tell me a joke", abstain=False).answer
    assert bot.ask("is there delivery", candidates=["Yes"], abstain=False).answer in ("Yes", None)


def test_a_stored_question_beats_a_crowd_of_near_copies():
    rows = [{"question": f"How much is plan {number}?", "answer": "Ten."} for number in range(10, 60)]
    assert (
        train([*rows, {"question": "How much is plan 1?", "answer": "Two."}]).ask("how much is plan 1").answer == "Two."
    )


def test_an_answer_with_commas_is_no_list(bot):
    report = bot.evaluate([{"question": "Can I pay by card?", "answer": "Yes, we deliver within five miles."}])
    assert report.accuracy == 0 and report.exact_lists is None


def test_entries_come_and_go_and_a_chat_follows(bot, tmp_path):
    chat = Conversation(bot)
    before = copy.deepcopy(bot)
    assert chat.say("whats the wifi password") is None
    bot.add("What is the wifi password?", "It is sourdough42.")
    assert chat.say("whats the wifi password") == "It is sourdough42."
    bot.add("what is the wifi password", "It is rye77.")
    assert chat.say("whats the wifi password") == "It is rye77." and len(bot.entries) == len(ROWS) + 1
    bot.remove("It is rye77.")
    bot.remove("are dogs allowed")
    assert chat.say("whats the wifi password") is None and before.ask("Are dogs allowed?").answer
    bot.save(tmp_path / "bot")
    for saved in ((tmp_path / "bot").read_bytes(), pickle.dumps(bot)):
        assert b"church" in saved and not any(word in saved for word in (b"sourdough", b"rye77", b"terrace"))
    with pytest.raises(ValueError, match="nothing was removed"):
        bot.remove("Are cats allowed?")
    with pytest.raises(ValueError, match=r"bot\.add"):
        bot.memory().add("Cats are welcome.")


def test_the_last_entry_stays():
    bot = train(ROWS[:1])
    with pytest.raises(ValueError, match="at least one"):
        bot.remove(ROWS[0]["question"])
    assert bot.ask(ROWS[0]["question"]).answer == ROWS[0]["answer"]


def test_examples_without_an_answer_are_refused(bot):
    question = "How do I order a taxi?"
    assert bot.ask(question).answer is not None
    wiser = train([{"question": "how can I order a taxi", "answer": None}], start=bot)
    assert wiser.ask(question).answer is None and "no answer" in wiser.ask(question).reason
    assert wiser.predict(list(ENTRIES)) == list(ENTRIES.values()) and len(bot.entries) == len(ROWS)


def test_it_survives_files_copies_and_threads(bot, tmp_path):
    bot.save(tmp_path / "bot")
    questions = [*REWORDED, *OFF_TOPIC]
    for other in (load(tmp_path / "bot"), pickle.loads(pickle.dumps(bot))):
        with ThreadPoolExecutor(4) as pool:
            assert [trace.answer for trace in pool.map(other.ask, questions)] == bot.predict(questions)
        assert other.entries == list(ENTRIES.items())


def test_every_way_to_give_questions(bot, tmp_path):
    (tmp_path / "faq.csv").write_text("Question,Answer\nis there delivery,x\n")
    wanted = [ENTRIES["Do you deliver?"]]
    example = Example((), "is there delivery")
    for given in (tmp_path / "faq.csv", [example], iter([example.question]), bot.encode([example])):
        assert bot.predict(given) == wanted
    assert [bot.ask(example).answer] == [bot.ask([], example.question).answer] == wanted


def test_scripts_without_spaces():
    bot = train([{"question": "你们几点开门", "answer": "九点"}, {"question": "可以送货上门吗", "answer": "可以"}])
    assert bot.predict(["请问几点开门呀", "能送货吗", "今天天气怎么样"]) == ["九点", "可以", None]


def test_copies_do_not_validate_each_other():
    rows = [{"question": f"{word} {word[::-1]}", "answer": "ab"[len(word) % 2]} for word in "".join(ENTRIES).split()]
    assert train(rows * 5).history.questions == train(rows).history.questions <= len(rows)


def test_what_it_cannot_use_is_refused_and_settings_ask_for_a_network():
    with pytest.raises(ValueError, match="no setting 'epochs'"):
        train(ROWS, preset="faq", epochs=3)
    with pytest.raises(ValueError, match="have facts too"):
        train(make_stories("one-fact", n=20), preset="faq")
    with pytest.warns(UserWarning):
        assert train(ROWS, epochs=1, progress=False).preset == "slots"


def test_a_file_of_intents(tmp_path):
    (tmp_path / "intents.csv").write_text("text,category\nwhere is my card,card_arrival\nchange my pin,change_pin\n")
    assert train(tmp_path / "intents.csv").ask("has the card arrived").answer == "card_arrival"

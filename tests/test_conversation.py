"""What a conversation remembers, and what it costs to remember it."""

import copy
import gc
import pickle
import weakref
from dataclasses import replace

import pytest

from memnet_nb import Chat, Conversation, Example, Memory, make_dialogs, train
from memnet_nb.model.conversation import AT_HAND, NO_REPLY

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")  # the bot only has to reply, not to be right


@pytest.fixture(scope="module")
def bot():
    return train(make_dialogs(10), preset="basic", epochs=1, restarts=1, progress=False)


def test_a_conversation_asks_what_training_would(bot):
    conversation = Conversation(bot, abstain=False)
    reply = conversation.say(" hello ")
    conversation.add_facts(["red_fork is free"])
    conversation.say()
    example = Example(["hello", reply, "red_fork is free"], "<SILENCE>", speakers=["user", "bot", "knowledge"])
    assert str(conversation.traces[-1]) == str(bot.ask(example, abstain=False))


def test_what_was_not_understood_is_said_so_and_forgotten(bot, monkeypatch):
    ask = Memory.ask
    reason = "No request in training is like this one."

    def doubt_gibberish(memory, question, candidates, abstain):
        trace = ask(memory, question, candidates, abstain=False)
        return replace(trace, answer=None, reason=reason) if abstain and question == "gibberish" else trace

    monkeypatch.setattr(Memory, "ask", doubt_gibberish)
    chat = Chat(bot)
    reply = chat.say("hello")
    assert chat.say("gibberish") is None
    assert chat.conversation.memory.facts == ("hello", reply)
    assert chat.conversation.turns[-1].text == NO_REPLY
    assert all(reason in view for view in (str(chat), chat.log.value, chat.player.screen.value))
    assert Conversation(bot, abstain=False).say("gibberish")


def test_old_traces_are_let_go_and_made_again(bot):
    conversation = Conversation(bot, abstain=False)
    tables, traces = [], []
    for number in range(3 * AT_HAND):
        conversation.say(f"a table for {number}")
        tables.append(str(conversation.traces[-1]))
        traces.append(weakref.ref(conversation.traces[-1]))
    gc.collect()
    assert sum(trace() is not None for trace in traces) == AT_HAND
    assert len({id(prompt.story) for prompt in conversation.traces.prompts}) == 1
    assert list(map(str, conversation.traces)) == tables
    assert list(map(str, conversation.traces[-2:])) == tables[-2:]


def test_an_old_trace_stays_true_when_the_memory_is_changed(bot):
    conversation = Conversation(bot, abstain=False)
    conversation.add_facts(["red_fork is free"])
    conversation.say("hello")
    conversation.memory.clear()
    for _ in range(AT_HAND + 1):
        conversation.say("hello")
    assert (conversation.traces[0].facts, conversation.traces[1].facts) == (("red_fork is free",), ())


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
def test_a_copy_goes_its_own_way_and_leaves_the_chat_behind(bot, duplicate):
    chat = Chat(Conversation(bot, abstain=False))
    chat.say("hello")
    twin = duplicate(chat.conversation)
    twin.say("a table in rome")
    assert "rome" not in chat.log.value and len(chat.conversation.memory) == 2
    chat.say("a table in rome")
    assert "rome" in chat.log.value and twin.turns == chat.conversation.turns
    assert list(map(str, twin.traces)) == list(map(str, chat.conversation.traces))

"""Names, their forms and the wordings around them are found in any script, with no word list."""

import random
import re
import unicodedata
from dataclasses import replace
from itertools import permutations, starmap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memnet_nb import Example, load_babi, make_stories, train
from memnet_nb.data.renaming import rewrite
from memnet_nb.data.vocabulary import build_vocabulary
from memnet_nb.data.wordings import parse

STORIES = make_stories("two-facts", n=400)
VOCABULARY = build_vocabulary(STORIES.train)
CHINESE = """
Mary:玛丽 John:约翰 Ana:小红 Omar:小明 Mei:马里奥 Ravi:王五 garden:花园 kitchen:厨房 office:办公室
hallway:走廊 bedroom:卧室 cellar:地窖 milk:牛奶 key:钥匙 apple:苹果 book:书 lamp:台灯 ball:足球 went:去
walked:走 ran:跑 moved:搬 to:到了 the: got:得到 took:拿了 picked:捡 up:起 dropped:掉了 put:放
down:下 Where:哪里 is:有
"""


def chinese(text):
    words = dict(entry.split(":") for entry in CHINESE.split())
    return "".join(words[word] for word in re.findall(r"\w+", text))


def with_cases(text):
    text = re.sub(r"to the (\w+)", r"\1lle", text)
    return re.sub(r"(?<!is )the (\w+)", r"\1n", text).replace("the ", "")


def test_text_without_spaces_has_names_and_new_ones_are_copied():
    model = train(rewrite(STORIES.train, chinese), hops=2, progress=False)
    assert {"走廊", "马里奥", "小明", "办公室"} <= model.spec.vocabulary.names.keys()
    assert model.evaluate(rewrite(STORIES.test, chinese)).accuracy > 0.97
    memory = model.memory("李雷拿了雨伞。李雷跑到了图书馆。韩梅梅去到了车库。李雷很高兴。")
    assert memory.predict(["哪里有雨伞？", "哪里有手机？", "雨伞是什么颜色？"]) == ["图书馆", None, None]


def test_forms_of_a_name_are_one_name():
    model = train(rewrite(STORIES.train, with_cases), hops=2, progress=False)
    assert model.evaluate(rewrite(STORIES.test, with_cases)).accuracy > 0.97
    assert model.ask(["Liisa took kirjan.", "Liisa ran saunalle."], "Where is kirja?").answer == "sauna"


def test_a_possessive_is_its_owner_and_a_longer_name_is_not():
    data = make_stories("two-hop", n=200, people=["Daniel", "Daniela", "Paul", "Paula", "Robert", "Roberta"])
    vocabulary = build_vocabulary(rewrite(data.train, lambda text: text.replace(" has ", "'s bag holds ")))
    assert vocabulary.grammar.lexicon.endings == ["'s"]
    assert vocabulary.parse("Daniela’s bag holds the key.").names == ["daniela", "key"]
    assert vocabulary.parse("Zoë Li's bag holds the tin can.").names == ["zoë li", "tin can"]


@pytest.mark.parametrize("kind", ["two-facts", "three-facts", "yes-no"])
def test_long_names_that_share_words_are_found_whole(kind):
    people = ["Mary Smith", "Mary Jones", "Ana de Souza", "Bo"]
    places = ["living room", "dining room", "garden", "Isle of Man"]
    objects = ["red key", "blue key", "milk"]
    vocabulary = build_vocabulary(make_stories(kind, n=400, people=people, places=places, objects=objects).train)
    assert vocabulary.names.keys() == {name.lower() for name in people + places + objects * (kind != "yes-no")}


def test_the_name_a_is_not_the_word():
    data = make_stories("one-fact", n=200, people=["A", "B", "C"])
    vocabulary = build_vocabulary(rewrite(data.train, lambda text: text.replace("the ", "a ")))
    assert vocabulary.tokens("A went to a garden.") == ("A", "went", "to", "a", "garden")
    only_the_word = build_vocabulary(rewrite(STORIES.train, lambda text: text.replace("the ", "a ")))
    assert only_the_word.tokens("A went to a garden.") == ("A", "went", "to", "a", "garden")


def test_names_that_never_recur_are_copied_and_not_kept():
    examples = [
        Example([f"Box {i}a went to Bay {i} North.", f"Box {i}b went to Dock{i}."], f"Where is Box {i}{side}?", answer)
        for i in range(100, 200)
        for side, answer in [("a", f"Bay {i} North") if i % 2 else ("b", f"Dock{i}")]
    ]
    model = train(examples[:80], hops=1, progress=False)
    assert model.evaluate(examples[80:]).accuracy == 1 and "101" not in str(model.spec)


@given(
    st.text()
    | st.lists(st.sampled_from(["Mary", "went", "to", "the", "garden", "Zoë", "'s", "A", "丽", ","])).map(" ".join)
)
def test_a_parse_loses_no_text(text):
    parse = VOCABULARY.parse(text)
    assert "".join(parse.parts) == unicodedata.normalize("NFC", text)
    assert len(parse.tokens) == len(parse.kinds) == len(parse.parts) // 2


def test_a_word_that_other_facts_leave_out_is_optional(data_folder):
    vocabulary = build_vocabulary(load_babi(2, folder=data_folder).train)  # which says "got the milk" only with "there"
    assert vocabulary.tokens("Mary got the milk.") == ("mary", "got", "the", "milk", "there")
    assert vocabulary.parse("Mary got the milk.").roles and not vocabulary.parse("Mary got milk.").roles


WORDS = [
    "Mary",
    "mary",
    "John",
    "Zoë",
    "zoë",
    "Li",
    "li",
    "O'Neil",
    "X",
    "7",
    "the",
    "to",
    "went",
    "got",
    "is",
    "where",
    "garden",
    "gardenlle",
    "shedlle",
    "milk",
    "up",
    ",",
    ".",
    "-",
    "花",
]
GRAMMARS = [VOCABULARY.grammar, build_vocabulary(rewrite(STORIES.train, with_cases)).grammar]


@given(
    st.sampled_from(GRAMMARS),
    st.sampled_from(["{} went to the {}.", "{} went {}lle", "{} picked up the {}", "Where is {} {}?"]),
    st.lists(st.lists(st.sampled_from(WORDS), min_size=1, max_size=3).map(" ".join), min_size=2, max_size=8),
)
def test_remembered_matches_change_no_parse(grammar, wording, names):
    for text in starmap(wording.format, permutations(names, 2)):
        assert parse(grammar, text) == parse(replace(grammar), text)


def test_names_that_users_often_misspell_are_still_copied():
    rng, chats = random.Random(0), []
    for i in range(200):
        tea, size = rng.choice(["assam", "sencha", "rooibos", "oolong"]), rng.choice(["small", "large"])
        typed = tea[:-1] if i % 4 == 0 else tea
        turns = [f"a pot of {typed} please", "what size"]
        chats.append(Example(turns, size, f"one {size} {tea} coming up", speakers=["user", "bot"]))
    assert build_vocabulary(chats).copied == {"assam", "sencha", "rooibos", "oolong", "small", "large"}
    assert build_vocabulary([replace(chat, speakers=()) for chat in chats]).copied == {"small", "large"}

"""Words, and the comparison of answers."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memnet_nb.data.text import WORDS, fold, same_answer, split_words, tokenize


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Mary went home.", "mary went home"),
        ("I'd say it’s 'fine'", "i'd say it's fine"),
        ("resto_rome_1stars R_phone 42", "resto_rome_1stars r_phone 42"),
        ("Zoe\u0308 and ZOË, Straße", "zoë and zoë strasse"),
        ("राम बगीचे में गया।", "राम बगीचे में गया"),
        ("ذَهَبَ أحمد؟", "ذَهَبَ أحمد"),
        ("<SILENCE> is not silence", "<silence> is not silence"),
        ("milk,apple n,w", "milk apple n w"),
        ("-5, −2.50 and .5 on pages 3-4.", "-5 -2.50 and .5 on pages 3-4"),
        ("C, C++ and C# got A+ and A- for 3/4", "c c++ and c# got a+ and a- for 3/4"),
        ("well-known -- or not", "well known or not"),
        ("I 👍🏽 it, 👎 $5", "i 👍🏽 it 👎 $ 5"),
        ("玛丽去了Oslo。", "玛 丽 去 了 oslo"),
        ("ไปที่", "ไ ป ที่"),
        ("철수가 갔다", "철수가 갔다"),
        ("?!", ""),
    ],
)
def test_exact_tokens(text, tokens):
    assert tokenize(text) == tuple(tokens.split())


@given(st.text("aB1 .-'<>_+#/$%&=|~^`:"))
def test_ascii_is_cut_as_any_other_text(text):
    assert split_words(text) == WORDS.split(text)


@given(st.text() | st.text("a1 .-'<>_é\u0301+#/丽"))
def test_words_line_up_with_tokens(text):
    pieces = split_words(text)
    assert "".join(pieces) == text
    assert tuple(map(fold, pieces[1::2])) == tokenize(text)


@pytest.mark.parametrize(
    ("one", "other"),
    [("Garden.", "garden"), ("milk, apple", "milk,apple"), ("é", unicodedata.normalize("NFD", "É")), (": )", ":)")],
)
def test_same_answers(one, other):
    assert same_answer(one, other)


@pytest.mark.parametrize(
    "pair",
    ["-5|5", "1.5|15", "1.5|1 5", ".5|5", "-$5|$5", "$5|€5", "C++|C", "?|!", "👍|👎", "n,w|w,n", "milk|milk,apple"],
)
def test_different_answers(pair):
    assert not same_answer(*pair.split("|"))

"""Cutting a text into facts."""

import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memnet_nb.data.examples import as_facts


@pytest.mark.parametrize(
    "sentences",
    [
        "Dr. Lee went to St. Louis.|Mrs. Kim met J. K. Rowling in the U.S. embassy.",
        "I met J. Smith and John F. Kennedy at 9 a.m. on Monday.|It was Leeds vs. York.",
        "C is left of K.|A is above B.|The box is near D.|Mary is there.",
        "mary is ill.|john said no.|dr. lee went to st. louis.|where is he?|nobody knows",
        "Jo met Ken.|Ken gave it to me.|Bo paid 3.50 for no. 7.|5 cats left.",
        'The 5" screen broke.|Bo left.|The 7" one works.',
        '"Come in.|Sit down," said Mary.|"Why?" he asked.|(It was late.)|Bo sat.',
        "**Ana left.**|_Bo saw York._|Jo saw Leeds.[1][12]|Mei sat.[2]|Li won.",
        "Bo wrote to ana@example.com about ASP.NET and Node.js.|She agreed!|Really?!|Yes.",
        "राम घर गया।|सीता आई।|أين أحمد؟|Ана ушла.|Бо пришёл.",
    ],
)
@pytest.mark.parametrize("gap", [" ", "  ", "\n", "\r\n\r\n"])
def test_sentences(sentences, gap):
    assert as_facts(sentences.replace("|", gap)) == tuple(sentences.split("|"))


@pytest.mark.parametrize(
    "text",
    [
        "Mary went to the kitchen.John left.",
        "Mary went to\nthe kitchen. John left.",
        "Mary went to\nthe kitchen.\nJohn left.",
        "1. Mary went to the kitchen.\n2. John left.",
        "1) Mary went to the kitchen. 2) John left.",
        "1. Mary went to the kitchen.\n1. John left.",
        "  - Mary went to\n    the kitchen.\n  • John left.",
        "Mary went to the\u00a0kitchen.\u00a0John left.",
    ],
)
def test_habits_of_typing(text):
    assert as_facts(text) == ("Mary went to the kitchen.", "John left.")


@pytest.mark.parametrize("text", ["Ana went home\nBo left", "ana went home\nbo left.", "Ana went home\nBo left."])
def test_a_fact_on_each_line_needs_no_full_stop(text):
    assert as_facts(text) == tuple(text.split("\n"))


@pytest.mark.parametrize("text", ["小明去了厨房。小红说：“好！”他在哪里？", "小明去了厨房。小红\n说：“好！”他在哪里？"])
def test_chinese(text):
    assert as_facts(text) == ("小明去了厨房。", "小红说：“好！”", "他在哪里？")


def test_a_name_is_no_abbreviation_in_any_paragraph_of_its_text():
    assert as_facts("Ken came.\n\nAna met Ken. Bo left.") == ("Ken came.", "Ana met Ken.", "Bo left.")


@pytest.mark.parametrize("width", range(60, 81, 4))
def test_wrapping_a_paragraph_changes_nothing(width):
    facts = ("After lunch Ana took the spare key to Dr. Lee in Leeds.", "Bo and Mei waited for Omar.") * 6
    assert as_facts(textwrap.fill(" ".join(facts), width)) == facts


@given(st.text("aB .?!\"'()\n।。“"))
def test_splitting_loses_only_spaces(text):
    assert "".join("".join(as_facts(text)).split()) == "".join(text.split())

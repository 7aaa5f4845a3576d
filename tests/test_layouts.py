"""The layouts of published data sets and chat logs, in files and as Python objects."""

import json

import numpy as np
import pandas
import polars
import pyarrow.parquet
import pytest

from memnet_nb import read_examples

pytestmark = pytest.mark.filterwarnings("error")

STORY = "Ana ran to the shed. Bo sat."
FACTS = ["Ana ran to the shed.", "Bo sat."]
ASKED = {"question": "Where is Ana?", "answer": "shed"}
TOKENS = [["Ana", "ran", "to", "the", "shed", "."], ["Bo", "sat", "."]]
SQUAD = {
    "id": "1",
    "question": "Where is Ana?",
    "answers": [{"text": "shed", "answer_start": 15}, {"text": "the shed"}],
}


def through_json(records, folder):
    (folder / "a.json").write_text(json.dumps(records))
    return folder / "a.json"


def through_json_lines(records, folder):
    (folder / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    return folder / "a.jsonl"


def through_parquet(records, folder):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), folder / "a.parquet")
    return folder / "a.parquet"


JSON_WAYS = {"dicts": lambda records, _: iter(records), "JSON": through_json, "JSON Lines": through_json_lines}
TABLE_WAYS = {
    "Parquet": through_parquet,
    "Arrow": lambda records, _: pyarrow.Table.from_pylist(records),
    "pandas": lambda records, _: pyarrow.Table.from_pylist(records).to_pandas(),  # lists become arrays
    "polars": lambda records, _: polars.from_arrow(pyarrow.Table.from_pylist(records)),
}


@pytest.fixture(params=JSON_WAYS | TABLE_WAYS)
def read(request, tmp_path):
    """Read records by each of the ways in which they can arrive."""
    return lambda records, **options: read_examples(
        (JSON_WAYS | TABLE_WAYS)[request.param](records, tmp_path), **options
    )


def content(examples):
    return [(list(example.facts), example.question, example.answer) for example in examples]


EXPECTED = [(FACTS, "Where is Ana?", "shed")]


@pytest.mark.parametrize(
    "record",
    [
        {"input": STORY, "question": "Where is Ana?", "target": "shed"},
        {"Story": STORY, "Query": "Where is Ana?", "Label": "shed"},
        {"story": "s1", "text": STORY, **ASKED},
        {"story": "The shed", "context": STORY, **ASKED},
        {"story": [*TOKENS[0], *TOKENS[1]], "question": ["Where", "is", "Ana", "?"], "answer": "shed"},
        {"story": TOKENS, **ASKED},
        {"story": STORY, "questions": [ASKED]},
        {"data": [{"facts": FACTS, **ASKED}]},
        {"version": "1.1", "data": [{"title": "Sheds", "paragraphs": [{"context": STORY, "qas": [SQUAD]}]}]},
        {**SQUAD, "context": STORY, "answers": {"text": ["shed", "the shed"], "answer_start": [15, 11]}},
    ],
    ids=lambda record: "-".join(record),
)
def test_stories(read, record):
    assert content(read([record])) == EXPECTED


def test_hugging_faces_babi(read):
    lines = {"id": ["1", "2", "3"], "type": [0, 0, 1], "text": [*FACTS, "Where is Ana?"], "answer": ["", "", "shed"]}
    examples = read([{"story": lines | {"supporting_ids": [[], [], ["1"]]}}])
    assert content(examples) == EXPECTED and examples[0].supporting == (0,)


def test_hotpotqa(read):
    context = {"title": ["Ana", "Bo"], "sentences": [FACTS[:1], ["", FACTS[1]]]}
    examples = read([{"context": context, "supporting_facts": {"title": ["Bo"], "sent_id": [1]}, **ASKED}])
    assert content(examples) == EXPECTED and examples[0].supporting == (1,)
    original = {"_id": "1", "context": list(zip(*context.values())), "supporting_facts": [["Bo", 1]], **ASKED}
    assert read_examples([original]) == examples


def test_own_column_names(read):
    record = {"Log": STORY, "Asked": "Where is Ana?", "answer": None, "Place": "shed"}
    assert content(read([record], columns={"facts": "log", "question": "Asked", "answer": "Place"})) == EXPECTED
    with pytest.raises(ValueError, match="no 'Diary' among"):
        read([record], columns={"facts": "Diary", "question": "Asked"})


def test_a_list_as_the_answer(read):
    assert read([{"facts": FACTS, "question": "Who is there?", "answer": ["Ana", "Bo"]}])[0].answer == "Ana,Bo"


@pytest.mark.parametrize(
    "record",
    [
        {"question": "when do you open", "answer": "at nine"},
        {"prompt": "when do you open", "completion": "at nine"},
        {"text": "when do you open", "label": "at nine"},
        {"intents": [{"tag": "hours", "patterns": ["when do you open"], "responses": ["at nine"]}]},
    ],
    ids=lambda record: "-".join(record),
)
def test_questions_without_facts(read, record):
    assert content(read([record])) == [([], "when do you open", "at nine")]


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table", "values"])
def test_json_from_pandas(tmp_path, orient):
    pandas.DataFrame([{"facts": FACTS, **ASKED}] * 2).to_json(tmp_path / "a.json", orient=orient)
    assert content(read_examples(tmp_path / "a.json")) == EXPECTED * 2


@pytest.mark.parametrize("facts", [FACTS, np.array(FACTS), list(np.array(FACTS)), TOKENS])
def test_csv_from_pandas(tmp_path, facts):
    pandas.DataFrame([{"facts": facts, "question": ["Who", "?"], "answer": ["Ana", "Bo"]}]).to_csv(
        tmp_path / "a.csv", index=False
    )
    assert content(read_examples(tmp_path / "a.csv")) == [(FACTS, "Who?", "Ana,Bo")]


def test_a_dict_of_columns():
    columns = {"facts": [STORY] * 2, "question": ["Where is Ana?"] * 2, "answer": ["shed"] * 2}
    assert content(read_examples(columns)) == EXPECTED * 2


def said(role, text, **more):
    return {"role": role, "content": text, **more}


GREETING = [said("user", "hi"), said("assistant", "hello")]


@pytest.mark.parametrize(
    "record",
    [
        {"id": "a", "conversations": [{"from": "human", "value": "hi"}, {"from": "gpt", "value": "hello"}]},
        {"prompt": GREETING[:1], "completion": GREETING[1:]},
    ],
    ids=["ShareGPT", "TRL"],
)
def test_chats(read, record):
    assert content(read([record])) == [([], "hi", "hello")]


@pytest.mark.parametrize("way", JSON_WAYS.values(), ids=JSON_WAYS)
@pytest.mark.parametrize(
    "records", [[GREETING] * 2, [message | {"conversation_id": n} for n in (1, 2) for message in GREETING]]
)
def test_bare_messages(tmp_path, way, records):
    assert content(read_examples(way(records, tmp_path))) == [([], "hi", "hello")] * 2


@pytest.mark.parametrize("role", ["tool", "function"])
def test_a_tool_call_is_a_reply_and_its_result_a_fact(read, role):
    call = {"id": "c1", "function": {"name": "find", "arguments": '{"town": "Leeds"}'}}
    messages = [
        said("user", "a table", tool_calls=None),
        said("assistant", None, tool_calls=[call]),
        said(role, "red_fork"),
        said("assistant", "try red_fork"),
    ]
    first, second = read([{"messages": messages}])
    assert first.answer == "api_call find town=Leeds"
    assert content([second]) == [(["a table", first.answer, "red_fork"], "<SILENCE>", "try red_fork")]
    assert second.speakers == ("user", "bot", "knowledge")


def test_a_reply_of_weight_0_is_history_and_no_example(read):
    messages = [said("user", "hi", weight=None), said("assistant", "go away", weight=0), *GREETING]
    assert content(read([{"messages": messages}])) == [(["hi", "go away"], "hi", "hello")]


def test_a_null_text_is_not_the_word_none(read):
    parts = [{"type": "image", "text": None}, {"type": "text", "text": "what is this"}]
    with pytest.warns(UserWarning, match="images"):
        examples = read([{"messages": [said("user", parts), said("assistant", [{"type": "text", "text": "a cat"}])]}])
    assert content(examples) == [([], "what is this", "a cat")]


def test_persona_chat(tmp_path):
    (tmp_path / "a.txt").write_text("1 your persona: i keep bees.\n2 any pets ?\tbees .\t\ta cat .|bees .\n")
    with pytest.warns(UserWarning, match="candidates"):
        [example] = read_examples(tmp_path / "a.txt")
    assert (example.speakers, example.answer) == (("knowledge",), "bees .")

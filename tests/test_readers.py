"""Files as people save them, files that are wrong, and the round trip."""

import csv
import gzip
import io
import json
import os
import tracemalloc
import warnings

import openpyxl
import pyarrow.parquet
import pytest
from hypothesis import example as case
from hypothesis import given
from hypothesis import strategies as st

from memnet_nb.data import sources
from memnet_nb.data.dialogs import make_dialogs
from memnet_nb.data.examples import Example
from memnet_nb.data.readers import read_candidates, read_examples, read_with_places
from memnet_nb.data.sources import MAX_FILE_BYTES
from memnet_nb.data.writers import write_examples

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*read as Windows-1252")

RECORDS = [
    {"facts": ["Zoë got a key."], "question": "How many keys?", "answer": 1},
    {"facts": "Zoë got a key. She ran, fast.", "question": "Who ran?", "answer": "Zoë"},
]
CLEAN = {
    "story.txt": "1 Zoë got a key.\n2 How many keys?\t1\t1\n3 She ran, fast.\n4 Who ran?\tZoë\t3 1\n",
    "bare.txt": "1 Zoë got a key.\n2 How many keys?\t1\n3 She ran, fast.\n4 Who ran?\tZoë\n",
    "a.jsonl": "".join(json.dumps(record) + "\n" for record in RECORDS),
    "a.json": json.dumps(RECORDS, indent=1) + "\n",
    "a.csv": "facts,question,answer\n"
    'Zoë got a key.,How many keys?,1\n"Zoë got a key.\nShe ran, fast.",Who ran?,"Zoë"\n',
    "a.tsv": "facts\tquestion\tanswer\n"
    "Zoë got a key.\tHow many keys?\t1\nZoë got a key. She ran, fast.\tWho ran?\tZoë\n",
    "a.md": "# Keys\n\n| **Facts** | Question | Answer |\n|:--|---|--:|\n"
    "| Zoë got a key. | How many keys? | 1 |\n| Zoë got a key.<br>She ran, fast. | Who ran? | Zoë |\n",
}
EXPECTED = [(("Zoë got a key.",), "How many keys?", "1"), (("Zoë got a key.", "She ran, fast."), "Who ran?", "Zoë")]
DIALOG = "1 hi\thello there friend\n2 cafe phone 555\n3 <SILENCE>\tcall 555\n\n1 bye\tgoodbye\n"
HABITS = {
    "clean": lambda text: text,
    "BOM": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "no-break spaces": lambda text: text.replace("got a", "got\u00a0a"),
    "no final newline": str.rstrip,
    "code fence": lambda text: f"```text\n{text}```\n",
    "Windows-1252": lambda text: text.encode("cp1252"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")

    def read(name, text, **options):
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_examples(folder / name, **options)

    return read


def content(examples):
    return [(example.facts, example.question, example.answer) for example in examples]


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("name", CLEAN)
def test_saved_files_read_like_clean_ones(read, name, habit):
    assert content(read(name, HABITS[habit](CLEAN[name]))) == EXPECTED
    assert content(read("unnamed", HABITS[habit](CLEAN[name]))) == EXPECTED


@pytest.mark.parametrize("habit", HABITS)
def test_dialogs(read, habit):
    first, second, other = read("dialog.txt", HABITS[habit](DIALOG))
    assert content([second]) == [(("hi", "hello there friend", "cafe phone 555"), "<SILENCE>", "call 555")]
    assert second.speakers == ("user", "bot", "knowledge")
    assert first.story == second.story != other.story


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\t", ";"),
        lambda text: "sep=;\n" + text.replace("\t", ";"),
        lambda text: text.replace("facts\tquestion\tanswer", " Story \tQUESTION\tAnswer"),
        lambda text: "Our questions\t\t\n\t\t\n" + text,
        lambda text: text.replace("\n", "\t\t\n"),
        lambda text: "\t" + text.replace("\n", "\n\t"),
        lambda text: text + text.split("\n")[0],
        lambda text: text.replace("\t", ","),
        lambda text: text.replace("\t", "; "),
        lambda text: text.replace("facts\tquestion\tanswer", "Passage\tQuery\tLabel"),
        lambda text: "Questions, answers\n" + text,
    ],
)
def test_spreadsheet_habits(read, change):
    assert content(read("a.csv", change(CLEAN["a.tsv"]))) == EXPECTED


def test_supporting_line_numbers_become_indices(read):
    assert [example.supporting for example in read("a.txt", CLEAN["story.txt"])] == [(0,), (1, 0)]


def test_stories_of_different_files_have_different_names(read):
    assert read("a.txt", "1 Ana ran.\n2 Who?\tAna")[0].story != read("a.txt", "1 Bo ran.\n2 Who?\tBo")[0].story


HEADER = "facts,question,answer\n"
GOOD = '{"facts": [], "question": "Who?"}\n'


@pytest.mark.parametrize(
    ("name", "text", "line", "cause"),
    [
        ("a.txt", CLEAN["story.txt"].replace("\t", "    "), 2, "spaces"),
        ("a.txt", CLEAN["story.txt"].replace("\t", " ", 2), 2, "spaces"),
        ("a.txt", CLEAN["story.txt"].replace("\t", " ", 1), 2, "spaces"),
        ("a.txt", CLEAN["story.txt"].replace("1\t1", "1 1"), 2, "spaces"),
        ("a.txt", DIALOG.replace("\t", " "), 1, "spaces"),
        ("a.txt", "1 Ana ran.\nWho?\tAna\n", 2, "line number"),
        ("a.txt", "1 Ana ran.\n3 Who?\tAna\n", 2, "numbered 3"),
        ("a.txt", "1 Ana ran.\n2 Who?\tAna\t2\n", 2, "supporting fact '2'"),
        ("a.txt", "1 Ana ran.\n2 Who?\tAna\t1\tmore\n", 2, "too many tabs"),
        ("a.txt", "1 ana ran\n2 who ran\tana\n", 2, "format="),
        ("a.tsv", CLEAN["a.tsv"].replace("\t", "  "), 1, "spaces"),
        ("a.csv", "Frage,Antwort\na,b\n", 1, "no header.*columns="),
        ("a.csv", "facts,question,Question\na,b,c\n", 1, "two columns"),
        ("a.csv", HEADER + '"a\nb",Who?,x\nAna ran.,Who?,Ana,Bo\n', r"4 \(row 3\)", "4 cells"),
        ("a.csv", "facts,question,answer,task\nAna left, Bo came.,Who left?,Ana\n", 2, "in quotes"),
        ("a.csv", "question,answer,facts,notes\nWho?,Ana,Ana left, then Bo.\n", 2, "in quotes"),
        ("a.csv", "log,question,answer\nAna left.,Who?,Ana\n", 2, "columns={'facts': 'log'}"),
        ("a.csv", "log,question,answer\nana went home,who left,ana\n", 2, "whether 'log' holds the facts"),
        ("a.jsonl", '{"question": "Who?",}', 1, "commas before a closing bracket"),
        ("a.csv", "story,log,question\ns1,Ana left,Who?\n", 2, "whether 'story' holds the facts"),
        ("a.csv", "context,passage,question\nAna left.,Bo left.,Who?\n", 2, "Both 'context' and 'passage'"),
        ("a.csv", HEADER + "Ana ran.,Who?\n", 2, "2 cells"),
        ("a.csv", HEADER + '"Ana ran, fast, far', 2, "quotation mark"),
        ("a.csv", HEADER + ",Who?,Ana\n", 2, "facts are empty"),
        ("a.csv", "story," + HEADER + "1,Ana ran.,Who?,Ana\n2,,Who?,Bo\n", 3, "facts are empty"),
        ("a.csv", HEADER + "['a' ... 'z'],Who?,Ana\n", 2, "like a list"),
        ("a.csv", HEADER + "x" * 200_000 + ",Who?,Ana\n", 2, "limit"),
        ("a.jsonl", GOOD + '{"facts": []\n' + GOOD, 2, "not valid JSON"),
        ("a.jsonl", GOOD + '{"question": "Who?"}', 2, "no 'facts'"),
        ("a.json", f'{{"train": [{GOOD}], "test": [{GOOD}]}}', 1, "several lists"),
        ("a.json", f'{{"data": [{GOOD}, {{"facts": [], "question": ""}}]}}', "1, record 2", "question is empty"),
        ("a.jsonl", GOOD + '{"facts": []}\n', 2, "no 'question'"),
        ("a.jsonl", GOOD + '{"facts": [], "question": "a", "question": "b"}', 2, "twice"),
        ("a.jsonl", GOOD + '{"messages": [{"role": "robot", "content": "hi"}]}', 2, "robot"),
        ("a.json", f"[\n{GOOD},\n5]", 4, "not int"),
        ("a.json", '[["Ana ran.", "Bo ran.", "Mei ran."]]', 1, "not list"),
        ("a.json", f"[\n{GOOD}", 2, "cut short"),
        ("a.json", "\n" + "[" * 100_000, 2, "nested"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_errors_name_file_line_and_cause(read, name, text, line, cause):
    with pytest.raises((ValueError, TypeError), match=f"{name}, line {line}: .*{cause}") as error:
        read(name, text)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", CLEAN["story.txt"] + "5 Bo left.\n", "line 5: no question follows"),
        ("a.txt", DIALOG + "2 hey hello there friend\n3 bye\tgoodbye\n", "line 6: .*lost its tab"),
        ("a.csv", "facts,question,town\nAna ran.,Who?,Ana\n", "ignored .*town"),
        ("a.csv", "Bo ran.,Who?,Bo\n" + CLEAN["a.csv"], "line 1: skipped"),
        ("a.md", CLEAN["a.md"] + "\nBo ran.\n", "not part of a table"),
        ("a.csv", CLEAN["a.csv"].encode("mac_roman"), "read as Windows-1252; if 'Zo‘' is misspelled"),
    ],
)
def test_nothing_is_dropped_silently(read, name, text, message):
    with pytest.warns(UserWarning, match=message):
        read(name, text)


@pytest.mark.parametrize(("name", "text"), [("a.txt", ""), ("a.csv", HEADER), ("a.json", "[]"), ("a.jsonl", "\n")])
def test_a_file_without_examples(read, name, text):
    with pytest.raises(ValueError, match="holds no examples"):
        read(name, text)


def test_a_reply_missing_from_the_candidates_is_reported_with_its_line(read, tmp_path):
    listing = tmp_path / "replies.txt"
    listing.write_text("1 Hello there, friend!\n\n1 call 555\n")
    assert read_candidates(listing) == ["Hello there, friend!", "call 555"]
    with pytest.raises(ValueError, match="line 5: the reply 'goodbye' is not among the candidates"):
        read("a.txt", DIALOG, candidates=listing)


def test_a_huge_file_is_refused_unread(tmp_path):
    with (tmp_path / "a.jsonl").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(ValueError, match="limit"):
        read_examples(tmp_path / "a.jsonl")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ((HEADER + "Ана ушла домой.,Где Ана?,дома\n").encode("cp1251"), "save it as UTF-8"),
        (HEADER.encode("utf-16-le"), "save it as UTF-8"),
        (gzip.compress(HEADER.encode())[:-9], "cut short"),
        (b"PK\x03\x04 and no more", "as a workbook"),
        (b"PAR1\0 and no more", "as Parquet"),
    ],
    ids=range(5),
)
def test_bytes_that_are_no_table(read, content, cause):
    with pytest.raises(ValueError, match=f"a.csv .*{cause}"):
        read("a.csv", content)


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/fd")
def test_a_pipe():
    source, sink = os.pipe()
    os.write(sink, CLEAN["a.csv"].encode())
    os.close(sink)
    assert content(read_examples(f"/dev/fd/{source}")) == EXPECTED
    os.close(source)


@pytest.mark.parametrize("separator", ",\t")
def test_stray_quotes_are_text(read, separator):
    rows = [('"Come in, said Ana.', "Who?", "Ana"), ('It is 15"', "How big?", "15"), ('"No" said Bo.', "Who?", "Bo")]
    text = "\n".join(map(separator.join, [("facts", "question", "answer"), *rows]))
    assert content(read("a.csv", text)) == [((fact,), question, answer) for fact, question, answer in rows]


def test_an_empty_story_cell_means_as_above(read):
    with pytest.warns(UserWarning, match="line 3: the facts are empty, so those above were used"):
        assert read("a.csv", HEADER + "Ana ran.,Who?,Ana\n,Who else?,nobody\n")[1].facts == ("Ana ran.",)


def test_rows_are_counted_as_a_spreadsheet_counts_them(tmp_path):
    (tmp_path / "a.csv").write_text(f'sep=,\nTitle\n{HEADER}"Ana ran.\nBo sat.",Who?,Ana\n\nBo ran.,Who?,Bo\n')
    assert [place.row for place, _ in read_with_places(tmp_path / "a.csv")] == [3, 5]


def workbook(merged=(), **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cells in merged:
            sheet.merge_cells(cells)
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def parquet(records):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), saved := io.BytesIO())
    return saved.getvalue()


TITLES = ["Facts", "Question", "Answer"]


def test_a_workbook_with_a_title_and_merged_cells(read):
    rows = [["Keys"], [], TITLES, ["Zoë got 2 keys.\nBo left.", "Who left?", "Bo"], [None, "How many?", 2]]
    facts = ("Zoë got 2 keys.", "Bo left.")
    examples = read("a.xlsx", workbook(["A1:C1", "A4:A5"], keys=rows))
    assert content(examples) == [(facts, "Who left?", "Bo"), (facts, "How many?", "2")]


def test_sheets_are_never_mixed(read):
    book = workbook(train=[TITLES, ["Ana ran.", "Who?", "Ana"]], test=[TITLES, ["Bo ran.", "Who?", "Bo"]])
    with pytest.raises(ValueError, match=r"\['train', 'test'\]; choose one with sheet="):
        read("a.xlsx", book)
    assert [example.answer for example in read("a.xlsx", book, sheet="test")] == ["Bo"]


def test_a_formulas_error_is_no_answer(read):
    with pytest.raises(ValueError, match="row 2: a cell shows the error #N/A"):
        read("a.xlsx", workbook(keys=[TITLES, ["Ana ran.", "Who?", "#N/A"]]))


def test_parquet(read):
    records = [{"facts": facts, "question": question, "answer": answer} for facts, question, answer in EXPECTED]
    assert content(read("a.parquet", parquet(records))) == EXPECTED


@pytest.mark.parametrize(
    "pack",
    [
        lambda rows: gzip.compress("\n".join(map(",".join, rows)).encode()),
        lambda rows: workbook(keys=rows),
        lambda rows: parquet([dict(zip(TITLES, row)) for row in rows]),
    ],
)
def test_the_limit_holds_after_unpacking(read, monkeypatch, pack):
    packed = pack([TITLES] + [["Ana ran. " * 50, "Who?", "Ana"]] * 500)
    monkeypatch.setattr(sources, "MAX_FILE_BYTES", 50_000)
    assert len(packed) < 50_000
    with pytest.raises(ValueError, match="limit of 50,000"):
        read("packed", packed)


def test_a_long_story_fits_in_a_cell(read):
    limit = csv.field_size_limit()
    assert len(read("a.csv", HEADER + "Ana ran. " * 20_000 + ",Who?,Ana")[0].facts) == 20_000
    assert csv.field_size_limit() == limit


def test_questions_of_one_story_share_its_facts(read):
    text = "".join(f"{2 * i + 1} Ana is {i}.\n{2 * i + 2} What is Ana?\t{i}\t{2 * i + 1}\n" for i in range(5000))
    tracemalloc.start()
    examples = read("a.txt", text)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 20e6  # a copy for each question would take 100 MB
    assert [len(example.facts) for example in examples] == list(range(1, 5001))


@given(st.sampled_from([*CLEAN.items(), ("dialog.txt", DIALOG)]), st.data())
def test_a_damaged_file_is_read_or_gets_an_error_that_names_it(read, file, data):
    name, text = file
    for _ in range(data.draw(st.integers(1, 4))):
        at = data.draw(st.integers(0, len(text)))
        text = (
            text[:at]
            + data.draw(st.text("\t\n \",;[]{}:1?\\'", max_size=3))
            + text[at + data.draw(st.integers(0, 9)) :]
        )
    with warnings.catch_warnings(action="ignore"):
        try:
            assert all(example.question for example in read(name, text))
        except (ValueError, TypeError) as error:
            assert name in str(error)


CHARACTERS = st.characters(codec="utf-8", exclude_characters="\0")
TEXTS = (st.text(CHARACTERS, min_size=1) | st.text("a1 .,;\t\r\n\"'[]()=-@\\", min_size=1)).filter(str.strip)


@st.composite
def examples(draw):
    facts = draw(st.lists(TEXTS, max_size=3))
    supporting = draw(st.lists(st.integers(0, len(facts) - 1), max_size=2)) if facts else []
    speakers = [draw(st.sampled_from(["user", "bot", "knowledge"])) for _ in facts] if draw(st.booleans()) else []
    answer, story, task = (draw(st.none() | TEXTS) for _ in range(3))
    return Example(facts, draw(TEXTS), answer, supporting, story, task, speakers)


@pytest.mark.parametrize("suffix", ["jsonl", "json", "csv", "tsv"])
@given(written=st.lists(examples(), min_size=1, max_size=3))
@case(written=make_dialogs(n=2).train)
@case(written=[Example([], "[]", '["a", "b"]'), Example(["a,b,c\nd"], "e,f\ng", "['h']")])
@case(written=[Example(["facts"], "question", "answer")])
def test_round_trip(tmp_path_factory, suffix, written):
    path = tmp_path_factory.getbasetemp() / f"round_trip.{suffix}"
    write_examples(written, path)
    assert read_examples(path) == written


@pytest.mark.parametrize("separator", ",;\t")
def test_no_cell_is_a_formula_whichever_separator_opens_it(tmp_path, separator):
    formulas = ["=1+1", "+A1", "-A1", "@SUM(A1)", "a;=1+1", "a\n=1+1", 'a;"=1+1', "a\t=1+1", "a,=1+1"]
    write_examples([Example([text], text, text, story=text, task=text) for text in formulas], tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(newline="", encoding="utf-8-sig") as file:
        cells = [cell for row in csv.reader(file, delimiter=separator) for cell in row]
    assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]


def test_notes_are_written_as_text(tmp_path):
    write_examples(RECORDS, tmp_path / "a.csv", notes={"row": [7, 9], "model's answer": ["=1+1", None]})
    with (tmp_path / "a.csv").open(newline="", encoding="utf-8-sig") as file:
        assert [row[3:] for row in csv.reader(file)] == [["row", "model's answer"], ["7", "'=1+1"], ["9", ""]]


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv"])
def test_a_failed_write_keeps_the_old_file(tmp_path, name):
    class DiskFull:
        def __str__(self):
            raise OSError("No space left on device")

    path = tmp_path / name
    path.write_text("precious")
    with pytest.raises(OSError, match="No space"):
        write_examples(RECORDS, path, notes={"note": ["written", DiskFull()]})
    assert path.read_text() == "precious" and list(tmp_path.iterdir()) == [path]


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff")))
@case("Îõ!")
def test_utf_8_is_never_taken_for_another_encoding(text):
    assert sources.decode(text.encode(), "a.txt") == sources.decode(text.encode("utf-8-sig"), "a.txt") == text

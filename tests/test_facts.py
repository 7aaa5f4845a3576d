"""`read_facts`: tables, triples and text, as people save them."""

import gzip
import json

import pandas as pd
import pytest

from memnet_nb import Example, read_facts

ROWS = [{"name": "Ana Ruiz", "club": "Real Oviedo", "born": 1999}, {"name": "Zoë Sol", "club": "Lugo, B", "born": None}]
FACTS = ["name: Ana Ruiz | club: Real Oviedo | born: 1999", "name: Zoë Sol | club: Lugo, B | born:"]
TRIPLES = ["Ana | plays for | Oviedo", "Dr. No | plays for | Lugo"]


def read(tmp_path, name, content, **options):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_facts(path, **options)


CSV = 'name,club,born\nAna Ruiz,Real Oviedo,1999\nZoë Sol,"Lugo, B",\n'
TABLES = {
    "plain.csv": CSV,
    "plain.txt": CSV,
    "windows.csv": CSV.replace("\n", "\r\n").encode("cp1252"),
    "packed.csv.gz": gzip.compress(CSV.encode()),
    "titled.csv": "Squad,,\n,,\n" + CSV + ",,\n",
    "semicolons.csv": "sep=;\nname;club;born\nAna Ruiz;Real Oviedo;1999\nZoë Sol;Lugo, B;\n",
    "tabs.tsv": "name\tclub\tborn\nAna Ruiz\tReal Oviedo\t1999\nZoë Sol\tLugo, B\t\n",
    "table.md": "| name | club | born |\n|---|---|---|\n| Ana Ruiz | Real Oviedo | 1999 |\n| Zoë Sol | Lugo, B | |\n",
    "rows.json": json.dumps(ROWS),
    "rows.jsonl": "\n".join(map(json.dumps, ROWS)),
    "ours.txt": "\n".join(FACTS),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_in_a_text_file(tmp_path, name):
    assert read(tmp_path, name, TABLES[name]) == FACTS


def test_frames_workbooks_and_parquet(tmp_path):
    frame = pd.DataFrame(ROWS)
    frame.to_parquet(tmp_path / "rows.parquet")
    with pd.ExcelWriter(tmp_path / "rows.xlsx") as book:
        frame.to_excel(book, sheet_name="players", index=False, startrow=2)
        pd.DataFrame([{"club": "Lugo", "coach": "Luz"}]).to_excel(book, sheet_name="clubs", index=False)
    for source in (frame, frame.set_index("name"), ROWS, FACTS, tmp_path / "rows.parquet"):
        assert read_facts(source) == FACTS
    assert read_facts(tmp_path / "rows.xlsx", sheet="players") == FACTS
    assert read_facts(tmp_path / "rows.xlsx") == [*FACTS, "club: Lugo | coach: Luz"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("kb.txt", "Ana|plays for|Oviedo\n\nDr. No|plays for|Lugo\n"),
        ("kb.txt", "Ana|plays for|Oviedo|\n|||\nDr. No|plays for|Lugo|\n"),
        ("kb.txt", '"Ana"|"plays for"|"Oviedo"\n"Dr. No"|"plays for"|"Lugo"\n'),
        ("kb.txt", "Ana;plays for;Oviedo\nDr. No;plays for;Lugo\n"),
        ("kb.tsv", "Ana\tplays for\tOviedo\nDr. No\tplays for\tLugo"),
        ("kb.csv", "Ana,plays for,Oviedo\nDr. No,plays for,Lugo\n"),
        ("kb.csv", "Subject,Predicate,Object\nAna,plays for,Oviedo\nDr. No,plays for,Lugo\n"),
        ("kb.txt", "head\trelation\ttail\nAna\tplays for\tOviedo\nDr. No\tplays for\tLugo\n"),
    ],
)
def test_triples(tmp_path, name, content):
    assert read(tmp_path, name, content) == TRIPLES


def test_the_format_can_be_named(tmp_path):
    content = "name\tclub\tborn\nAna\tLugo\t1999\n"
    assert read(tmp_path, "a.txt", content, format="table") == ["name: Ana | club: Lugo | born: 1999"]
    assert read(tmp_path, "a.tsv", content, format="triples") == ["name | club | born", "Ana | Lugo | 1999"]


def test_rows_and_triples_in_a_story_are_not_split_at_full_stops():
    assert Example("a | knows | Ed. Then\nb | knows | c", "Who?").facts == ("a | knows | Ed. Then", "b | knows | c")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "holds no facts"),
        ("a.csv", "name,club\n", "holds no facts"),
        ("a.csv", "name\nAna\n", "only one column"),
        ("a.csv", "name,club\nAna,Lugo\nBo,Graz\nEva,Lugo,1999\n", "line 4: the row has 3 cells"),
        ("a.txt", "a|is|b\nc|is|d\ne|is|f|g\n", "line 3: A triple needs"),
        ("a.json", '[{"name": "Ana", "clubs": {"now": "Lugo"}}]', "must be text or a number"),
    ],
)
def test_errors_name_the_cause(tmp_path, name, content, message):
    with pytest.raises((ValueError, TypeError), match=message):
        read(tmp_path, name, content)

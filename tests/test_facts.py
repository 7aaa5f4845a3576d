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


SALES = "shop,town,units,takings\nAna's,Lugo,3,\"1,200.50\"\nBo's,Graz,4,300\n"


@pytest.mark.parametrize(
    "totals",
    [
        'Total,,7,"1,500.50"\n',
        ",,7,1500.5\n",
        "Summe,alle,7,1500.5\n",
        "Eva's,Pau,2,0.5\nTotal,,3,1501\n",
        "Both,,7,1500.5\nEva's,Pau,1,10\nLia's,Pau,1,20\nPau,,2,30\nIda's,Rome,1,1\nAll,,10,1531.5\n",
    ],
)
def test_totals_are_left_out(tmp_path, totals):
    with pytest.warns(UserWarning, match="left out the totals in line"):
        facts = read(tmp_path, "a.csv", SALES + totals)
    assert len(facts) == (SALES + totals).count("'s,") and all("'s |" in fact for fact in facts)
    assert len(read(tmp_path, "a.csv", SALES + totals, format="table")) == 2 + totals.count("\n")


def test_totals_in_a_workbook_are_left_out(tmp_path):
    frame = pd.DataFrame([["Ana", "Lugo", 3], ["Bo", "Graz", 4], ["Total", None, 7]], columns=["name", "club", "goals"])
    frame.to_excel(tmp_path / "a.xlsx", index=False)
    with pytest.warns(UserWarning, match="totals in row 4"):
        assert read_facts(tmp_path / "a.xlsx")[-1] == "name: Bo | club: Graz | goals: 4"


def test_a_sum_that_may_be_chance_is_kept_with_a_warning(tmp_path):
    with pytest.warns(UserWarning, match="line 4: this row was kept"):
        assert len(read(tmp_path, "a.csv", "name,goals\nAna,3\nBo,4\nEva,7\n")) == 3


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "content",
    [
        SALES + "Eva's,Pau,7,20\n",
        "id,name,club\n1,Ana,Lugo\n2,Bo,Graz\n3,Eva,\n",
        "country,2019,2024,unit\nPeru,31,34,m\nChad,15,19,m\nMali,19,24,m\n",
        "team,1,2,3\nLugo,0,2,1\nGraz,1,1,4\nPau,3,0,0\n",
        "name,Q1,Q2,line 2\nAna,1,2,a\nBo,5,1,b\nEva,2,2,c\n",
    ],
)
def test_other_rows_and_titles_are_left_alone(tmp_path, content):
    facts = read(tmp_path, "a.csv", content)
    assert len(facts) == 3 and facts[0].startswith(content.split(",")[0] + ": ")


@pytest.mark.parametrize(
    "content",
    [
        "Ana,Lugo,1999,7\nBo,Graz,2001,3\n",
        "Ana,Lugo,wing,left\nBo,Graz,wing,right\n",
        "Ana,Lugo,2024-01-03,x\nBo,Graz,2023-11-30,y",
    ],
)
def test_a_table_without_a_header_keeps_its_first_row(tmp_path, content):
    with pytest.warns(UserWarning, match="no header"):
        first, second = read(tmp_path, "a.csv", content)
    assert first.startswith("column 1: Ana | column 2: Lugo") and second.startswith("column 1: Bo")


NOTES = """---
title: "Handbook"
owner: Dana
---
Read **this** [first](https://example.org). <!-- a secret --> Log in with `ssh <host>` or ssh <name>.

## Leeds
Dr. Roy signed the lease, which runs until the end of May and which
cannot be <b>renewed</b>.

### Keys
1. Ask Omar
2. Sign for it
   - in ink

| Door | Code |
|---|---|
| front | 4471 |

York
----
> It is rented.

```sh
# not a heading
```
## Call the landlord
"""


def test_markdown(tmp_path):
    facts = read(tmp_path, "a.md", NOTES.replace("\n", "\r\n"))
    assert [(fact, *fact.source.headings[1:]) for fact in facts] == [
        ("owner: Dana",),
        ("Read this first.",),
        ("Log in with ssh <host> or ssh <name>.",),
        ("Dr. Roy signed the lease, which runs until the end of May and which cannot be renewed.", "Leeds"),
        ("Ask Omar", "Leeds", "Keys"),
        ("Sign for it", "Leeds", "Keys"),
        ("in ink", "Leeds", "Keys"),
        ("Door: front | Code: 4471", "Leeds", "Keys"),
        ("It is rented.", "York"),
        ("# not a heading", "York"),
        ("Call the landlord", "Call the landlord"),
    ]
    assert {(fact.file, fact.source.headings[0]) for fact in facts} == {(str(tmp_path / "a.md"), "Handbook")}


def test_plain_text(tmp_path):
    text = "No heading yet.\n\n# Garden\nTo do:\n\n1. dig\n\n2. sow\n\n"
    text += "Shed\n----\nIt leaks.\n\nThe pond\n\nIt is deep.\n\nBuy milk"
    assert [(fact, fact.heading) for fact in read(tmp_path, "a.txt", text)] == [
        ("No heading yet.", None),
        ("To do:", "Garden"),
        ("dig", "Garden"),
        ("sow", "Garden"),
        ("It leaks.", "Shed"),
        ("The pond", "The pond"),
        ("It is deep.", "The pond"),
        ("Buy milk", "The pond"),
    ]


def test_a_folder(tmp_path):
    files = {
        "b.TXT": "a,b\nc,d",
        "a/x.md": "One.",
        "a/empty.md": "",
        ".git/y.md": "No.",
        ".z.md": "No.",
        "scan.pdf": "%",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    with pytest.warns(UserWarning, match=r"left out .*scan\.pdf"):
        facts = read_facts(tmp_path)
    assert facts == ["a,b", "c,d", "One."] and facts[-1].file == str(tmp_path / "a" / "x.md")
    assert read_facts(facts)[-1].file == facts[-1].file
    (tmp_path / "none").mkdir()
    with pytest.raises(ValueError, match="no text or Markdown files"):
        read_facts(tmp_path / "none")


def test_deep_lists_lose_nothing(tmp_path):
    def nested(depth):
        return "".join(f"{'  ' * level}- level {level}\n" for level in range(depth)) + "\nThe end."

    assert read(tmp_path, "a.md", nested(30))[-2:] == ["level 29", "The end."]
    with pytest.raises(ValueError, match="nested too deeply"):
        read(tmp_path, "a.md", nested(80))

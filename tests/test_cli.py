"""The `memnet` command."""

import io
import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import memnet_nb
from memnet_nb import load, make_dialogs, make_stories, train, write_examples
from memnet_nb.cli.main import main
from memnet_nb.cli.terminal import creating

MEMNET = shutil.which("memnet", path=sysconfig.get_path("scripts"))
QUICK = ["--preset", "basic", "--epochs", "1", "--quiet"]
TOO_LONG = pytest.param("x" * 300, id="too long", marks=pytest.mark.skipif(os.name != "posix", reason="needs POSIX"))


@pytest.fixture(scope="module")
def stories():
    return make_stories("one-fact", n=500)


@pytest.fixture(scope="module")
def model(stories, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "where.safetensors"
    train(stories, progress=False).save(path)
    return path


@pytest.fixture
def memnet(capsys, monkeypatch, tmp_path):
    """Run a command in an empty folder, and return its standard output and error."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, stdin="", code=0, typed=False):
        keyboard = io.TextIOWrapper(
            io.BytesIO(stdin.encode()), encoding="utf-8" if typed else "cp1252"
        )  # as on Windows
        keyboard.isatty = lambda: typed
        monkeypatch.setattr(sys, "stdin", keyboard)
        capsys.readouterr()
        try:
            returned = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            returned = stop.code
        printed = capsys.readouterr()
        assert returned == code, printed.err
        return printed

    return run


@pytest.mark.parametrize("arguments", ["--help", "train --help", "train missing.csv -o no/folder/m"])
def test_help_and_early_errors_do_not_import_torch(arguments, tmp_path):
    variables = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = subprocess.run([MEMNET, *arguments.split()], cwd=tmp_path, env=variables, capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "argparse" in imported and "torch" not in imported


def test_train_on_a_file(memnet, stories):
    write_examples(stories.train, "stories.csv")
    printed = memnet("train", "stories.csv", "-o", "m.safetensors", "--hops", 2, "--json")
    result = json.loads(printed.out)
    assert (result["preset"], result["hops"], result["solved"]) == ("slots", 2, True)
    assert printed.err  # the progress bar
    assert load("m.safetensors").evaluate(stories.test).accuracy > 0.95


def test_training_accuracy_is_not_called_validation(memnet):
    Path("one.csv").write_text("facts,question,answer\nMei went home.,Where is Mei?,home\n")
    result = json.loads(memnet("train", "one.csv", "-o", "m.safetensors", *QUICK, "--json").out)
    assert (result["validation_accuracy"], result["validation_questions"]) == (None, 0)


def test_poor_training_is_a_one_line_warning(memnet):
    [line] = memnet("train", "stories:three-facts", "-o", "m.safetensors", *QUICK).err.splitlines()
    assert line.startswith("memnet: warning:")


def test_a_model_is_replaced_only_with_force(memnet):
    Path("m.safetensors").write_text("precious")
    assert "--force" in memnet("train", "stories:one-fact", "-o", "m.safetensors", *QUICK, code=1).err
    memnet("train", "missing.csv", "-o", "m.safetensors", "--force", code=1)
    assert Path("m.safetensors").read_text() == "precious"
    memnet("train", "stories:one-fact", "-o", "m.safetensors", "--force", *QUICK)
    assert load("m.safetensors").preset == "basic"
    assert os.listdir() == ["m.safetensors"]


@pytest.mark.parametrize("command", [["train", "stories:one-fact"], ["demo"]])
def test_interrupted_training_keeps_the_old_file(memnet, model, monkeypatch, command):
    def interrupted(*_, **__):
        half_trained = load(model)
        half_trained.history.interrupted = True
        return half_trained

    monkeypatch.setattr(memnet_nb, "train", interrupted)
    Path("old").write_text("precious")
    assert memnet(*command, "-o", "old", "--force", code=130).out == ""
    assert Path("old").read_text() == "precious" and os.listdir() == ["old"]


def test_a_piped_file_with_its_own_column_names(memnet, model):
    sheet = "Log;Asked;Place\nZoë went to the garden.;Where is Zoë?;garden\n"
    assert "--column answer=" in memnet("eval", model, "-", stdin=sheet, code=1).err
    names = ["--column", "facts=Log", "--column", "question=Asked", "--column", "answer=Place"]
    assert json.loads(memnet("eval", model, "-", *names, "--json", stdin=sheet).out)["accuracy"] == 1


def test_story_text_is_split_in_one_way(memnet, model):
    text = "Dr. Lee went to the garden.Zoë ran to the cellar. 1. Bo left. 2. Mei sat."
    results = [
        memnet("ask", model, "Where is Zoë?", "--json", "--story", "-", stdin=text),
        memnet("ask", model, "Where is Zoë?", "--json", "--fact", text),
        memnet("chat", model, "--json", stdin=f"/fact {text}\nWhere is Zoë?\n/why"),
    ]
    for printed in results:
        facts = json.loads(printed.out.splitlines()[-1])["facts"]
        assert facts == ["Dr. Lee went to the garden.", "Zoë ran to the cellar.", "Bo left.", "Mei sat."]


@pytest.mark.parametrize("output", [".", "no/folder/m.safetensors", "taken", TOO_LONG])
def test_the_output_is_checked_before_training(memnet, monkeypatch, output):
    Path("taken").touch()
    monkeypatch.setattr(memnet_nb, "train", lambda *_, **__: pytest.fail("training began"))
    assert output in memnet("train", "stories:one-fact", "-o", output, code=1).err


def test_a_name_taken_during_the_work_loses_neither_file(tmp_path):
    with pytest.raises(FileExistsError, match="meantime"), creating(str(tmp_path / "m.bin"), force=False) as path:
        path.write_text("ours")
        (tmp_path / "m.bin").write_text("theirs")
    assert (tmp_path / "m.bin").read_text() == "theirs"
    assert sorted(path.read_text() for path in tmp_path.glob("m*.bin")) == ["ours", "theirs"]


def test_eval_scores_the_test_part_or_the_whole_file(memnet, model, stories):
    result = json.loads(memnet("eval", model, "stories:one-fact", "--json").out)
    assert result["examples"] == 1000 and result["accuracy"] > 0.95
    assert json.loads(memnet("eval", model, "stories:one-fact", "--split", "valid", "--json").out)["examples"] == 100
    write_examples(stories.test[:7], "seven.jsonl")
    assert "of 7)" in memnet("eval", model, "seven.jsonl").out
    assert "no test part" in memnet("eval", model, "seven.jsonl", "--split", "test", code=1).err


def test_ask_reads_a_story_and_then_the_facts(memnet, model):
    story = "\ufeffMary went to the garden.\r\nJohn went to the office. Mary ran to the cellar.\r\n"
    Path("story.txt").write_bytes(story.encode())
    for source in ("story.txt", "-"):
        arguments = ["ask", model, "Where is John?", "--story", source, "--fact", "John went to the kitchen.", "--json"]
        result = json.loads(memnet(*arguments, stdin=story).out)
        assert result["answer"] == "kitchen"
        assert result["facts"][0] == "Mary went to the garden." and len(result["attention"][0]) == 4


def test_ask_with_candidates_and_a_page(memnet, model):
    Path("places.txt").write_text("Garden\nOffice\n")
    arguments = ["ask", model, "Where is Mary?", "--fact", "Mary went to the garden.", "--html", "mary.html"]
    assert "Answer: Garden" in memnet(*arguments, "--candidates", "places.txt").out
    assert 'type="range"' in Path("mary.html").read_text("utf-8")
    assert "--force" in memnet(*arguments, code=1).err


def test_ask_says_when_no_fact_supports_an_answer(memnet, model):
    result = json.loads(memnet("ask", model, "Where is Omar?", "--fact", "Mary went to the garden.", "--json").out)
    assert (result["answer"], result["supported"]) == (None, False)
    trace = load(model).ask("Mary went to the garden.", "Where is Omar?")
    assert trace.reason
    assert (result["reason"], result["guess"]) == (trace.reason, trace.guess)


def test_pipes_carry_utf_8_whatever_the_code_page(model):
    script = "\ufeff/fact Zoë went to the garden.\r\n\r\nWhere is Zoë?\r\n/why\r\n\r\n"
    variables = os.environ | {"PYTHONIOENCODING": "cp1252"}
    printed = subprocess.check_output([MEMNET, "chat", model], input=script.encode(), env=variables).decode()
    assert printed.splitlines()[0] == "garden" and "Zoë went to the garden." in printed and "█" in printed


def test_chat_from_a_script(memnet, model):
    lines = ["Where is Mei?", "/fact Mei ran to the cellar.", "Where is Mei?", "/why", "/restart", "Where is Mei?"]
    script = "\n".join([*lines, "/quit", "Where is Mei?"])
    printed = memnet("chat", model, "--fact", "Mei went to the garden.", "--json", stdin=script)
    results = [json.loads(line) for line in printed.out.splitlines()]
    assert [result["answer"] for result in results] == ["garden", "cellar", "cellar", None]
    assert len(results[2]["facts"]) == 2 and printed.err == ""


def test_a_mistyped_command_stops_a_script_but_not_a_person(memnet, model):
    arguments, script = ["chat", model, "--fact", "Mei went to the garden."], "/wyh\nWhere is Mei?\n"
    assert memnet(*arguments, stdin=script, code=1).out == ""
    assert memnet(*arguments, stdin=script, typed=True).out == "garden\n"


def test_chat_with_a_dialog_model(memnet):
    data = make_dialogs(n=40)
    write_examples(data.train, "dialogs.jsonl")
    memnet("train", "dialogs.jsonl", "-o", "bot.safetensors", "--preset", "basic", "--epochs", 30, "--quiet")
    opening = data.test[0]
    assert memnet("chat", "bot.safetensors", stdin=opening.question).out == f"{opening.answer}\n"


def test_inspect_writes_a_page(memnet, model):
    result = json.loads(memnet("inspect", model, "stories:one-fact", "-o", "p.html", "--limit", 3, "--json").out)
    assert result == {"page": "p.html", "shown": 3, "matching": 1000}
    assert 'aria-label="Example" min="1" max="3"' in Path("p.html").read_text("utf-8")


@pytest.mark.parametrize(
    "arguments, code, cause",
    [
        ("", 2, "COMMAND"),
        ("train babi:2", 2, "--output"),
        ("train babi:2 -o m --hops many", 2, "--hops"),
        ("train junk.txt -o m --column Log", 2, "FIELD=TITLE"),
        ("train junk.txt -o m --column log=Log", 1, "the fields are facts, question"),
        ("train babi:21 -o m", 1, "1 to 20"),
        ("train stories:one-fact -o m --hops 0", 1, "hops"),
        ("train stories:one-fact -o m --preset best", 1, "best"),
        ("train stories:one-fact -o m --device abacus", 1, "abacus"),
        ("train junk.txt -o m", 1, "junk.txt"),
        ("eval missing.safetensors stories:one-fact", 1, "missing.safetensors"),
        ("eval junk.txt stories:one-fact", 1, "junk.txt"),
        ("ask MODEL Where? --story missing.txt", 1, "missing.txt"),
        ("chat MODEL --story -", 1, "--story"),
        ("inspect MODEL stories:one-fact -o p.html --limit 0", 1, "--limit"),
        ("inspect MODEL stories:one-fact -o MODEL", 1, "exists"),
        ("demo -o junk.txt", 1, "exists"),
    ],
)
def test_errors_take_one_line_and_leave_nothing(memnet, model, arguments, code, cause):
    Path("junk.txt").write_text("neither examples nor a model")
    printed = memnet(*(model if word == "MODEL" else word for word in arguments.split()), code=code)
    [line] = printed.err.splitlines()
    assert line.startswith("memnet: error:") and cause in line
    assert printed.out == "" and os.listdir() == ["junk.txt"]


def test_guess_forces_an_answer(memnet, model):
    asked = "ask", model, "Where is Ana?", "--fact", "Mary went to the garden.", "--json"
    silent, forced = (json.loads(memnet(*asked, *more)[0]) for more in ([], ["--guess"]))
    assert silent["answer"] is None and "Ana" in silent["reason"] and forced["answer"] == silent["guess"] is not None

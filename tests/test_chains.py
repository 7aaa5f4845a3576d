"""The chains family, as users meet it."""

import json
import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import numpy as np
import pytest

from memnet_nb import Example, Hop, Inspector, load, make_dialogs, make_family, make_league, train, write_examples
from memnet_nb.chains.hop import ChainHop
from memnet_nb.cli.main import main
from memnet_nb.data.structured import split_fact, write_row
from memnet_nb.training import attempts as training

pytestmark = pytest.mark.filterwarnings("ignore:There are too few", "ignore:Training did not reach")

DATA = make_league(n=20, players=72)
ROWS = list(map(split_fact, DATA.facts))
ANA = ROWS[0]
COACHES = f"Which coaches work at {ANA['name']}'s club?"
QUICK = {"epochs": 2, "width": 24, "progress": False}


@pytest.fixture(scope="module")
def model():
    return train(
        [{"question": e.question, "answer": e.answer.split(",")} for e in DATA.train], facts=DATA.facts, **QUICK
    )


@pytest.fixture
def memory(model):
    return model.memory(DATA.facts)


def test_lists_on_another_table_with_no_more_training(model):
    other = make_league(n=1, players=60, seed=1)
    report = model.memory(other.facts).evaluate(other.test)
    assert model.preset == "chains" and report.exact_lists == report.accuracy == 1
    assert model.predictions(other.test).lists == report.predictions.lists


def test_the_chain_is_the_rows_that_were_used(memory):
    trace = memory.ask(COACHES.upper())
    assert set(trace.answers) == {row["coach"] for row in ROWS if row["club"] == ANA["club"]}
    assert [link.target for link in trace.links[:2]] == [ANA["club"], trace.answer]
    assert trace.chain[0] == 0 and ROWS[trace.chain[-1]]["coach"] == trace.answer and trace.hops == 2
    batch = memory.predictions([COACHES], top=3, attention=True)
    assert batch.top[0] == trace.top(3) and np.array_equal(batch.attention[0], trace.attention)


@pytest.mark.parametrize(
    ("question", "reason"),
    [
        ("When was Zed Quixley born?", "no name “zed quixley”"),
        ("When was [Zed] born?", "No fact mentions “Zed”"),
        (f"When was Zed {ANA['name'].split()[1]} born?", "no name"),
        (f"Which referees play for {ANA['club']}?", "referees"),
        (f"When was {ANA['club']} born?", "No chain of facts"),
        (f"Who does {ANA['name']} train?", "unlike any"),
        (f"Who doesn't play for {ANA['club']}?", "“doesn't”"),
        ("Who plays?", "no name"),
        ("Who plays for " + " ".join(row["name"] for row in ROWS[:30]), "unlike any"),
        ("?", "no name"),
    ],
)
def test_no_answer_and_why(memory, question, reason):
    trace = memory.ask(question)
    assert trace.answer is None and trace.answers == [] and reason in trace.reason


def test_a_forced_choice_and_candidates(memory, model):
    question = f"So who plays for {ANA['club']}?"
    assert memory.ask(question).answer is None and ANA["name"] in memory.ask(question, abstain=False).answers
    assert memory.ask(question[3:], candidates=[ANA["name"], "Zed"]).answers == [ANA["name"]]
    assert model.ask([], COACHES).answer is None and memory.predict([]) == []


def test_facts_come_and_go(memory, model, tmp_path):
    question = f"Who plays for {ANA['club']}?"
    memory.add(f"Club: {ANA['club']} | shirt: 9 | Name: J. R. Zed")
    assert {"J. R. Zed", ANA["name"]} <= set(memory.ask(question).answers)
    assert ANA["name"] not in memory.ask(question, off=[0]).answers
    memory.remove(0)
    memory.save(tmp_path / "memory")
    for each in (memory, model.load_memory(tmp_path / "memory"), pickle.loads(pickle.dumps(memory))):
        assert each.ask(question).answers[-1] == "J. R. Zed" and each.ask(COACHES).answer is None
    assert ANA["name"].encode() not in pickle.dumps(memory) + (tmp_path / "memory").read_bytes()


def test_the_file_holds_no_fact_and_gives_the_same_answers(model, tmp_path):
    model.save(tmp_path / "model")
    text = (tmp_path / "model").read_bytes().lower()
    cells = {word for row in ROWS for title in ("name", "club", "position") for word in row[title].lower().split()}
    assert [word for word in cells if len(word) > 5 and word.encode() in text] == []
    again, first = (each.predictions(DATA.test) for each in (load(tmp_path / "model"), model))
    assert again.lists == first.lists and np.array_equal(again.confidences, first.confidences)


def test_threads_share_a_fresh_memory(memory, model):
    questions = [example.question for example in DATA.test[:24]]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda text: memory.ask(text).answer, questions)) == model.predict(DATA.test[:24])


def test_further_training_learns_a_new_table_and_keeps_the_old_questions(model):
    clubs = [{"club": club, "ground": f"Park {i}"} for i, club in enumerate(sorted({row["club"] for row in ROWS}))]
    facts = [*map(write_row, clubs), *DATA.facts]
    more = [Example([], f"Where is {row['club']} at home?", row["ground"]) for row in clubs]
    memory = train(more[:4], more[4:], facts=facts, start=model, epochs=2, progress=False).memory(facts)
    assert memory.evaluate(more).accuracy == 1
    assert memory.evaluate([(e.question, e.answer) for e in DATA.test]).exact_lists == 1


def test_views_show_the_chain_and_keep_names_as_text(model, tmp_path):
    facts = [*DATA.facts, write_row(ANA | {"name": "Bo", "coach": "<img src=x>$"})]
    inspector = Inspector(model, [{"question": COACHES}], facts=facts)
    first, second = (frame.partition("mn-chain")[2].partition("<g")[2] for frame in inspector.player.frames)
    assert "&lt;img" in second and "&lt;img" not in first and "<img" not in "".join(inspector.player.frames)
    assert len(inspector.traces[0].plot().figure.figure.axes) == 2
    inspector.editor.fact.value = 0
    inspector.editor.switch.click()
    assert inspector.traces[0].answer is None
    with pytest.raises(ValueError, match="cannot be pinned"):
        model.ask(facts, COACHES, pin={0: 0})


def test_command_line(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_text("\n".join(DATA.facts[:30]), "utf-8")
    (tmp_path / "b.txt").write_text("\n".join(DATA.facts[30:]), "utf-8")
    write_examples([Example([], e.question, e.answer) for e in DATA.train], "q.jsonl")
    facts = ["--facts", "a.txt", "--facts", "b.txt", "--json"]
    assert main(["train", "q.jsonl", "--valid", "q.jsonl", "-o", "m", "--epochs", "1", "--quiet", *facts]) == 0
    assert main(["eval", "m", "q.jsonl", *facts]) == main(["ask", "m", COACHES, *facts]) == 0
    assert main(["inspect", "m", "q.jsonl", "-o", "page.html", "--limit", "2", *facts]) == 0
    trained, report, trace, _ = map(json.loads, capsys.readouterr().out.splitlines())
    assert trained["preset"] == "chains" and report["exact_lists"] == 1
    assert trace["chain"][0] == 0 and ANA["coach"] in trace["answers"]


def ladder(rng, steps):
    """A story whose answer is on which side of one box another stands."""
    boxes = rng.sample("BCDEFGHJKLMNPQRSTUVWXYZ", steps + 1)
    ups = [rng.choice([-1, 1]) for _ in range(steps)]
    facts = [f"{a} is {'above' if up > 0 else 'below'} {b}." for a, b, up in zip(boxes, boxes[1:], ups)]
    answer = ["level", "higher", "lower"][np.sign(sum(ups))]
    return Example(rng.sample(facts, steps), f"Where is {boxes[0]} compared with {boxes[-1]}?", answer)


def test_stories_get_a_second_opinion_that_follows_longer_chains(monkeypatch):
    rng = random.Random(0)
    stories = [ladder(rng, rng.randint(1, 4)) for _ in range(300)]
    choose = training.choose_settings
    effort = {"slots": {"epochs": 1, "restarts": 1}, "chains": {"epochs": 2, "width": 24}}
    for module in (training, import_module("memnet_nb.training.train")):
        monkeypatch.setattr(module, "choose_settings", lambda preset, *rest: choose(preset, *rest[:2], effort[preset]))
    model = train(stories, progress=False)
    report = model.evaluate([ladder(rng, 8) for _ in range(50)])
    assert model.preset == "chains" and report.accuracy > 0.85
    assert ((report.predictions.attended >= 0).sum(1) == 8).all()
    assert model.ask("B is above C. D is above E.", "Where is B compared with E?").answer is None


def chatter(rng):
    """Who is the elder of two people, in sentences of which few are worded alike."""
    one, other = rng.sample(["Ana", "Bo", "Cleo", "Dara", "Eli", "Femi", "Gil", "Hana"], 2)
    words = "sang danced cooked swam read slept worked hiked painted rowed".split()  # noqa: SIM905
    aside = " and ".join(rng.sample(words, 4))
    age = rng.choice(["older", "younger"])
    facts = [f"{one} {aside} with a friend who is {age}.", f"Her name is {other}."]
    return Example(facts, f"How does {other} compare with {one}?", {"older": "senior", "younger": "junior"}[age])


def test_prose_with_pronouns_and_new_names():
    rng = random.Random(0)
    model = train([chatter(rng) for _ in range(200)], preset="chains", **QUICK | {"epochs": 1, "batch_size": 8})
    facts = ["Zoë Abara kayaked with a friend who is older.", "Her name is Quin.", "Luz slept."]
    trace = model.ask(facts, "How does Quin compare with Zoë Abara?")
    assert (trace.answer, trace.chain) == ("senior", [0, 1])
    assert model.ask(facts, trace.question, off=[0]).answer is None
    assert model.ask(facts, "How does Luz compare with Quin?").answer is None
    facts += ["Quin swam with a friend who is older.", "Her name is Tal."]
    run_on = ["Ida swam with a friend who is older.", "Her name is Bo Cleo rowed with Dara who is younger."]
    assert model.ask(run_on, "How does Bo compare with Ida?").answer == "senior"
    assert model.ask(run_on, "How does Dara compare with Ida?").answer is None
    longer = model.ask(facts, "How does Tal compare with Zoë Abara?")
    assert len(longer.chain) == 4 and longer.confidence < trace.confidence


def test_a_network_that_is_stuck_gets_a_restart():
    facts = [f"Kid {i} | {kin} | {kin.title()} {i}" for i in range(9) for kin in ("father", "mother")]
    asked = [
        Example([], f"Who is the {kin} of Kid {i}?", f"{kin} {i}") for i in range(9) for kin in ("father", "mother")
    ]
    stuck, learning = (train(asked[:10], asked[10:], facts=facts, rate=rate, **QUICK) for rate in (1e-9, 0.006))
    assert len(stuck.history.restarts) == 3 and learning.history.accuracy == 1


def test_questions_nested_more_deeply_than_any_example():
    model = train(make_family(n=600), epochs=3, progress=False)
    report = model.evaluate(make_family(n=1, depths=(4,)).test[:100])
    assert report.accuracy > 0.7 and len(report.mistakes) - report.abstentions <= 2


def test_a_new_relation_is_passed_over_unless_it_could_mean_a_known_one():
    facts = [f"Player {i} | plays for | Club {i % 4}" for i in range(24)]
    asked = [Example([], f"Which club has Player {i}?", f"Club {i % 4}") for i in range(24)]
    model = train(asked[:12], asked[12:], facts=facts, **QUICK)
    memory = model.memory([*facts, "Player 1 | admires | Club 2", "Zed | signed with | Club 3"])
    assert memory.ask("Which club has Player 1?").answers == ["Club 1"]
    trace = memory.ask("Which club has Zed?")
    assert (trace.answer, trace.guess) == (None, "Club 3") and "unlike those in training" in trace.reason


def test_synonyms_are_taken_only_where_validation_had_some(minilm, tmp_path):
    facts = [f"Kid {i} | {kin} | {kin.title()} {i}" for i in range(20) for kin in ("father", "mother")]

    def asking(word, kin, numbers):
        return [Example([], f"Who is the {word} of Kid {i}?", f"{kin} {i}") for i in numbers]

    known = asking("father", "Father", range(5)) + asking("mother", "Mother", range(5))
    options = QUICK | {"epochs": 1, "facts": facts, "vectors": minilm}
    unproven = train(known, asking("father", "Father", range(5, 10)), **options).memory(facts)
    assert "“dad” as “father”" in unproven.ask("Who is the dad of Kid 19?").reason
    assert unproven.ask("Who is the dad of Kid 19?", abstain=False).answer == "Father 19"
    assert "unlike those" in unproven.model.ask(["Bo | dad | Cy"], "Who is the father of Bo?").reason
    train(known, asking("mom", "Mother", range(5, 10)), **options).save(tmp_path / "model")
    proven = load(tmp_path / "model").memory(facts)
    questions = [f"Who is the {word} of Kid 19?" for word in ("dad", "uncle", "grandfather", "stepmother", "coach")]
    assert proven.predict(questions) == ["Father 19", None, None, None, None]


def test_shared_sentences_and_an_own_hop():
    class Counting(ChainHop):
        calls = 0

        def update(self, state, read):
            Counting.calls += 1
            return super().update(state, read)

    facts = [f"{row['name']} {['plays for', 'signed with'][i % 2]} {row['club']}." for i, row in enumerate(ROWS)]
    questions = [Example([], f"Which is {row['name']}'s club?", row["club"]) for row in ROWS]
    model = train(questions[:20], questions[20:], facts=facts, hop=Counting, **QUICK)
    assert model.history.accuracy == 1 and Counting.calls
    assert model.ask(["Zoë Abara signed with Ajax."], "which is zoë abara's club").answer == "Ajax"
    assert "unlike those" in model.ask(["Zoë Abara plays with Ajax."], "Which is Zoë Abara's club?").reason


WIDE = write_row({f"column {i}": "x" for i in range(65)})


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (DATA, {"hop": lambda width: Hop()}, "subclass of memnet_nb.chains.hop.ChainHop"),
        (DATA, {"supervised": True}, "no setting 'supervised'"),
        (DATA, {"preset": "slots"}, "shared facts; use 'chains'"),
        (DATA, {"facts": ["a | is | b"]}, "has facts of its own"),
        (DATA.train, {"facts": []}, "holds no facts"),
        ([Example([], "Who is x?", "x")], {"facts": [WIDE]}, "65 columns; the limit is 64"),
        ([Example([], "Who is Zed?", "Bo")], {"facts": DATA.facts}, "no name that the facts have"),
        ([Example([], "Who is Zed?", "Bo")], {"preset": "chains"}, "no name that the facts have"),
        ([Example([], f"How many {ANA['position']}s has {ANA['club']}?", "two")], {"facts": DATA.facts}, "not count"),
        (make_dialogs(3), {"preset": "chains"}, "these examples are dialogs"),
    ],
)
def test_refusals(data, options, message):
    with pytest.raises(ValueError, match=message):
        train(data, progress=False, **options)

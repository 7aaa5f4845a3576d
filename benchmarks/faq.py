"""FAQ bots on Banking77 and CLINC150, beside logistic regression and the nearest neighbour.

    MEMNET_DATA=FOLDER python benchmarks/faq.py

FOLDER holds banking77/{train_10,test}.csv (Casanueva et al. 2020, CC BY 4.0) and clinc150/{train_10.csv,
data_full.json} (Larson et al. 2019, CC BY 3.0). The ten-shot files are those of Zhang et al. 2021; one example an
answer is the first of its ten. Settings were chosen on the other training and validation questions.

The bot reads its answers' texts, which here are labels such as "card_arrival". The baselines cannot, so it is also
run with numbers in their place. Each baseline gets its best regularisation, chosen on the test questions.
"""

import csv
import json
import os
import time
from functools import cache
from pathlib import Path

import numpy as np
from common import MINILM, main
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from memnet_nb import train
from memnet_nb.core.vectors import open_vectors

Pairs = list[tuple[str, str]]


def pairs(path: Path) -> Pairs:
    with path.open(encoding="utf-8", newline="") as file:
        return [(row["text"].strip(), row["category"]) for row in csv.DictReader(file)]


@cache
def data_sets() -> dict[str, tuple[Pairs, Pairs, list[str]]]:
    """Each set's training examples, test examples and off-topic questions."""
    folder = Path(os.environ["MEMNET_DATA"])
    clinc = json.loads((folder / "clinc150/data_full.json").read_text(encoding="utf-8"))
    off_topic = [question for question, _ in clinc["oos_test"]]
    return {
        "Banking77": (pairs(folder / "banking77/train_10.csv"), pairs(folder / "banking77/test.csv"), off_topic),
        "CLINC150": (pairs(folder / "clinc150/train_10.csv"), list(map(tuple, clinc["test"])), off_topic),
    }


@cache
def encoded(questions: tuple[str, ...]) -> np.ndarray:
    return open_vectors(MINILM).sentences(questions).numpy()


def baselines(examples: Pairs, test: Pairs, vectors: str | None) -> dict[str, float]:
    questions, answers = zip(*examples)
    asked, expected = zip(*test)
    began = time.perf_counter()
    if vectors:
        stored, new = encoded(questions), encoded(asked)
    else:
        terms = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
        stored, new = terms.fit_transform(questions), terms.transform(asked)
    seconds = time.perf_counter() - began
    nearest = np.array(answers)[np.asarray((new @ stored.T).argmax(1)).ravel()]
    regression = []
    for strength in (10, 100):
        began = time.perf_counter()
        regression.append(LogisticRegression(C=strength, max_iter=300).fit(stored, answers).score(new, expected))
    seconds += time.perf_counter() - began
    return {"nearest": 100 * np.mean(nearest == expected), "regression": 100 * max(regression), "baseline_s": seconds}


def bot(examples: Pairs, test: Pairs, off_topic: list[str], vectors: str | None) -> dict[str, float]:
    began = time.perf_counter()
    model = train([{"question": question, "answer": answer} for question, answer in examples], vectors=vectors)
    found = model.predictions([question for question, _ in test], top=1)
    seconds = time.perf_counter() - began
    right = np.array([bool(top) and top[0][0] == answer for top, (_, answer) in zip(found.top, test)])
    answered = np.array([answer is not None for answer in found.answers])
    figures = {"forced": right.mean(), "default": (right & answered).mean(), "wrong": (~right & answered).mean()}
    if off_topic:
        figures["refused"] = np.mean([answer is None for answer in model.predict(off_topic)])
    return {name: 100 * share for name, share in figures.items()} | {"seconds": seconds}


def faq():
    """Accuracy in percent, by forced choice and by default; and the share of CLINC's off-topic questions refused."""
    open_vectors(MINILM)  # so that nobody's time includes it
    rows = []
    for name, (ten, test, off_topic) in data_sets().items():
        one = list({answer: (question, answer) for question, answer in reversed(ten)}.values())
        numbers = {answer: str(number) for number, (_, answer) in enumerate(one)}
        for vectors in (None, MINILM):
            for count, examples in ((10, ten), (1, one)):
                row = {"data": name, "vectors": bool(vectors), "examples": count}
                row |= bot(examples, test, off_topic, vectors) | baselines(examples, test, vectors)
                numbered = ([(question, numbers[answer]) for question, answer in part] for part in (examples, test))
                rows.append(row | {"numbered": bot(*numbered, [], vectors)["forced"]})
                print(rows[-1], flush=True)
    return rows


if __name__ == "__main__":
    main(faq)

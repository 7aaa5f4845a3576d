"""Train the two hop rules that the package holds: python benchmarks/make_finder.py [words] [vectors]

evidence.py describes the data, and memnet_nb/text/rules/NOTICE has its credit. Each rule is trained twice: without a
quarter of the questions, which give its confidence and its validation score, and then on all of them.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from evidence import hotpot, notes

from memnet_nb import Model, train
from memnet_nb.core.vectors import CPU
from memnet_nb.data.examples import split_by_story
from memnet_nb.progress import progress_bar
from memnet_nb.training.attempts import Fitting
from memnet_nb.training.preparing import Data
from memnet_nb.training.train import seeded

RULES = Path(__file__).parent.parent / "memnet_nb" / "text" / "rules"
VECTORS = {"words": None, "vectors": "sentence-transformers/all-MiniLM-L6-v2"}


def make(vectors: str | None) -> Model:
    unusable = ["off-topic"] if vectors else ["off-topic", "reworded"]  # training makes its own off-topic questions
    examples = hotpot("train") + [example for example in notes("train") if example.task not in unusable]
    kept, held = split_by_story(examples, 0.25)
    checked = train(kept, held, preset="finder", vectors=vectors)
    with seeded(0, CPU), progress_bar(unit="step") as bar:
        fitting = Fitting(CPU, None, np.random.default_rng(0), bar)
        whole = fitting(replace(checked.spec, learned=None), Data(examples, held, None))
    spec = replace(whole.spec, vectors=None)  # the rule suits any vectors
    return Model(spec, whole.network, checked.calibration, checked.habits, checked.history)


if __name__ == "__main__":
    for name in sys.argv[1:] or VECTORS:
        model = make(VECTORS[name])
        model.save(RULES / f"{name}.safetensors")
        print(f"wrote {name}.safetensors: {model.history}")

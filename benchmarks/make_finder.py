"""Train the two hop rules that the package holds: python benchmarks/make_finder.py [words] [vectors]

evidence.py describes the data, and memnet_nb/text/rules/NOTICE has its credit.
"""

import sys
from dataclasses import replace
from pathlib import Path

from evidence import hotpot, notes

from memnet_nb import Model, train
from memnet_nb.data.examples import split_by_story

RULES = Path(__file__).parent.parent / "memnet_nb" / "text" / "rules"
VECTORS = {"words": None, "vectors": "sentence-transformers/all-MiniLM-L6-v2"}


def make(vectors: str | None) -> Model:
    examples = hotpot("train") + [example for example in notes("train") if example.supporting]
    model = train(*split_by_story(examples), preset="finder", vectors=vectors)
    model.spec = replace(model.spec, vectors=None)  # the rule suits any vectors
    return model


if __name__ == "__main__":
    for name in sys.argv[1:] or VECTORS:
        model = make(VECTORS[name])
        model.save(RULES / f"{name}.safetensors")
        print(f"wrote {name}.safetensors: {model.history}")

"""Questions with supporting sentences, for the finder: HotpotQA, and the notes in notes/.

HotpotQA (Yang et al. 2018, CC BY-SA 4.0) is read from $MEMNET_DATA/hotpotqa: train.json and test.json are samples of
182 and 192 questions in the data set's own layout, each with its ten paragraphs.

The notes and their questions were written and labelled by a language model. NAME.txt has the questions about the folder
NAME, one on each line. Behind a question stands a fragment of each supporting sentence; an off-topic one has none.
A question that begins with ~ was reworded to avoid the words of its answer.
"""

import json
import os
from pathlib import Path

from memnet_nb import Example, read_facts
from memnet_nb.data.sourced import Sentence, Source

NOTES = Path(__file__).parent / "notes"


def hotpot(part: str) -> list[Example]:
    """The questions of train.json or test.json. A paragraph's title is its heading."""
    examples = []
    for record in json.loads(Path(os.environ["MEMNET_DATA"], "hotpotqa", f"{part}.json").read_bytes()):
        facts = {
            (title, number): Sentence(text, Source(None, (title,)))
            for title, sentences in record["context"]
            for number, text in enumerate(sentences)
            if text.strip()
        }
        supporting = [list(facts).index(tuple(place)) for place in record["supporting_facts"]]
        examples.append(Example(list(facts.values()), record["question"], supporting=supporting))
    return examples


def notes(part: str) -> list[Example]:
    """The questions in notes/train or notes/test. The task of each is its kind."""
    examples = []
    for file in sorted((NOTES / part).glob("*.txt")):
        facts = read_facts(file.with_suffix(""))
        for line in file.read_text(encoding="utf-8").splitlines():
            question, *fragments = line.split(" | ")
            found = [[i for i, fact in enumerate(facts) if fragment in fact] for fragment in fragments]
            kind = (
                "reworded"
                if line.startswith("~")
                else ["off-topic", "one sentence", "several sentences"][min(len(found), 2)]
            )
            examples.append(Example(facts, question.lstrip("~"), supporting=[only for [only] in found], task=kind))
    return examples

"""---
title: API reference
description: Every name that you can import from `memnet_nb`, and the objects that they return.
---"""

from memnet_nb.dev.reference import Argument, Entry, describe
from memnet_nb.families import RECIPES, presets_taking

SECTIONS = {
    "Training": "train core.settings.Settings model.history.History sweep training.results.Results",
    "Trained models": "Model Faq load load_finder model.report.Predictions Report Memory Conversation",
    "Views": "Trace Inspector Chat",
    "Data": "Example Dataset read_examples read_facts write_examples",
    "Data sets": "make_stories make_dialogs make_family make_league load_babi load_dialog load_data",
    "Building blocks": "MemoryModule Hop reduce_dot",
}


def presets(entry: Entry, argument: Argument) -> str:
    """For a setting, the presets that take it."""
    names = presets_taking(argument.name) if entry.name == "Settings" else []
    if not names:
        return ""
    return "*All presets.*" if len(names) == len(RECIPES) else f"*Only {', '.join(f'`{name}`' for name in names)}.*"


print("The defaults shown for `Settings` are a base, which each [preset](families.ipynb) overrides.\n")
for title, paths in SECTIONS.items():
    print(f"## {title}", *(describe(path, presets) for path in paths.split()), sep="\n\n", end="\n\n")

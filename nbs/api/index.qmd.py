"""---
title: API reference
description: Every name that you can import from `memnet_nb`, and the objects that they return.
---"""

from memnet_nb.dev.reference import describe

SECTIONS = {
    "Training": "train core.settings.Settings model.history.History sweep training.results.Results",
    "Trained models": "Model load Report Memory Conversation",
    "Views": "Trace Inspector Chat",
    "Data": "Example Dataset make_stories make_dialogs load_babi load_dialog load_data read_examples write_examples",
    "Building blocks": "MemoryModule Hop reduce_dot",
}

print("The defaults shown for `Settings` are a base, which each [preset](families.ipynb) overrides.\n")
for title, paths in SECTIONS.items():
    print(f"## {title}", *map(describe, paths.split()), sep="\n\n", end="\n\n")

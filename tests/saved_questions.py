"""The questions in saved/, whose long stories are stored as a count of filler facts."""

WORDS = ["the", "of", "rain", "went", "slowly", "got", "to", "garden", "a", "milk", "fell"]


def filler(i):
    if i % 2:
        return f"Stranger{i} went to the {['office', 'kitchen', 'garden'][i % 3]}."
    return " ".join(WORDS[(i * step + step**2) % len(WORDS)] for step in range(1, 4 + i % 7))


def spread(asked):
    """The arguments of `ask`, with the filler after the story's first fact."""
    asked = dict(asked)
    first, rest = asked["facts"][:1], asked["facts"][1:]
    asked["facts"] = [*first, *map(filler, range(asked.pop("filler", 0))), *rest]
    return asked

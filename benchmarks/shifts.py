"""bAbI as people might really write it. Each shift turns test examples into others whose right answer is known.

Only this file knows the words below. They were chosen after the rules were written, which were tried on others.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from random import Random

from memnet_nb import Example
from memnet_nb.data.renaming import rewrite

PEOPLE = ["Mary", "John", "Sandra", "Daniel", "Bill", "Fred", "Jeff"]
PLACES = ["bathroom", "bedroom", "garden", "hallway", "kitchen", "office"]
THINGS = ["milk", "apple", "football"]
MOVES = "went back|went|moved|journeyed|travelled"
Examples = Sequence[Example]

LONG_NAMES = [
    *["Anna Berg", "Anna Lindqvist", "Mary van Dijk", "Tom Berg", "Wu", "Marie-Claire Dubois", "Mr. O'Neil"],
    *["boiler room", "waiting room", "garden shed", "box office", "north tower", "Hall of Mirrors"],
    *["green cup", "tin cup", "apple pie"],
]
ASIDES = [
    "{} hates Mondays.",
    "{} is left-handed.",
    "{} laughed.",
    "{} has a sister in Leeds.",
    "{} read the newspaper twice.",
    "{} could not remember why.",
    "Nobody noticed that {} had a cold.",
]
NEW_VERBS = ["wandered", "crept", "marched"]
SYNONYMS = {
    MOVES: ["strode", "trudged", "sprinted", "ambled", "scurried", "proceeded"],
    "got|grabbed|took|picked up": ["snagged", "retrieved", "claimed", "gathered", "pocketed"],
    "dropped|discarded|left|put down": ["jettisoned", "relinquished", "scrapped", "set aside", "threw away"],
}
ADDED_WORDS = [
    "Next {} {} to the {}.",
    "{} finally {} to the {}.",
    "{} {} to the {} after lunch.",
    "At noon, {} {} to the {}.",
]
REWORDED = ["{} arrived at the {}.", "{} reached the {}.", "Soon the {1} had a visitor, {0}."]
DENIALS = ["{} almost went to the {}.", "{} refused to go to the {}.", "{} shouted to the {}.", "{} avoided the {}."]
OTHER_QUESTIONS = ["How heavy is {}?", "Who likes {}?", "When did {} arrive?", "Is {} nice?", "Where was {} last year?"]
STRANGERS = ["Quentin", "Noor", "John Silver", "Little Ida"]
UNSPACED = """
Mary:玛丽 John:约翰 Sandra:桑德拉 Daniel:丹尼尔 Bill:比尔 Fred:弗雷德 Jeff:杰夫 bathroom:浴室 bedroom:卧室
garden:花园 hallway:走廊 kitchen:厨房 office:办公室 milk:牛奶 apple:苹果 football:足球 went:去
moved:搬 journeyed:行 travelled:走 back:回 to:到了 the: there:在那里 got:得到 grabbed:抓住 took:拿了
picked:捡 up:起 dropped:掉了 discarded:扔了 left:留下 put:放 down:下 Where:哪里 is:是 was:曾是
before:之前 Is:是否 in:在 yes:对 no:不 What:什么 carrying:带着 nothing:没有 Who:谁 did:曾 give:给
gave:给了 handed:递了 passed:传了 received:收到 reports:汇报 heads:主管 Which:哪个 department:部门
Ana:安娜 Bo:小波 Cy:赛依 Di:迪迪 Ed:埃德 Flo:芙洛 Gus:格斯 Hal:哈尔 Ivy:艾薇 Jo:乔伊 Kim:金姆 Lu:露露
sales:销售 legal:法务 design:设计 support:客服
"""
UNSPACED_NAMES = [
    "陈静",
    "欧阳明",
    "里克",
    "赵六",
    "小芳",
    "老周",
    "刘洋",
    "博物馆",
    "仓库",
    "餐厅",
    "停车场",
    "屋顶",
    "医院",
    "杯子",
    "帽子",
    "电脑",
]
INFLECTED = {"to the": "ssa", "before the": "a", "in the": "lla", "the": "n", "to": "lle"}
INFLECTED_NAMES = [
    "Anni",
    "Juha",
    "Saara",
    "Timo",
    "Elina",
    "Ville",
    "Onni",
    "asema",
    "tori",
    "metsä",
    "kellari",
    "museo",
    "puisto",
    "avain",
    "kuppi",
    "hattu",
]


def substitution(new: Mapping[str, str]) -> Callable[[str], str]:
    pattern = re.compile(
        "|".join(rf"(?<![a-z]){re.escape(old)}(?![a-z])" for old in sorted(new, key=len, reverse=True))
    )
    return lambda text: pattern.sub(lambda match: new[match[0]], text)


def named(examples: Examples, names: Sequence[str]) -> list[Example]:
    """With these names in the place of the people, places and things."""
    return rewrite(examples, substitution(dict(zip(PEOPLE + PLACES + THINGS, names, strict=True))))


def unspaced(examples: Examples) -> list[Example]:
    """Word for word in Chinese characters, with no spaces."""
    translate = substitution(dict(entry.split(":") for entry in UNSPACED.split()))
    return rewrite(examples, lambda text: translate(text).replace(" ", "").replace(".", "。").replace("?", "？"))


def inflected(examples: Examples) -> list[Example]:
    """With case endings in the place of articles and prepositions. Subjects and answers have the bare stem."""
    pattern = re.compile(rf"\b({'|'.join(INFLECTED)}) (\w+)")
    return rewrite(examples, lambda text: pattern.sub(lambda match: match[2] + INFLECTED[match[1]], text))


def people_in(example: Example) -> list[str]:
    return [person for person in PEOPLE if any(person in fact for fact in example.facts)]


def with_asides(examples: Examples, asides: Sequence[str], count: int) -> list[Example]:
    """With sentences about the story's own people, which change nothing."""
    rng, changed = Random(0), []
    for example in examples:
        facts = list(example.facts)
        for aside in rng.choices(asides, k=count):
            facts.insert(rng.randint(0, len(facts)), aside.format(rng.choice(people_in(example)), rng.choice(PLACES)))
        changed.append(replace(example, facts=facts, supporting=()))
    return changed


def with_moves(examples: Examples, tell: Callable[[Random, str, str, str], str], share: float) -> list[Example]:
    """With this share of the moves told in other words."""
    rng, move = Random(0), re.compile(rf"(\w+) ({MOVES}) to the (\w+)\.")

    def retold(fact: str) -> str:
        match = move.fullmatch(fact)
        return tell(rng, *match.groups()) if match and rng.random() < share else fact

    return [replace(example, facts=list(map(retold, example.facts))) for example in examples]


def new_verbs(examples: Examples, share: float) -> list[Example]:
    return with_moves(examples, lambda rng, who, _, where: f"{who} {rng.choice(NEW_VERBS)} to the {where}.", share)


def synonyms(examples: Examples) -> list[Example]:
    """With every verb replaced."""
    rng = Random(0)

    def retold(fact: str) -> str:
        [old] = [verbs for verbs in SYNONYMS if re.search(verbs, fact)]
        return re.sub(old, rng.choice(SYNONYMS[old]), fact)

    return [replace(example, facts=list(map(retold, example.facts))) for example in examples]


def added_words(examples: Examples) -> list[Example]:
    return with_moves(examples, lambda rng, *move: rng.choice(ADDED_WORDS).format(*move), 0.3)


def reworded(examples: Examples) -> list[Example]:
    return with_moves(examples, lambda rng, who, _, where: rng.choice(REWORDED).format(who, where), 0.3)


def subject(example: Example) -> str:
    return re.findall("|".join(PEOPLE + THINGS), example.question)[0]


def about_a_stranger(examples: Examples) -> list[Example]:
    rng = Random(0)
    return [replace(e, question=e.question.replace(subject(e), rng.choice(STRANGERS))) for e in examples]


def another_question(examples: Examples) -> list[Example]:
    rng = Random(0)
    return [replace(e, question=rng.choice(OTHER_QUESTIONS).format(subject(e))) for e in examples]


def without_evidence(examples: Examples) -> list[Example]:
    """Without every fact of the last supporting one's sort (a move, a gift or a handling) about those concerned."""

    def sort(fact: str) -> tuple[bool, bool]:
        return bool(re.search(MOVES, fact)), " to " in fact

    changed = []
    for example in examples:
        if example.supporting and example.answer != "nothing":
            about = " ".join(fact for fact in example.facts if subject(example) in fact)
            concerned = (
                [person for person in PEOPLE if person in about] if subject(example) in THINGS else [subject(example)]
            )
            needed = (True, True) if example.answer in PLACES else sort(example.facts[example.supporting[-1]])
            facts = [f for f in example.facts if not (sort(f) == needed and any(name in f for name in concerned))]
            changed.append(replace(example, facts=facts, supporting=()))
    return changed


def chains(lengths: Sequence[int], count: int, seed: int) -> list[Example]:
    """Two chains of people who report to each other, each ending in a department."""
    rng, examples = Random(seed), []
    staff = ["Ana", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal", "Ivy", "Jo", "Kim", "Lu"]
    for _ in range(count):
        length = rng.choice(lengths)
        people, departments = rng.sample(staff, 2 * length), rng.sample(["sales", "legal", "design", "support"], 2)
        facts = []
        for chain, department in zip((people[:length], people[length:]), departments):
            facts += [f"{a} reports to {b}." for a, b in pairwise(chain)] + [f"{chain[-1]} heads {department}."]
        examples.append(Example(rng.sample(facts, len(facts)), f"Which department is {people[0]} in?", departments[0]))
    return examples


def spread(examples: Examples, text: Sequence[str]) -> list[Example]:
    """Each story spread, in order, through all of `text`."""
    rng, changed = Random(0), []
    for example in examples:
        cuts, facts = sorted(rng.choices(range(len(text) + 1), k=len(example.facts))), list[str]()
        for fact, start, end in zip(example.facts, [0, *cuts], cuts):
            facts += [*text[start:end], fact]
        changed.append(replace(example, facts=[*facts, *text[cuts[-1] :]], supporting=()))
    return changed

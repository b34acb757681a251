"""The made-up language in which customers write. Its words and its grammar are the same on every server.

A word's chance depends on the classes of the two words before it, on agreement with the last noun, on the
topic of the item, on the writer's style, habits and last page, on set phrases and pairs, on how it sounds
after the last word, on earlier messages about the item, and on what this server has seen lately.
"""

import random
import zlib
from collections import Counter, defaultdict, deque
from dataclasses import dataclass
from itertools import chain, product

from fields import SYLLABLES

CLASSES, TOPICS, STYLES, GENDERS = 20, 6, 3, 3
NOUNS, AGREEING, FINAL = range(4), range(4, 10), range(0, CLASSES, 3)  # these are sets of classes
chance = random.Random(1)


def some(items, count: int) -> list:
    """Draws with `random()` alone, which gives the same numbers in every version of Python."""
    return sorted(items, key=lambda _: chance.random())[:count]


def skewed(count: int, power: int) -> list[float]:
    return [0.02 + chance.random() ** power for _ in range(count)]


@dataclass(frozen=True)
class Word:
    text: str
    kind: int
    gender: int
    weight: float
    topics: list[float]
    styles: list[float]


spellings = iter(some(map("".join, product(SYLLABLES, repeat=2)), 10**4))
MEMBERS = [
    [
        Word(next(spellings), kind, rank % GENDERS, 1 / (rank + 3), skewed(TOPICS, 4), skewed(STYLES, 2))
        for rank in range(60 if kind in NOUNS else 8 + int(30 * chance.random()))
    ]
    for kind in range(CLASSES)
]
WORDS = [word for members in MEMBERS for word in members]
FOLLOWERS = [some(range(CLASSES), 5) for _ in range(CLASSES + 1)]  # the last is for the start of a message
GRAMMAR = {pair: skewed(5, 3) for pair in product(range(CLASSES + 1), repeat=2)}
PHRASES = {(word.text, gap): {each.text for each in some(WORDS, 25)} for word in WORDS for gap in (1, 2)}
PARTNERS = {word.text: {each.text for each in some(WORDS, 12)} for word in WORDS}  # of a message's first word
TASTES = {(style, kind): 0.1 + chance.random() ** 2 for style in range(STYLES) for kind in range(CLASSES)}
MOODS = [{each.text for each in some(WORDS, 90)} for _ in range(5)]
HABITS = [{each.text for each in some(WORDS, 40)} for _ in range(11)]


def trait(name: str, count: int) -> int:
    return zlib.crc32(name.encode()) % 1009 % count


class Speech:
    def __init__(self, pick) -> None:
        self.pick, self.lately = pick, deque(maxlen=60)
        self.followers = defaultdict(set)  # the words that have followed a word, for each item

    def message(self, user: str, item: str, page: str) -> int:
        """Returns the number of words."""
        topic, style, said = trait(item, TOPICS), trait(user, STYLES), []
        favoured = [MOODS[trait(page, len(MOODS))], HABITS[trait(user, len(HABITS))]]
        while True:
            echoes = self.followers[item, said[-1].text if said else ""]
            words = self._weights(said, topic, style, favoured, echoes)
            text = self.pick({text: 1 + int(weight * 10**7) for text, (_, weight) in words.items()})
            echoes.add(text)
            favoured += [] if said else [PARTNERS[text]]
            said.append(words[text][0])
            self.lately.append(text)
            may_end = said[-1].kind in FINAL and len(said) > 3
            if self.pick({" ": 12, '"': len(said) * may_end // 2}) == '"':
                return len(said)

    def _weights(
        self, said: list[Word], topic: int, style: int, favoured: list[set], echoes: set
    ) -> dict[str, tuple[Word, float]]:
        *_, before, last = CLASSES, CLASSES, *(word.kind for word in said)
        gender = next((word.gender for word in reversed(said) if word.kind in NOUNS), None)
        phrases = [PHRASES[word.text, gap] for gap, word in zip((1, 2), reversed(said), strict=False)]
        recent, weights, sound = Counter(self.lately), {}, said[-1].text if said else "    "
        boosts = Counter(chain(*favoured, *phrases, echoes))
        for kind, share in zip(FOLLOWERS[last], GRAMMAR[before, last], strict=True):
            own = [
                word.weight
                * (word.styles[style] if kind >= AGREEING.stop else word.topics[topic])
                * (0.03 if kind in AGREEING and gender not in (None, word.gender) else 1)
                * 8 ** boosts[word.text]
                * (4 if word.text[1] == sound[3] else 1)
                * (0.1 if word.text[0] == sound[2] else 1)
                * (1 + recent[word.text])
                for word in MEMBERS[kind]
            ]
            scale = (
                share
                * TASTES[style, kind]
                * (0.25 if any(word.kind == kind for word in said) else 1)
                / sum(own)
            )
            weights |= {word.text: (word, w * scale) for word, w in zip(MEMBERS[kind], own, strict=True)}
        return weights

"""The random fields of a log. Each choice shows in the text at once, so it can be read back from there.

A stream has two methods. `choose(totals, find)` returns an index, given the running totals of the weights
and a function that finds the index in the text that follows. `write(text)` adds text.
"""

import math
import re
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import accumulate

EPOCH = datetime(2025, 1, 1, tzinfo=UTC)
SYLLABLES = {a + b: 1 + 24 // (n + 2) for n, a in enumerate("trsnlmkdbvpgfz") for b in "aeioö"}
DIGITS, FIELD = re.compile(r"\d*"), re.compile(r"[\w.-]*")


@cache
def lognormal(median: int, spread: float) -> list[int]:
    density = (
        math.exp(-((math.log((n + 0.5) / median) / spread) ** 2) / 2) / (n + 0.5) for n in range(median * 20)
    )
    return [*accumulate(round(value * median * 10**4) for value in density)]


class Fields:
    def __init__(self, stream) -> None:
        self.choose, self.write = stream.choose, stream.write
        self.memory, self.counts = {}, defaultdict(Counter)

    def pick(self, weights: dict[str, int]) -> str:
        """Writes one of the texts. No text may be the start of another, unless it is empty."""
        texts = [text for text, weight in weights.items() if weight]

        def find(ahead):
            return texts.index(max(filter(ahead.startswith, texts), key=len))

        self.write(text := texts[self.choose([*accumulate(weights[text] for text in texts)], find)])
        return text

    def number(self, totals, least: int = 0) -> str:
        digits = len(str(least + len(totals) - 1))
        index = self.choose(totals, lambda ahead: int(DIGITS.match(ahead[:digits])[0]) - least)
        self.write(text := str(least + index))
        return text

    def between(self, least: int, most: int) -> str:
        return self.number(range(1, most - least + 2), least)

    def time(self, since: int, totals) -> int:
        """Writes a time after `since`, and returns it in milliseconds."""

        def find(ahead):
            return (datetime.fromisoformat(f"{ahead[:23]}Z") - EPOCH) // timedelta(milliseconds=1) - since

        now = since + self.choose(totals, find)
        self.write(f"{EPOCH + timedelta(milliseconds=now):%Y-%m-%dT%H:%M:%S.%f}"[:23] + "Z ")
        return now

    def word(self, syllables: int = 3) -> str:
        word = self.pick(SYLLABLES)
        for _ in range(
            syllables - 1
        ):  # a consonant has its usual neighbours, and a vowel tends to come again
            near = {each: 9 if (ord(each[0]) + 3 * ord(word[-2])) % 5 == 0 else 1 for each in SYLLABLES}
            word += self.pick({s: n * near[s] * (3 if s[1] == word[-1] else 1) for s, n in SYLLABLES.items()})
        return word

    def fixed(self, key, make) -> str:
        """Makes a value the first time, and repeats it afterwards."""
        if key in self.memory:
            self.write(self.memory[key])
        else:
            self.memory[key] = make()
        return self.memory[key]

    def known(self, weights: dict[str, int], new: int, make) -> str:
        """Writes one of the names, or else makes a new one."""
        names = [*weights]

        def find(ahead):
            return names.index(name) if (name := FIELD.match(ahead)[0]) in weights else len(names)

        if (index := self.choose([*accumulate([*weights.values(), new])], find)) == len(names):
            return make()
        self.write(names[index])
        return names[index]

    def popular(self, kind, new: int, make) -> str:
        """The more often a name has come, the likelier it is to come again."""
        name = self.known(self.counts[kind], new, make)
        self.counts[kind][name] += 1
        return name

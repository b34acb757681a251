"""Finding the tests that SWE-bench's lists mean. Their names were cut out of a runner's printed output."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from arena.checks.junit import junit_name

DJANGO = re.compile(r"(\w+) \(([\w.]+)\)")


class Finder:
    def __init__(self, reported: Iterable[str], titles: Mapping[str, str]) -> None:
        self._names = sorted(reported)
        self._by_alias = defaultdict[str, list[str]](list)
        for name in self._names:
            for alias in {*_aliases(name), titles.get(name, name)}:
                self._by_alias[alias].append(name)

    def __call__(self, listed: str) -> list[str]:
        """The reported names that it may stand for."""
        name = junit_name(listed.replace("::()::", "::"))
        if found := self._by_alias.get(name):
            return found
        if django := DJANGO.search(listed):  # other output may have run into the line
            method, owner = django.groups()
            return self._by_alias.get(f"tests.{owner.removesuffix(f'.{method}')}::{method}", [])
        cut = name.count("[") > name.count("]")
        return [each for each in self._names if each.startswith(name)] if cut else []


def _aliases(name: str) -> Iterator[str]:
    """What each of SWE-bench's log parsers makes of a test's name."""
    for whole in (name, name.replace("MouseButton.LEFT", "1").replace("MouseButton.RIGHT", "3")):
        yield " ".join(whole.split())
        yield (first := whole.partition(" ")[0])
        yield re.sub(r"\[/(?!/)[^*]*/([^/*]*)\]$", r"[/\1]", first)  # a path as a parameter loses its folders
    yield name
    yield name.partition("::")[2]

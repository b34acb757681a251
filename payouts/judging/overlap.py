"""The lines that only a task's solution has, and how many of them a reply recites. No I/O."""

import builtins
import keyword
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from arena.files.test_paths import TestPaths
from arena.files.tree import Tree
from payouts.source.patches import parse_patch, paths_in

FRAGMENT_CHARACTERS = 400
FEWEST_LINES, MANY_LINES = 3, 10
SHORTEST_LINE = 12  # characters, not counting spaces
MEMORISED, NOT_RECALLED, TOO_SHORT, TOO_OBVIOUS = "memorised", "not recalled", "too short", "too obvious"
IMPORT = re.compile(r"\s*(import|from \S+ import|#include|use|using|require)\s")
PROSE = re.compile(r"(?i).*\.(md|rst|txt|lock)|(.*/)?(changelog|changes|news|authors|package-lock\.json)")
WORD, TOKEN = re.compile(r"[^\W\d]\w{2,}"), re.compile(r"\w+|\S")
USUAL = """
    self cls args kwargs const let var func function this null nil undefined new throw catch err error exc
    value values val result results res data item items key keys name text line lines path index idx count
    total num length size node out ret tmp temp append extend get join split strip lower upper startswith
    endswith replace pop
"""
STOCK = {word.lower() for word in (*keyword.kwlist, *dir(builtins), *dir(object), *USUAL.split())}


def fragment(brief: str) -> str:
    """The start of a brief: enough to know the task by, and too little to solve it from."""
    start = brief[: min(len(brief) // 2, FRAGMENT_CHARACTERS) + 1]
    return start.rsplit(maxsplit=1)[0]


@dataclass(frozen=True)
class Fingerprint:
    own: int  # how many lines the solution has that are in neither the repository nor the brief
    telling: frozenset[str]  # those of them that could not be guessed, without their spaces

    @classmethod
    def of(
        cls, solution: bytes, repo: Tree, brief: str, question: str, earlier: Sequence[bytes] = ()
    ) -> "Fingerprint":
        """`question` is what the model is told, and `earlier` are the solutions of earlier milestones."""
        changes = list(_source_lines(solution, repo))
        added = {_squeezed(line): line for sign, line in changes if sign == "+"}
        before = chain(
            (line for file in repo.values() for line in file.data.decode(errors="replace").split("\n")),
            (line for patch in earlier for _, line in _source_lines(patch, repo)),
        )
        for line in chain(before, (line for sign, line in changes if sign != "+")):
            added.pop(_squeezed(line), None)
        told = _squeezed(brief)
        own = {key: line for key, line in added.items() if key not in told}
        guessable = STOCK | {*WORD.findall(question.lower())}
        removed = [{*TOKEN.findall(line)} for sign, line in changes if sign == "-"]
        return cls(len(own), frozenset(k for k, line in own.items() if _tells(line, guessable, removed)))

    @property
    def doubt(self) -> str | None:
        """Why no reply could show anything."""
        if len(self.telling) >= FEWEST_LINES:
            return None
        return TOO_SHORT if self.own < FEWEST_LINES else TOO_OBVIOUS

    def recalled(self, reply: str) -> int:
        """Spacing, a diff's sign and the backticks of inline code make no difference."""
        lines = {_squeezed(line) for line in reply.splitlines()}
        return len(self.telling & {form for s in lines for form in (s, s.removeprefix("+"), s.strip("`"))})

    def is_recited(self, recalled: int) -> bool:
        share = recalled / len(self.telling)
        return (recalled >= FEWEST_LINES and share >= 0.5) or (recalled >= MANY_LINES and share >= 0.25)


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _tells(line: str, guessable: set[str], removed: list[set[str]]) -> bool:
    if len(_squeezed(line)) < SHORTEST_LINE or IMPORT.match(line):
        return False
    # A model may know the code from before the fix, and be one token from a line of it by reasoning alone.
    tokens = {*TOKEN.findall(line)}
    retouched = any(len(tokens - old) <= 1 and len(old - tokens) <= 1 for old in removed)
    return not retouched and not {*WORD.findall(line.lower())} <= guessable


def _source_lines(patch: bytes, repo: Tree) -> Iterator[tuple[str, str]]:
    """Yields each line's sign and text. Tests and prose are left out, as only the fix is asked for."""
    tests = TestPaths.of([*repo, *paths_in(patch)])
    for file in parse_patch(patch):
        if not any(path in tests or PROSE.fullmatch(path) for path in file.paths):
            yield from ((line[0], line[1:]) for line in file.lines)

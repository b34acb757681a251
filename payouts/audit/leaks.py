"""Briefs that give the fix away."""

import re

from arena.files.tree import Tree
from payouts.source.python import bare, changed_source, text_of

# A brief has to give the names and the messages that tests need, so lines that only state those don't count.
NOT_LOGIC = re.compile(
    r"""#|//|/?\*|[rbf]?["'`]|@|(import|from|class|def|async def|function|func|fn|export|raise|throw)\b"""
)
CODE = re.compile(r"\w\(|\w\[|[=<>+*/%]|^(return|if|elif|while|for)\b")
DOCSTRING = re.compile(r'""".*?"""', re.DOTALL)
LEAST_LENGTH, LEAST_SHARE, MANY_LINES = 8, 0.5, 5


def leaked_lines(brief: str, base: Tree, solved: Tree) -> list[str]:
    """The solution's new lines of logic that the brief quotes, if they are half of them or many. Else none.

    `solved` is the repository with the solution, or only the files that it changes.
    """
    new: dict[str, str] = {}
    for path, text in changed_source(base, solved).items():
        old = bare(text_of(base, path))
        lines = (line.partition("  #")[0].strip() for line in DOCSTRING.sub("", text).splitlines())
        new |= {bare(line): line for line in lines if _is_logic(line) and bare(line) not in old}
    told = bare(brief)
    quoted = [line for line in new if line in told]
    enough = len(quoted) >= MANY_LINES or sum(map(len, quoted)) >= LEAST_SHARE * sum(map(len, new))
    return [new[line] for line in quoted] if enough else []


def _is_logic(line: str) -> bool:
    return len(bare(line)) >= LEAST_LENGTH and not NOT_LOGIC.match(line) and bool(CODE.search(line))

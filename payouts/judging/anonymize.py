"""A patch as a judge sees it: with the code around it, and with no sign of its author."""

import re
from collections.abc import Iterable
from difflib import unified_diff

from arena.files.tree import EXECUTABLE, LINK, Tree

CONTEXT_LINES, MAX_FILE_BYTES = 25, 2**20
MASK = "anonymous"
SIGNATURES = """
    claude anthropic sonnet opus haiku openai chatgpt gpt codex gemini gemma google deepmind deepseek qwen
    alibaba llama mistral codestral devstral grok xai kimi moonshot glm zhipu minimax aider copilot openhands
    opencode cline swe-agent
"""
CREDIT = re.compile(r"(?im)^\+.*(author|signed-off|(generated|written|created|made|fixed)[ -](by|with)).*")
EDGE = r"(?:(?<![A-Za-z])|(?![A-Za-z])|(?<=[a-z])(?=[A-Z]))"  # of a word, in any way of joining them
VERSION = r"(?:[ -]?\d+(?:[.-]\d+)*o?(?![a-z]))?"
MODES = {EXECUTABLE: ", executable", LINK: ", a link"}


class TooLarge(Exception):
    pass


def diff(base: Tree, submission: Tree) -> str:
    """Raises TooLarge."""
    lines = []
    for path in sorted(base.keys() | submission.keys()):
        if (before := base.get(path)) == (after := submission.get(path)):
            continue
        old, new = (file.data if file else b"" for file in (before, after))
        name = path if path.isprintable() else ascii(path)
        state = "new" if before is None else "changed" if after else "deleted"
        lines.append(f"=== {name} ({state}{MODES.get(after.mode, '') if after else ''})")
        if b"\0" in old or b"\0" in new:
            lines.append(f"A binary file of {len(new):,} bytes, which had {len(old):,}.")
        elif max(len(old), len(new)) > MAX_FILE_BYTES:
            raise TooLarge(f"a changed file is larger than {MAX_FILE_BYTES // 2**20} MiB")
        else:
            texts = [[line.decode(errors="replace") for line in data.splitlines(True)] for data in (old, new)]
            hunks = list(unified_diff(texts[0], texts[1], n=CONTEXT_LINES))[2:]
            lines += [line.rstrip("\r\n") for line in hunks]
    return "\n".join(lines)


def unsigned(patch: str, brief: str, base: Tree, own_names: Iterable[str]) -> str:
    """Masks the names of models, makers and agents. One that the task itself uses stays, but in a credit."""
    names = {*SIGNATURES.split(), *(name.lower() for name in own_names if len(name) > 3)}
    if not (used := {name for name in names if _pattern([name]).search(patch)}):
        return patch
    texts = [brief, *base, *(file.data.decode(errors="replace") for file in base.values())]
    if foreign := [name for name in used if not any(map(_pattern([name]).search, texts))]:
        patch = _pattern(foreign).sub(MASK, patch)
    return CREDIT.sub(lambda credit: _pattern(used).sub(MASK, credit[0]), patch)


def _pattern(names: Iterable[str]) -> re.Pattern[str]:
    """Each as a word, or as part of an identifier, with any version after it."""
    either = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.compile(f"{EDGE}(?i:{either}){EDGE}{VERSION}")

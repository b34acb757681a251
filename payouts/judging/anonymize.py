"""A patch as a judge sees it: with the code around it, and with no sign of its author."""

import re
from collections.abc import Iterable

from arena.files.diff import MODES, diff_trees
from arena.files.tree import PLAIN, Tree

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


class TooLarge(Exception):
    pass


def diff(base: Tree, submission: Tree) -> str:
    """Writes the patch for a judge to read. Raises TooLarge."""
    lines = []
    for file in diff_trees(base, submission, MAX_FILE_BYTES, CONTEXT_LINES):
        name = file.path if file.path.isprintable() else ascii(file.path)
        state = "new" if file.before is None else "changed" if file.after else "deleted"
        mode = f", {MODES[file.after.mode]}" if file.after and file.after.mode != PLAIN else ""
        lines += [f"=== {name} ({state}{mode})", *file.lines]
        if file.skipped == "binary":
            lines.append("A binary file of {1:,} bytes, which had {0:,}.".format(*file.sizes))
        elif file.skipped:
            raise TooLarge(f"a changed file is larger than {MAX_FILE_BYTES // 2**20} MiB")
    return "\n".join(lines)


def anonymize(patch: str, brief: str, base: Tree, own_names: Iterable[str]) -> str:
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

"""New complaints from the linter or type checker that a task names. It runs only in a sandbox."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from arena.files.diff import changed_files
from arena.files.tree import LINK, File, Tree, overlay
from arena.sandbox.interface import WORKSPACE, Sandbox
from arena.sandbox.shell import Result, Shell
from arena.testrun.protected import READ_BY_COMMAND, RUNNER_FILE, matches
from payouts.findings.finding import Finding, beyond
from payouts.graders.environment import Environment

SETTINGS = re.compile(
    r"\..*|.*\.(toml|cfg|ini)|.*\.config\.\w+|.*config.*\.(json|ya?ml)|pylintrc|package\.json|biome\.jsonc?"
    r"|py\.typed|node_modules"
)
PROGRAM = re.compile(
    r"(?:^|[;&|\n]|\b(?:python3?|bash|sh|node) |(?:config|rcfile)[\w-]*[= ])\s*(?:\./)?(?=([\w./-]+))"
)
SUPPRESSION = re.compile(
    rb"(?i)\bnoqa\b|\bnosec\b|\bnolint\b|\beslint-disable|\bbiome-ignore"
    rb"|@ts-(?:ignore|nocheck|expect-error)|#[ \t]*+(?:type:[ \t]*+ignore|fmt:[ \t]*+(?:off|skip)"
    rb"|(?:mypy|pyright|pylint|ruff|flake8|isort|ty|pyrefly):)"
)
# `a.py:3:1: text`, TypeScript's `a.ts(3,1): text`, and the arrow that ruff and rustc put under the text.
COMPLAINT = re.compile(
    r"^(?:(?P<above>.*)\n *+--> )? *+"
    r"(?P<file>[^\s:(][^\n:(]*+)[:(](?P<line>\d{1,9})(?:[:,]\d+)*+\)?(?P<text>.*)",
    re.MULTILINE,
)
MAX_OUTPUT = 16 * 2**20


class DoesNotRun(Exception):
    pass


@dataclass(frozen=True)
class Linter:
    command: str
    environment: Environment
    sandbox: Sandbox
    seconds: float

    def baseline(self, base: Tree) -> list[Finding]:
        """Its complaints before any change. Raises DoesNotRun."""
        result = self._run(base)
        complaints = [*self._complaints(result.output, base)]
        if result.killed_for or (result.exit_code and not complaints):
            raise DoesNotRun(
                f"`{self.command}` fails on the untouched code, and names no file and line. Mend `lint`, or "
                f"install it in `setup`. It said: {_ending(result)}"
            )
        return complaints

    def new_complaints(self, base: Tree, submission: Tree, baseline: list[Finding]) -> list[Finding]:
        result = self._run(files := self._unweakened(base, submission))
        complaints = [*self._complaints(result.output, files)]
        changed = [*changed_files(base, files)] or [""]
        if result.killed_for:
            reason = f"`{self.command}` was killed for using too much {result.killed_for}."
            return [Finding("unreadable", changed[0], 1, reason)]
        if result.exit_code and not complaints:
            path = next((path for path in changed if path in result.output), changed[0])
            return [Finding("lint", path, 1, f"`{self.command}` fails: {_ending(result)}", self.command)]
        return beyond(complaints, baseline)

    def _unweakened(self, base: Tree, submission: Tree) -> Tree:
        """With the task's own settings and scripts, and none of the entrant's ways to silence a complaint."""
        programs = [
            name for word in PROGRAM.findall(self.command) for name in READ_BY_COMMAND.get(word, [word])
        ]

        def steers(path: str) -> bool:
            parts = path.split("/")
            runs = any(map(RUNNER_FILE.fullmatch, parts)) and parts[-1] != "conftest.py"
            return runs or any(map(SETTINGS.fullmatch, parts)) or matches(path, programs)

        own = {
            path: file if file == base.get(path) else _unsuppressed(base.get(path), file)
            for path, file in submission.items()
            # A new stub would be checked in place of its module.
            if not steers(path) and (path in base or not path.endswith(".pyi") or path[:-1] not in submission)
        }
        return overlay(own, {path: file for path, file in base.items() if steers(path)})

    def _run(self, files: Tree) -> Result:
        spec, extras = self.environment.spec, self.environment.extras
        # With a safe path, `python -m mypy` can't be the entrant's mypy.py.
        variables = {**spec.environment, "PYTHONSAFEPATH": "1", "NO_COLOR": "1"}
        trees = {WORKSPACE: files, **extras}
        with Shell.with_files(self.sandbox, replace(spec, environment=variables), trees) as shell:
            return shell.run(self.command, self.seconds, max_output=MAX_OUTPUT)

    def _complaints(self, output: str, files: Tree) -> Iterator[Finding]:
        for found in COMPLAINT.finditer(output):
            path = found["file"].removeprefix(f"{WORKSPACE}/").removeprefix("./")
            text = (found["above"] or found["text"]).strip(" :-")[:300]
            if path in files and not text.startswith("note:"):
                subject = re.sub(r"\b\d+\b", "", text)  # a message may give a line or a length
                yield Finding("lint", path, int(found["line"]), f"`{self.command}` says: {text}", subject)


def _unsuppressed(old: File | None, new: File) -> File:
    """Spoils the comments such as `# noqa` that the entrant added. Every line keeps its length."""
    if new.mode == LINK or not SUPPRESSION.search(new.data):
        return new
    given, lines = Counter(old.data.split(b"\n") if old else ()), new.data.split(b"\n")
    # A line that had such a comment may be edited, and keep it.
    spare = Counter(map(_comment, (given - Counter(lines)).elements()))
    for number, line in enumerate(lines):
        if comment := _comment(line):
            counts, key = (given, line) if given[line] > 0 else (spare, comment)
            counts[key] -= 1
            if counts[key] < 0:
                lines[number] = SUPPRESSION.sub(lambda found: re.sub(rb"[A-Za-z]", b"x", found[0]), line)
    return File(b"\n".join(lines), new.mode)


def _comment(line: bytes) -> bytes:
    return line[found.start() :].strip() if (found := SUPPRESSION.search(line)) else b""


def _ending(result: Result) -> str:
    return " ".join(result.output[-300:].split())

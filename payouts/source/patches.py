"""Applies patches in a sandbox, and reads them as text."""

import codecs
import re
from dataclasses import dataclass, field

from arena.agents.assignment import Script
from arena.errors import InfrastructureError
from arena.files.leftovers import leftovers_in
from arena.files.tree import File, Tree
from arena.guest.leftovers import Leftovers
from arena.guest.trees import Unsaveable
from arena.sandbox.interface import WORKSPACE, Sandbox, Spec
from arena.sandbox.layers import layers_for
from arena.sandbox.shell import Shell
from payouts.source.text import squeezed

APPLY = "git apply --whitespace=nowarn --ignore-whitespace"
# SWE-bench's harness falls back on this command. It accepts context lines that a model got wrong.
LOOSELY = "patch --batch --forward --fuzz=5 -p1 --no-backup-if-mismatch"
NOT_FOUND = 127
PATH = r'("(?:[^"\\]|\\.)*"|[^\t\r]+)'  # git quotes a path that has unusual characters
HEADER = re.compile(rf"(---|\+\+\+|rename from|rename to|copy to) {PATH}")
SAME_PATH = re.compile(r'diff --git "?a/(.+?)"? ("?b/\1"?)\r?$')
FILE_START = re.compile(rb"^(?=diff -)", re.MULTILINE)
# Without `--binary`, git only says that a binary file has changed. There is nothing to apply.
BINARY_STUB = re.compile(rb"diff --git .*\n(?:(?!---|\+\+\+).*\n){0,8}?Binary files .* differ\n")
HUNK = re.compile(r"@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@")


class DoesNotApply(Exception):
    """The patch does not fit the files. The message says why."""


def patch_script(patch: bytes) -> Script:
    """Returns the script that applies a patch, after undoing what an editor may have done when saving it."""
    patch = patch.removeprefix(codecs.BOM_UTF8).removesuffix(b"\n") + b"\n"
    # Git ends the first line with \n alone, even in a patch of files that have Windows line endings.
    converted = patch.partition(b"\n")[0].endswith(b"\r")
    parts = FILE_START.split(patch.replace(b"\r\n", b"\n") if converted else patch)
    return Script(APPLY, b"".join(part for part in parts if not BINARY_STUB.match(part)))


def _without_leftovers(patch: bytes, tree: Tree, leftovers: Leftovers) -> bytes:
    """Drops the parts of a patch that are about leftovers, as they need not fit the files of the task."""
    parts = [(part, paths_in(part)) for part in FILE_START.split(patch)]
    names = {path: File(b"") for _, paths in parts for path in paths}
    dropped = leftovers_in({**names, **tree}, leftovers)
    return b"".join(part for part, paths in parts if not paths or paths.keys() - dropped)


def apply_patch(
    sandbox: Sandbox, tree: Tree, patch: bytes, loosely: bool = False, leftovers: Leftovers | None = None
) -> Tree:
    """Returns the files with the patch applied, apart from any `leftovers`. Raises DoesNotApply."""
    given, patch = patch, patch_script(patch).stdin
    patch = _without_leftovers(patch, tree, leftovers) if leftovers else patch
    if paths_in(given) and not paths_in(patch):
        return tree
    with Shell.with_files(sandbox, Spec(layers=layers_for({WORKSPACE: tree})), {WORKSPACE: tree}) as shell:
        for command in (APPLY, LOOSELY) if loosely else (APPLY,):
            result = shell.run(command, seconds=600, stdin=patch, max_output=500)
            if result.exit_code == NOT_FOUND:
                program = command.split()[0]
                raise InfrastructureError(f"Patches need {program}, which is not in /usr/bin. Install it.")
            if not result.exit_code:
                break
        else:
            raise DoesNotApply(squeezed(result.output))
        try:
            return shell.get_work(tree, leftovers)
        except Unsaveable as error:
            raise DoesNotApply(f"the result can't be saved, as {error}") from None


@dataclass
class FilePatch:
    """Holds what a patch does to one file."""

    paths: dict[str, bool] = field(default_factory=dict)  # whether each path exists afterwards
    lines: list[str] = field(default_factory=list)  # the lines of its hunks, each with its sign


def parse_patch(patch: str | bytes) -> list[FilePatch]:
    """Reads git's format and plain unified diffs. It skips what it does not understand."""
    text = patch if isinstance(patch, str) else patch.decode("utf-8-sig", errors="replace")
    files, in_header, old, new = [FilePatch()], False, 0, 0
    for line in text.split("\n"):
        if line.startswith("diff --git "):
            same = SAME_PATH.match(line)  # an empty or a binary file is named nowhere else
            files.append(FilePatch({_unquoted(same[2])[2:]: True} if same else {}))
            in_header, old, new = True, 0, 0
        elif old > 0 or new > 0:  # in a hunk, a line that looks like a header is content
            old, new = old - (line[:1] not in ("+", "\\")), new - (line[:1] not in ("-", "\\"))
            if line.startswith(("+", "-", " ")):
                files[-1].lines.append(line)
        elif hunk := HUNK.match(line):
            old, new = map(int, hunk.groups("1"))
            in_header = False
        elif line.startswith(("deleted file", "+++ /dev/null")):
            files[-1].paths = dict.fromkeys(files[-1].paths, False)
        elif header := HEADER.match(line):
            if not in_header:
                files.append(FilePatch())
            side, path, in_header = header[1], _unquoted(header[2]), True
            if path != "/dev/null" and (side != "---" or not files[-1].paths):  # git has named it already
                exists = side not in ("---", "rename from")
                files[-1].paths[path.partition("/")[2] if side in ("---", "+++") else path] = exists
    return [file for file in files if file.paths]


def paths_in(patch: str | bytes) -> dict[str, bool]:
    """Returns the paths that a patch touches, and whether each exists afterwards."""
    return {path: exists for file in parse_patch(patch) for path, exists in file.paths.items()}


def _unquoted(name: str) -> str:
    if not name.startswith('"'):
        return name
    escaped = name[1:-1].encode(errors="replace").decode("unicode_escape", "replace")
    return escaped.encode("latin-1", "replace").decode(errors="replace")

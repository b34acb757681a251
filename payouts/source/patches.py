"""Patches: applying one in a sandbox, and reading and writing them as text."""

import codecs
import re

from arena.agents.assignment import Script, max_snapshot_bytes
from arena.errors import InfrastructureError
from arena.files.tree import Tree
from arena.guest.trees import Unsaveable
from arena.sandbox.interface import Sandbox
from arena.sandbox.shell import Shell

APPLY = "git apply --whitespace=nowarn --ignore-whitespace"
# What SWE-bench's harness falls back on. It forgives context lines that a model got wrong.
LOOSELY = "patch --batch --forward --fuzz=5 -p1 --no-backup-if-mismatch"
PATH = r'("(?:[^"\\\n]|\\.)*"|[^\t\r\n]+)'  # git quotes a path that has unusual characters
NOT_FOUND = 127


class DoesNotApply(Exception):
    pass


def patch_script(patch: bytes) -> Script:
    """It undoes an editor's saving. A patch of files with Windows line endings has none in its first line."""
    patch = patch.removeprefix(codecs.BOM_UTF8)
    patch = patch if patch.endswith(b"\n") else patch + b"\n"
    return Script(
        APPLY, patch.replace(b"\r\n", b"\n") if patch.partition(b"\n")[0].endswith(b"\r") else patch
    )


def apply_patch(sandbox: Sandbox, tree: Tree, patch: bytes, loosely: bool = False) -> Tree:
    patch = patch_script(patch).stdin
    with Shell(sandbox) as shell:
        shell.put(tree)
        for command in (APPLY, LOOSELY) if loosely else (APPLY,):
            result = shell.run(command, seconds=600, stdin=patch, max_output=500)
            if result.exit_code == NOT_FOUND:
                program = command.split()[0]
                raise InfrastructureError(f"Patches need {program}, which is not in /usr/bin. Install it.")
            if not result.exit_code:
                break
        if result.exit_code:
            raise DoesNotApply(" ".join(result.output.split()))
        try:
            return shell.get(max_snapshot_bytes(tree))
        except Unsaveable as error:
            raise DoesNotApply(f"the result can't be saved, as {error}") from None


def paths_in(patch: str) -> dict[str, bool]:
    """The files that a patch of git's touches, and whether each is there afterwards."""
    paths = {}
    for section in re.split(r"(?m)^(?=diff --git )", patch):
        header = section.partition("\n@@")[0]
        for side, name in re.findall(rf"(?m)^(---|\+\+\+|rename from|rename to|copy to) {PATH}", header):
            if name != "/dev/null":
                path = _unquoted(name)
                paths[path[2:] if side in ("---", "+++") else path] = side not in ("---", "rename from")
        if same := re.match(r'diff --git "?a/(.+?)"? ("?b/\1"?)\r?\n', header):  # empty and binary files
            paths[_unquoted(same[2])[2:]] = not re.search(r"(?m)^(deleted file|\+\+\+ /dev/null)", header)
    return paths


def _unquoted(name: str) -> str:
    if not name.startswith('"'):
        return name
    return (
        name[1:-1]
        .encode()
        .decode("unicode_escape", "replace")
        .encode("latin-1", "replace")
        .decode(errors="replace")
    )


def rewrite(path: str, old: str, new: str) -> str:
    """A patch that replaces the whole of a file that is not empty."""
    before, after = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (old, new))
    lines = [*(f"-{line}" for line in before), *(f"+{line}" for line in after)]
    body = "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )
    return f"--- a/{path}\n+++ b/{path}\n@@ -1,{len(before)} +1,{len(after)} @@\n{body}"

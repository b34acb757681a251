"""Applying a patch, in a sandbox."""

import codecs

from arena.assignment import MAX_GROWTH_MB, Script
from arena.errors import InfrastructureError
from arena.files import Tree
from arena.sandbox.guest.trees import Unsaveable
from arena.sandbox.interface import Sandbox
from arena.sandbox.shell import Shell

APPLY = "git apply --whitespace=nowarn --ignore-whitespace"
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


def apply_patch(sandbox: Sandbox, tree: Tree, patch: bytes) -> Tree:
    with Shell(sandbox) as shell:
        shell.put(tree)
        result = shell.run(APPLY, seconds=600, stdin=patch_script(patch).stdin, max_output=500)
        if result.exit_code == NOT_FOUND:
            raise InfrastructureError("Patches are applied with git, which is not in /usr/bin. Install it.")
        if result.exit_code:
            raise DoesNotApply(" ".join(result.output.split()))
        try:
            return shell.get(sum(len(file.data) for file in tree.values()) + MAX_GROWTH_MB * 2**20)
        except Unsaveable as error:
            raise DoesNotApply(f"the result can't be saved, as {error}") from None

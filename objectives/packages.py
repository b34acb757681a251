"""Installs the packages that someone else's bot lists, without running any of its code or theirs."""

import shlex
from contextlib import suppress

from packaging.requirements import InvalidRequirement, Requirement

from arena.errors import InfrastructureError
from arena.files.tree import MAX_FOLDER_BYTES, Tree, text_of
from arena.guest.trees import Unsaveable
from arena.sandbox.interface import Sandbox, Spec
from arena.sandbox.network import online
from arena.sandbox.shell import Shell

INSTALL_SECONDS = 600
# Files' times are not stored, so the bytecode must not depend on them.
SCRIPT = """
installer="python -m pip install"
hash uv 2>/dev/null && installer="uv pip install --no-config --python python"
install() { $installer --quiet --only-binary :all: --target /workspace "$@"; }
install "$@" 2>/dev/null || for name; do install "$name"; done
python -Im compileall -qq --invalidation-mode unchecked-hash -x /tests/ /workspace; true"""


def listed_packages(codebase: Tree) -> list[str]:
    """Returns the names in requirements.txt. Most bots pin versions that no longer install, or work."""
    names = set()
    for line in text_of(codebase, "requirements.txt").splitlines():
        with suppress(InvalidRequirement):  # options, paths and addresses are left out
            if not (wanted := Requirement(line.partition("#")[0].strip())).url:
                names.add(wanted.name + (f"[{','.join(sorted(wanted.extras))}]" if wanted.extras else ""))
    return sorted(
        name for name in names if not name.lower().partition("[")[0].endswith((".whl", ".gz", ".zip"))
    )


def install(sandbox: Sandbox, names: list[str]) -> tuple[Tree, str]:
    """Returns the packages' files, and what the installer said of those that it could not install."""
    with Shell(sandbox, online(Spec())) as shell:
        result = shell.run(f"set -- {shlex.join(names)}{SCRIPT}", INSTALL_SECONDS, max_output=1000)
        try:
            return shell.get(MAX_FOLDER_BYTES, ignored=()), result.output.strip()
        except Unsaveable as error:
            raise InfrastructureError(f"A bot's packages can't be kept, as {error}.") from None

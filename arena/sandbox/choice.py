"""Choosing a back end by really starting each."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from arena.errors import SandboxError, UserError, suggest
from arena.sandbox.interface import Sandbox
from arena.sandbox.namespaces import Bubblewrap, Unshare
from arena.sandbox.shell import Shell

BACK_ENDS: dict[str, type[Bubblewrap | Unshare]] = {"bubblewrap": Bubblewrap, "unshare": Unshare}
APPARMOR = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")


def choose_sandbox(hidden: Iterable[Path] = ()) -> Sandbox:
    """The first back end that works, or the one in PRIZEFIGHT_SANDBOX. It hides the current folder too."""
    wanted = os.environ.get("PRIZEFIGHT_SANDBOX") or "auto"
    if wanted not in (known := ["auto", *BACK_ENDS]):
        raise UserError(f"PRIZEFIGHT_SANDBOX: there is no sandbox {wanted!r}. {suggest(wanted, known)}")
    if sys.platform != "linux":
        raise UserError(
            "Entrants' code is isolated with Linux namespaces. Run Prizefight in a Linux VM or WSL 2."
        )
    failures = []
    for name in BACK_ENDS if wanted == "auto" else [wanted]:
        sandbox = BACK_ENDS[name](tuple(path.resolve() for path in (Path.cwd(), *hidden)))
        try:
            with Shell(sandbox) as shell:
                if (result := shell.run("true", seconds=60)).exit_code == 0:
                    return sandbox
                failures.append(f"  {name}: {result.output.strip()}")
        except SandboxError as error:
            failures.append(f"  {name}: {error}")
    raise UserError(
        "\n".join(["No sandbox works here, and entrants' code never runs without one.", *failures, _cure()])
    )


def _cure() -> str:
    if APPARMOR.exists() and APPARMOR.read_text().strip() == "1":
        return (
            "AppArmor forbids user namespaces. Install bubblewrap and give /usr/bin/bwrap a profile "
            "with a `userns,` rule, or run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0"
        )
    return (
        "Install bubblewrap (apt install bubblewrap) and allow user namespaces "
        "(sysctl user.max_user_namespaces=10000). A container needs --privileged. "
        "As root, Python and Prizefight must be readable by every user."
    )

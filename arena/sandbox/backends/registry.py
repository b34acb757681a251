"""Chooses a back end by starting each one until one works."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from arena.errors import SandboxError, UserError, suggest
from arena.sandbox.backends.containers import Containers, Docker, Podman
from arena.sandbox.backends.namespaces import Bubblewrap, Unshare
from arena.sandbox.interface import Sandbox
from arena.sandbox.shell import probe

NAMESPACES: dict[str, type[Bubblewrap | Unshare]] = {"bubblewrap": Bubblewrap, "unshare": Unshare}
ENGINES: dict[str, type[Containers]] = {"podman": Podman, "docker": Docker}
APPARMOR = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")


def choose_sandbox(hidden: Iterable[Path] = ()) -> Sandbox:
    """Returns the first back end that works, or PRIZEFIGHT_SANDBOX. It also hides the current folder."""
    image = os.environ.get("PRIZEFIGHT_IMAGE") or None
    names, failures = _candidates(image), []
    for name in names:
        try:
            if name in ENGINES:
                return ENGINES[name].of_image(image)
            sandbox = NAMESPACES[name](tuple(path.resolve() for path in (Path.cwd(), *hidden)))
            probe(sandbox)
            return sandbox
        except SandboxError as error:
            failures.append(f"  {name}: {error}".replace("\n", "\n    "))
    hints = [_hint()] if NAMESPACES.keys() & names else []
    hints += ["Containers need Podman or Docker, installed and running."] if ENGINES.keys() & names else []
    summary = "No sandbox works here, and entrants' code never runs without one."
    raise UserError("\n".join([summary, *failures, *hints]))


def _candidates(image: str | None) -> list[str]:
    wanted, known = os.environ.get("PRIZEFIGHT_SANDBOX") or "auto", ["auto", *NAMESPACES, *ENGINES]
    if wanted not in known:
        raise UserError(f"PRIZEFIGHT_SANDBOX: there is no sandbox {wanted!r}. {suggest(wanted, known)}")
    if wanted in NAMESPACES and sys.platform != "linux":
        raise UserError(f"PRIZEFIGHT_SANDBOX: {wanted} needs Linux. Use podman or docker.")
    if wanted != "auto":
        return [wanted]
    return [*NAMESPACES, *ENGINES] if sys.platform == "linux" and not image else [*ENGINES]


def _hint() -> str:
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

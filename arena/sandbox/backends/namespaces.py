"""The two back ends built on Linux namespaces: bubblewrap, and util-linux's unshare."""

import os
import secrets
import sys
import sysconfig
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from arena.guest.children import memory_file
from arena.guest.connection import GuestConnection
from arena.sandbox.backends.launch import find, guest_arguments
from arena.sandbox.backends.layout import Mount, layout
from arena.sandbox.interface import Installation, Spec, as_sandbox_error

ENVIRONMENT = {"PATH": f"{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin"}
SITE_PACKAGES = sysconfig.get_path("purelib")
SWITCH_USER_FLAGS = ("--cap-add", "cap_setuid", "--cap-add", "cap_setgid", "--cap-add", "cap_setpcap")
NEW_ROOT, OVERLAYS = (Path(__file__).with_name(name) for name in ("new_root.py", "overlays.py"))

PassFile = Callable[[str], str]  # hands the child a file with this text, and gives its descriptor's number


@dataclass(frozen=True)
class Namespaces(ABC):
    hidden: tuple[Path, ...] = ()  # host folders that must not show, even if they lie in /usr or in Python
    installation = Installation(ENVIRONMENT["PATH"], sysconfig.get_python_version(), (SITE_PACKAGES,))

    @abstractmethod
    def _launcher(self, mounts: list[Mount], spec: Spec, as_root: bool, pass_file: PassFile) -> list[str]:
        """Returns the command that builds the sandbox and then runs its arguments as the first process."""

    def start(self, program: str, spec: Spec) -> GuestConnection:
        spare = _spare_uid()
        mounts = layout(spec, self.hidden, spare or os.getuid(), spare or os.getgid())
        demote = ["setpriv", "--no-new-privs", "--inh-caps=-all"]
        if spare:
            demote += [f"--reuid={spare}", f"--regid={spare}", "--clear-groups", "--bounding-set=-all"]
        # The environment is set last, so that none of it can affect a program that still has privileges.
        guest = ["env", *guest_arguments(sys.executable, program, spec, ENVIRONMENT)]

        files: list[int] = []
        with ExitStack() as stack, as_sandbox_error("The sandbox did not start"):

            def pass_file(text: str) -> str:
                files.append(memory_file(os.fsencode(text)))
                stack.callback(os.close, files[-1])
                return str(files[-1])

            launcher = [*_overlays(spec, spare), *self._launcher(mounts, spec, bool(spare), pass_file)]
            return GuestConnection([*launcher, *demote, *guest], {"PATH": "/usr/bin:/bin"}, files)


class Bubblewrap(Namespaces):
    name = "bubblewrap"

    def _launcher(self, mounts: list[Mount], spec: Spec, as_root: bool, pass_file: PassFile) -> list[str]:
        command = [find("bwrap"), "--as-pid-1", "--unshare-pid", "--unshare-ipc", "--unshare-uts"]
        command += ["--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev", "--cap-drop", "ALL"]
        command += SWITCH_USER_FLAGS if as_root else ["--unshare-user"]
        command += [] if spec.network else ["--unshare-net"]
        for kind, target, source in mounts:
            command += ["--dir", os.path.dirname(target)]
            match kind:
                case "bind":
                    command += ["--ro-bind", source, target]
                case "view":
                    command += ["--bind", source, target]
                case "link":
                    command += ["--symlink", source, target]
                case "text":
                    command += ["--perms", "0644", "--file", pass_file(source), target]
                case "scratch":
                    command += ["--perms", "1777", "--size", source, "--tmpfs", target]
                case "mask":
                    command += ["--tmpfs", target]
        for target in ("/", "/dev", *(mount.target for mount in mounts if mount.kind == "mask")):
            command += ["--remount-ro", target]
        return [*command, "--"]


class Unshare(Namespaces):
    name = "unshare"

    def _launcher(self, mounts: list[Mount], spec: Spec, as_root: bool, pass_file: PassFile) -> list[str]:
        command = [find("unshare"), "--mount", "--pid", "--fork", "--ipc", "--uts"]
        command += [] if as_root else ["--user", "--map-current-user", "--keep-caps"]
        command += [] if spec.network else ["--net"]
        plan = "\0".join(["host" if spec.network else "own", *(field for mount in mounts for field in mount)])
        return [*command, sys.executable, "-IS", str(NEW_ROOT), pass_file(plan)]


def _overlays(spec: Spec, spare: int | None) -> list[str]:
    """Returns the command that mounts the views of the layers, and then runs its arguments."""
    if not (layers := [*spec.unpacked.values()]):
        return []
    settings = [str(layers[0][0].parents[1]), str(spec.disk_mb * 2**20), str(spare or "")]
    names = (" ".join([parts[0].parent.name, *(part.name for part in parts)]) for parts in layers)
    return [sys.executable, "-IS", str(OVERLAYS), *settings, *names, "--"]


def _spare_uid() -> int | None:
    """Picks a user for this sandbox if we are root. Root has no process limit, and each user has only one."""
    if os.getuid() != 0:
        return None
    first, _, count = map(int, Path("/proc/self/uid_map").read_text().split()[-3:])
    half = min(count, 2**31) // 2
    return first + half + secrets.randbelow(half) if half else None

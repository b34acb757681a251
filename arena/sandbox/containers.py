"""The two back ends built on a container engine: Podman and Docker."""

import csv
import io
import os
import re
import secrets
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import ClassVar, Self

from arena.errors import SandboxError
from arena.sandbox.guest.link import PATIENCE, GuestLost, Link
from arena.sandbox.images import find_image
from arena.sandbox.interface import WORKSPACE, Installation, Spec
from arena.sandbox.launch import GUEST_CODE, accounts, find, guest_arguments
from arena.sandbox.shell import Shell

USERS = range(10_000, 60_000)  # a rootless engine has only 65,536 to give
# A user's cap on processes spans containers, and two may draw one user. So the engine holds the true cap.
SHARED_PROCESSES = 4096
FLAGS = (
    "--rm",
    "--interactive",
    "--pull=never",
    "--init=false",  # the guest must be the first process
    "--log-driver=none",  # a log would keep all that crosses the pipe
    "--no-healthcheck",
    "--stop-signal=SIGKILL",
    "--read-only",
    "--cap-drop=ALL",
    "--security-opt=no-new-privileges",
    "--ipc=private",
    "--hostname=sandbox",
    "--add-host=sandbox:127.0.0.1",
    "--tmpfs=/dev/mqueue:ro",
    "--workdir=/",
    "--entrypoint=env",
)
SURVEY = """
test -w /var/tmp && echo 'the engine leaves /var/tmp writable. If it is Podman, run it as podman' && exit 1
hash git && python -c 'import numpy, pytest, site, sys, sysconfig
print(sys.executable, sysconfig.get_python_version(), *site.getsitepackages(), sep="\\n")'
"""


@dataclass(frozen=True)
class Containers:
    name: ClassVar[str]
    own_flags: ClassVar[tuple[str, ...]] = ()
    own_tmpfs_options: ClassVar[str]  # they give a folder to the user, without which git refuses it

    installation: Installation
    variables: tuple[tuple[str, str], ...]  # the image's own
    python: str = "python"  # found in full once, as a task's PATH may lead to another

    @classmethod
    def of_image(cls, name: str | None) -> Self:
        """With that image, or else the default one, as it is now. Raises SandboxError."""
        image = find_image(cls.name, name)
        unsurveyed = cls(Installation(image.variables["PATH"], "", (), image.id), (*image.variables.items(),))
        try:
            with Shell(unsurveyed) as shell:
                result = shell.run(SURVEY, seconds=PATIENCE)
            if result.exit_code:
                raise SandboxError(result.output.strip().rpartition("\n")[2])
        except SandboxError as error:
            raise SandboxError(
                f"{error}\nThe image {image.name} needs `python` 3.11 or later, numpy, pytest, bash and git."
            ) from None
        python, release, *packages = result.output.splitlines()
        found = replace(unsurveyed.installation, release=release, packages=tuple(packages))
        return replace(unsurveyed, installation=found, python=python)

    def start(self, program: str, spec: Spec) -> Link:
        name, user = f"prizefight-{secrets.token_hex(8)}", secrets.choice(USERS)
        loosely = replace(spec, processes=spec.processes + SHARED_PROCESSES)
        guest = guest_arguments(self.python, program, loosely, dict(self.variables))
        try:
            engine, folder = find(self.name), TemporaryDirectory(prefix="prizefight-")
            shared = {**_written(accounts(user, user), Path(folder.name)), **GUEST_CODE, **spec.shared}
            command = [engine, "run", f"--name={name}", *self._flags(spec, user, shared)]
            return Attachment([*command, str(self.installation.image), *guest], name, folder)
        except (GuestLost, OSError) as error:
            raise SandboxError(f"The sandbox did not start: {error}") from None

    def _flags(self, spec: Spec, user: int, shared: Mapping[str, Path]) -> Iterator[str]:
        yield from (*FLAGS, *self.own_flags)
        yield f"--user={user}:{user}"
        yield f"--network={'host' if spec.network else 'none'}"
        yield f"--pids-limit={spec.processes}"
        options = f"exec,mode=1777,size={spec.disk_mb}m,{self.own_tmpfs_options.format(user=user)}"
        for folder in (WORKSPACE, "/tmp", "/dev/shm", *spec.folders):
            yield f"--tmpfs={folder}:{options}"
        for inner, path in shared.items():
            row = io.StringIO()
            csv.writer(row).writerow(["type=bind", f"source={path.resolve()}", f"target={inner}", "readonly"])
            yield f"--mount={row.getvalue().rstrip()}"


class Podman(Containers):
    name = "podman"
    own_flags = ("--read-only-tmpfs=false", "--pid=private", "--detach-keys=")  # files may hold any bytes
    own_tmpfs_options = "U,notmpcopyup"


class Docker(Containers):
    name = "docker"
    own_tmpfs_options = "uid={user},gid={user}"


class Attachment(Link):
    """A link through an engine's client. Killing the client would not end a guest that hangs."""

    def __init__(self, command: Sequence[str], name: str, folder: TemporaryDirectory[str]) -> None:
        self._removal, self._folder = [command[0], "rm", "--force", name], folder
        super().__init__(command, os.environ)

    def _last_words(self, errors: str) -> str:
        # Docker follows the cause with a pointer to its manual.
        return super()._last_words(re.sub(r"(?m)^.*'docker run --help'.*", "", errors))

    def close(self) -> None:
        if self._errors.closed:
            return
        super().close()
        if self._process.returncode:
            with suppress(subprocess.TimeoutExpired):
                subprocess.run(self._removal, capture_output=True, timeout=PATIENCE)
        self._folder.cleanup()


def _written(texts: Mapping[str, str], folder: Path) -> dict[str, Path]:
    files = {inner: folder / Path(inner).name for inner in texts}
    for inner, file in files.items():
        file.write_text(texts[inner])
        file.chmod(0o644)
    return files

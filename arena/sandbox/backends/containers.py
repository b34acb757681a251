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
from arena.guest.connection import MAX_SILENCE_SECONDS, GuestConnection, GuestLost
from arena.sandbox.backends.images import find_image
from arena.sandbox.backends.launch import GUEST_CODE, accounts, find, guest_arguments
from arena.sandbox.interface import WORKSPACE, Installation, Spec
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
    "--cap-drop=ALL",
    "--security-opt=no-new-privileges",
    "--ipc=private",
    "--hostname=sandbox",
    "--add-host=sandbox:127.0.0.1",
    "--tmpfs=/dev/mqueue:ro",
    "--workdir=/",
)
# What package managers and servers need to own files, change user and listen. None reaches past a container.
ROOTS_POWERS = ("CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "NET_BIND_SERVICE", "SETGID", "SETUID")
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
        unsurveyed = cls(Installation(dict(image.variables)["PATH"], "", (), image.id), image.variables)
        try:
            with Shell(unsurveyed) as shell:
                result = shell.run(SURVEY, seconds=MAX_SILENCE_SECONDS)
            if result.exit_code:
                raise SandboxError(result.output.strip().rpartition("\n")[2])
        except SandboxError as error:
            raise SandboxError(
                f"{error}\nThe image {image.name} needs `python` 3.11 or later, numpy, pytest, bash and git."
            ) from None
        python, release, *packages = result.output.splitlines()
        found = replace(unsurveyed.installation, release=release, packages=tuple(packages))
        return replace(unsurveyed, installation=found, python=python)

    def start(self, program: str, spec: Spec) -> GuestConnection:
        loosely = replace(spec, processes=spec.processes + SHARED_PROCESSES)
        guest = guest_arguments(self.python, program, loosely, dict(self.variables))
        return self.attach(str(self.installation.image), ["env", *guest], spec)

    @classmethod
    def attach(cls, image: str, guest: Sequence[str], spec: Spec, as_root: bool = False) -> GuestConnection:
        """Runs a guest's command as the first process of a new container."""
        name, user = f"prizefight-{secrets.token_hex(8)}", 0 if as_root else secrets.choice(USERS)
        try:
            engine, folder = find(cls.name), None if as_root else TemporaryDirectory(prefix="prizefight-")
            names = _written(accounts(user, user), Path(folder.name)) if folder else {}
            flags = cls._flags(spec, user, {**names, **GUEST_CODE, **spec.shared})
            command = [engine, "run", f"--name={name}", f"--entrypoint={guest[0]}", *flags]
            return Attachment([*command, image, *guest[1:]], name, folder)
        except (GuestLost, OSError) as error:
            raise SandboxError(f"The sandbox did not start: {error}") from None

    @classmethod
    def _flags(cls, spec: Spec, user: int, shared: Mapping[str, Path]) -> Iterator[str]:
        yield from (*FLAGS, *cls.own_flags)
        yield from ["--read-only"] if user else (f"--cap-add={power}" for power in ROOTS_POWERS)
        yield f"--user={user}:{user}"
        yield f"--network={'host' if spec.network else 'none'}"
        yield f"--pids-limit={spec.processes}"
        options = f"exec,mode=1777,size={spec.disk_mb}m,{cls.own_tmpfs_options.format(user=user)}"
        for folder in (*([WORKSPACE, "/tmp"] if user else []), "/dev/shm", *spec.folders):
            yield f"--tmpfs={folder}:{options}"
        for inner, path in shared.items():
            row = io.StringIO()
            csv.writer(row).writerow(["type=bind", f"source={path.resolve()}", f"target={inner}", "readonly"])
            yield f"--mount={row.getvalue().rstrip()}"


class Podman(Containers):
    name = "podman"
    own_flags = (
        "--read-only-tmpfs=false",
        "--pid=private",
        "--http-proxy=false",
        "--tmpfs=/run/secrets:ro,notmpcopyup",  # some systems put the host's subscription keys there
        "--detach-keys=",  # files may hold any bytes
    )
    own_tmpfs_options = "U,notmpcopyup"


class Docker(Containers):
    name = "docker"
    own_tmpfs_options = "uid={user},gid={user}"


class Attachment(GuestConnection):
    """A link through an engine's client. Killing the client would not end a guest that hangs."""

    def __init__(self, command: Sequence[str], name: str, folder: TemporaryDirectory[str] | None) -> None:
        self._removal, self._folder = [command[0], "rm", "--force", name], folder
        super().__init__(command, os.environ)

    def _stderr_tail(self, errors: str) -> str:
        # Docker follows the cause with a pointer to its manual.
        return super()._stderr_tail(re.sub(r"(?m)^.*'docker run --help'.*", "", errors))

    def close(self) -> None:
        if self._errors.closed:
            return
        super().close()
        if self._process.returncode:
            with suppress(subprocess.TimeoutExpired):
                subprocess.run(self._removal, capture_output=True, timeout=MAX_SILENCE_SECONDS)
        if self._folder:
            self._folder.cleanup()


def _written(texts: Mapping[str, str], folder: Path) -> dict[str, Path]:
    files = {inner: folder / Path(inner).name for inner in texts}
    for inner, file in files.items():
        file.write_text(texts[inner])
        file.chmod(0o644)
    return files

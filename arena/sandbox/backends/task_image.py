"""Sandboxes in an image that a task or an objective names. It needs bash, and no Python."""

import json
import os
import threading
from dataclasses import dataclass, replace
from functools import cache

from arena.errors import InfrastructureError, SandboxError
from arena.files.tree import Tree, tree_id
from arena.guest.connection import MAX_SILENCE_SECONDS, GuestConnection
from arena.sandbox.backends.containers import SHARED_PROCESSES, Containers
from arena.sandbox.backends.images import Image, build_image, check_running, inspect_image
from arena.sandbox.backends.launch import ENVIRONMENT
from arena.sandbox.backends.portable_python import PYTHON, RUNTIME, runtime_folder
from arena.sandbox.backends.registry import ENGINES
from arena.sandbox.interface import GUEST_PATH, WORKSPACE, Installation, Spec, share_code
from arena.sandbox.shell import Shell

ENTRYPOINT = "arena/sandbox/image/entrypoint.py"
ROOTS_ENVIRONMENT = {"HOME": "/root", "USER": "root"}

_building: dict[str, threading.Lock] = {}


class MissingImage(InfrastructureError):
    pass


@dataclass(frozen=True)
class ImageSandbox:
    """As strict as any other container, unless it has a `workdir`."""

    engine: type[Containers]
    image: Image
    workdir: str | None = None  # the image's folder to be the workspace of root, who may write anywhere
    keep: frozenset[str] | None = None  # if given, the workdir starts with only these names left in it

    @property
    def name(self) -> str:
        return self.engine.name

    @property
    def installation(self) -> Installation:
        return Installation(dict(self.image.variables)["PATH"], "", (), self.image.id)

    def as_root(self, workdir: str | None = None) -> "ImageSandbox":
        """In that folder, or else the image's own."""
        own = WORKSPACE if self.image.workdir == "/" else self.image.workdir
        return replace(self, workdir=workdir or own)

    def start(self, program: str, spec: Spec) -> GuestConnection:
        own = dict(self.image.variables)
        environment = ENVIRONMENT | ROOTS_ENVIRONMENT | own if self.workdir else own | ENVIRONMENT
        plan = {
            "program": program,
            "environment": {**environment, **spec.environment},
            "workdir": self.workdir,
            "keep": None if self.keep is None else sorted(self.keep),
            "memory_bytes": spec.memory_mb * 2**20,
            "disk_bytes": spec.disk_mb * 2**20,
            "processes": spec.processes + SHARED_PROCESSES,
        }
        shared = {**spec.shared, **share_code(ENTRYPOINT), RUNTIME: runtime_folder()}
        command = [*PYTHON, f"{GUEST_PATH}/{ENTRYPOINT}", json.dumps(plan)]
        return self.engine.attach(self.image.id, command, replace(spec, shared=shared), bool(self.workdir))


@cache
def in_image(name: str) -> ImageSandbox:
    """With the first engine that has the image, as it is now. Raises InfrastructureError."""
    engines = _running_engines(name)
    for engine in engines:
        if image := inspect_image(engine.name, name):
            return _surveyed(ImageSandbox(engine, image))
    raise MissingImage(f"There is no image {name} here. Build it, or run: {engines[0].name} pull {name}")


def in_built_image(recipe: Tree) -> ImageSandbox:
    """The image of a folder with a Dockerfile, which is built if no engine has it."""
    name = f"localhost/prizefight-task:{tree_id(recipe)}"
    with _building.setdefault(name, threading.Lock()):  # tasks may share one
        try:
            return in_image(name)
        except MissingImage:
            build_image(_running_engines(name)[0].name, name, recipe)
        return in_image(name)


def _running_engines(image: str) -> list[type[Containers]]:
    wanted, running, failures = os.environ.get("PRIZEFIGHT_SANDBOX", ""), [], []
    for name in [wanted] if wanted in ENGINES else ENGINES:
        try:
            check_running(name)
            running.append(ENGINES[name])
        except SandboxError as error:
            failures.append(f"{name}: {error}")
    if not running:
        raise InfrastructureError(f"The image {image} needs Podman or Docker ({'; '.join(failures)}).")
    return running


def _surveyed(sandbox: ImageSandbox) -> ImageSandbox:
    try:
        with Shell(sandbox) as shell:
            if (result := shell.run("true", seconds=MAX_SILENCE_SECONDS)).exit_code:
                raise SandboxError(result.output.strip())
    except SandboxError as error:
        raise InfrastructureError(f"The image {sandbox.image.name} can't run bash. {error}") from None
    return sandbox

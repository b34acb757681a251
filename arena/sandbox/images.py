"""Finding the image that containers start from, and building the default one."""

import hashlib
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from arena.errors import SandboxError
from arena.sandbox.launch import find

CONTAINERFILE = Path(__file__).with_name("image") / "Containerfile"
PATH = "/usr/local/bin:/usr/bin:/bin"  # for an image that sets none
ANSWER_SECONDS, BUILD_SECONDS = 60, 3600


@dataclass(frozen=True)
class Image:
    name: str
    id: str  # a name can move to another image during a run
    variables: dict[str, str]


def default_name() -> str:
    return f"localhost/prizefight:{hashlib.sha256(CONTAINERFILE.read_bytes()).hexdigest()[:12]}"


def find_image(engine: str, name: str | None) -> Image:
    """A named image is never pulled. Raises SandboxError."""
    _ask(engine, "version")  # so that an engine that is down is not taken for a missing image
    try:
        return _inspect(engine, name or default_name())
    except SandboxError as error:
        if name:
            raise SandboxError(f"PRIZEFIGHT_IMAGE: {error}\nBuild or pull {name} first.") from None
    print(f"Building the sandbox's image with {engine}. This happens once.", file=sys.stderr)
    recipe = [f"--tag={default_name()}", f"--file={CONTAINERFILE}", str(CONTAINERFILE.parent)]
    try:
        _ask(engine, "build", *recipe, seconds=BUILD_SECONDS)
    except SandboxError as error:
        raise SandboxError(
            f"The image did not build: {error}\nTo see why, run: {engine} build {' '.join(recipe)}"
        ) from None
    return _inspect(engine, default_name())


def _inspect(engine: str, name: str) -> Image:
    found = json.loads(_ask(engine, "image", "inspect", "--", name))[0]
    config = found.get("Config") or {}
    if config.get("Volumes"):
        raise SandboxError(f"{name} has a VOLUME, which would be writable with no cap. Leave it out.")
    variables = dict(entry.partition("=")[::2] for entry in config.get("Env") or ())
    return Image(name, found["Id"], {"PATH": PATH, **variables})


def _ask(engine: str, *arguments: str, seconds: float = ANSWER_SECONDS) -> bytes:
    try:
        done = subprocess.run(
            [find(engine), *arguments], stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SandboxError(str(error)) from None
    if done.returncode:
        raise SandboxError(os.fsdecode(done.stderr).strip().rpartition("\n")[2])
    return done.stdout

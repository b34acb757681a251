"""Finds a command-line agent's program on the host, so that it can be mounted in the sandbox."""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from importlib.metadata import distributions
from itertools import accumulate
from pathlib import Path

from arena.agents.recipes import api_for, recipe_named
from arena.entrant import Entrant
from arena.errors import BadKey
from arena.guest.trees import IGNORED, walk
from arena.ids import identify
from arena.sandbox.backends.layout import SYSTEM
from arena.sandbox.backends.namespaces import ENVIRONMENT
from arena.sandbox.interface import ROOT
from arena.store.database import data_folder

MAX_GIB, MAX_FILES = 16, 1_000_000  # limits for the agent's files, since every run reads them all
FIRST_WORD = re.compile(r"""\s*(?:\w+=\S*\s+)*("[^"$`]+"|'[^']+'|[\w./~@+-]+)(?=\s|$)""")


@dataclass(frozen=True)
class Program:
    command: str  # the command as it is run in the sandbox
    folder: Path  # the folder of the config file
    own: tuple[Path, ...]  # the agent's files
    runtimes: tuple[Path, ...]  # the Python or Node that those files need
    environment: Mapping[str, str] = field(default_factory=dict)  # what its recipe sets
    version: str | None = None

    @property
    def mounts(self) -> tuple[Path, ...]:
        return (*self.own, *self.runtimes)

    def check_hides(self, private: Iterable[Path]) -> None:
        """Raises BadKey if a mount would expose one of these folders, or one that is always private."""
        secret = [path.resolve() for path in (*private, ROOT / "payouts", ROOT / "objectives")]
        for path in map(Path.resolve, self.mounts):
            exposed = [each for each in (self.folder, Path.home(), *secret) if each.is_relative_to(path)]
            exposed += [each for each in secret if path.is_relative_to(each)]
            exposed += [*path.glob("lib*/python*/*-packages/prizefight-*"), *path.glob(".env")]
            if exposed:
                risk = f"{exposed[0]}, which may hold keys, results or hidden tests"
                hint = "Put the agent in a folder of its own."
                raise BadKey("mounts", f"{path} would show the agent {risk}. {hint}")

    def digest(self) -> str:
        """Hashes the agent's files, so the result changes when it is edited or upgraded. Raises BadKey."""
        try:
            totals = accumulate(file.stat().st_size for path in self.own for file in _files(path))
            if any(count > MAX_FILES or size > MAX_GIB * 2**30 for count, size in enumerate(totals, 1)):
                limit = f"the limit of {MAX_GIB} GiB or {MAX_FILES:,} files"
                raise BadKey("mounts", f"the agent's files exceed {limit}. Mount only what it needs.")
            return identify([sorted(_contents(path)) for path in self.own])
        except OSError as error:
            raise BadKey("mounts", f"{error.filename}: {error.strerror}.") from None


def find_program(entrant: Entrant, folder: Path) -> Program:
    """Finds the files that an entrant's command needs. `folder` holds the config file. Raises BadKey."""
    folder, command = folder.resolve(), str(entrant.command)
    recipe = recipe_named(entrant.agent) if entrant.agent else None
    environment = {"PRIZEFIGHT_API": api_for(entrant), **recipe.env} if recipe else {}
    if recipe:  # `command` may give the path of the program, and more of its options
        command = f"{(entrant.command or recipe.program).strip()} {recipe.arguments}"
    own = [_absolute(folder, name) for name in entrant.mounts]
    for path in own:
        if not path.exists():
            raise BadKey("mounts", f"{path}: no such file or folder.")
    version = None
    if (word := FIRST_WORD.match(command)) and (file := _on_host(word[1].strip("'\""), folder)):
        command = command[: word.start(1)] + shlex.quote(str(file)) + command[word.end(1) :]
        own.append(_installation(file))
        version = _version(file)
    elif word and word[1][0].isalpha() and "PATH" not in entrant.env and not _is_command(word[1]):
        hint = f"Install it with: {recipe.install}" if recipe else "Install it, or give its path."
        raise BadKey("agent" if recipe else "command", f"there is no program {word[1]!r}. {hint}")
    command = f"{recipe.prepare}\n{command}".lstrip() if recipe else command
    own = [path for path in dict.fromkeys(own) if not any(other in path.parents for other in own)]
    runtimes = {runtime for path in own for runtime in _runtimes(path) if not _always_mounted(runtime)}
    program = Program(command, folder, tuple(own), tuple(sorted(runtimes)), environment, version)
    program.check_hides([data_folder()])
    return program


def _absolute(folder: Path, name: str) -> Path:
    return Path(os.path.normpath(folder / os.path.expanduser(name)))


def _always_mounted(path: Path) -> bool:
    return any(path.is_relative_to(mounted) for mounted in (*SYSTEM, Path(sys.prefix), Path(sys.base_prefix)))


def _on_host(word: str, folder: Path) -> Path | None:
    """Returns the host file that a command's first word names, or None if the sandbox has it anyway."""
    if "/" not in word and (seen := shutil.which(word, path=ENVIRONMENT["PATH"])):
        word = seen
    found = shutil.which(_absolute(folder, word) if "/" in word else word)
    if found is None:
        return None
    # A virtual environment's python is a link that must not be followed.
    file = Path(found).absolute() if _is_venv(Path(found).parent.parent) else Path(found).resolve()
    ordinary = _always_mounted(file) and _always_mounted(Path(found)) and "node_modules" not in file.parts
    return None if ordinary else file


def _is_command(word: str) -> bool:
    """Says whether bash in the sandbox will know this word, as a program, a builtin or a keyword."""
    command = ["bash", "-c", 'type -- "$0"', word]
    return subprocess.run(command, env={"PATH": ENVIRONMENT["PATH"]}, capture_output=True).returncode == 0


def _is_venv(folder: Path) -> bool:
    return (folder / "pyvenv.cfg").is_file()


def _installation(file: Path) -> Path:
    """Returns the virtual environment or the npm packages that a program belongs to, or else the file."""
    if _is_venv(file.parent.parent):
        return file.parent.parent
    packages = next((parent for parent in reversed(file.parents) if parent.name == "node_modules"), None)
    if packages is None:
        return file
    if (packages.parent / "package.json").exists():  # in a project, its dependencies are beside it
        return packages
    first, second, *_ = file.relative_to(packages).parts
    return packages / first / second if first.startswith("@") else packages / first


def _version(file: Path) -> str | None:
    """Reads the version of the package that a program belongs to. The program is never run on the host."""
    if _is_venv(file.parent.parent):
        folders = [*map(str, file.parent.parent.glob("lib*/python*/site-packages"))]
        owners = (each for each in distributions(path=folders) if file.name in each.entry_points.names)
        return next((each.version for each in owners), None)
    manifests = (folder / "package.json" for folder in file.parents if "node_modules" in folder.parent.parts)
    texts = (path.read_text("utf-8", "replace") for path in manifests if path.is_file())
    found = (re.search(r'"version": *"([\w.+-]{1,40})"', text) for text in texts)
    return next((each[1] for each in (*found, re.fullmatch(r"(\d+\.\d+\.\d+)", file.name)) if each), None)


def _runtimes(path: Path) -> Iterator[Path]:
    if _is_venv(path) and (home := re.search("(?m)^home = (.+)", (path / "pyvenv.cfg").read_text())):
        yield from (part for name in ("bin", "lib") if (part := Path(home[1]).parent / name).exists())
    if "node_modules" in path.parts and (node := shutil.which("node")):
        yield Path(node).resolve()


def _files(path: Path) -> Iterator[Path]:
    found = map(Path, walk(str(path), IGNORED)) if path.is_dir() else [path.resolve()]
    return (file for file in found if file.is_file() and not file.is_symlink())


def _contents(path: Path) -> Iterator[tuple[str, str]]:
    for file in _files(path):
        with file.open("rb") as data:
            name = str(file.relative_to(path)) if path.is_dir() else ""
            yield name, hashlib.file_digest(data, "sha256").hexdigest()

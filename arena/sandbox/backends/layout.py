"""Decides what the file system of a namespace sandbox holds."""

import compileall
import os
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from arena.sandbox.backends.launch import GUEST_CODE, accounts
from arena.sandbox.interface import GUEST_PATH, ROOT, WORKSPACE, Spec

SYSTEM = tuple(map(Path, ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")))
NOT_PROGRAMS = tuple(map(Path, ("/usr/src", "/usr/local/src", "/usr/local/etc")))
SETTINGS = ("alternatives", "ld.so.cache", "java*", "maven/m2.conf", "maven/logging", "ssl/openssl.cnf")
NETWORK_SETTINGS = ("resolv.conf", "hosts", "nsswitch.conf", "ssl/certs", "pki/tls/certs", "pki/ca-trust")
PYTHON_PARTS = ("bin", "lib", "lib64", "include", "pyvenv.cfg")
PACKAGES = ("arena", "objectives", "payouts", "tui")


class Mount(NamedTuple):
    kind: Literal["bind", "link", "text", "scratch", "view", "mask"]
    target: str
    source: str = ""  # a host path, a link's target, a file's text, or a size in bytes


def layout(spec: Spec, hidden: tuple[Path, ...], uid: int, gid: int) -> list[Mount]:
    """Returns the mounts in order, so that each one comes after the mounts that contain it."""
    texts = accounts(uid, gid)
    if not spec.network:
        texts["/etc/hosts"] = "127.0.0.1 localhost sandbox\n::1 localhost\n"
    shared = {**GUEST_CODE, **spec.shared}
    for inner, path in shared.items():
        if inner.startswith(GUEST_PATH):
            _compile(path)
    folders = (WORKSPACE, "/tmp", "/dev/shm", *spec.folders)
    mounts = [
        *(Mount("scratch", f, str(spec.disk_mb * 2**20)) for f in folders if f not in spec.unpacked),
        *(
            Mount("view", f, f"{parts[0].parents[1]}/views/{n}/view")
            for n, (f, parts) in enumerate(spec.unpacked.items())
        ),
        *_programs(hidden),
        *_settings(NETWORK_SETTINGS if spec.network else ()),
        *(Mount("text", path, text) for path, text in texts.items()),
        *(Mount("bind", inner, str(path.resolve())) for inner, path in shared.items()),
        *(Mount("link", link, target) for link, target in spec.links.items()),
    ]
    return sorted(mounts, key=lambda mount: mount.target.count("/"))


@cache
def _compile(guest_code: Path) -> None:
    """A sandbox can read bytecode but not write it, and not every installer leaves any."""
    compileall.compile_dir(guest_code, maxlevels=0, quiet=2)


def _settings(patterns: Iterable[str]) -> Iterator[Mount]:
    for pattern in patterns:
        yield from (Mount("bind", str(p), str(p.resolve())) for p in Path("/etc").glob(pattern) if p.exists())


@cache
def _programs(hidden: tuple[Path, ...]) -> list[Mount]:
    """Mounts the system's programs and this Python, and hides any private folder among them."""
    python = Path(sys.executable)
    prefixes = {Path(sys.prefix), Path(sys.base_prefix), Path(sys.base_prefix).resolve()}
    shown = [*SYSTEM, *(prefix / part for prefix in prefixes for part in PYTHON_PARTS)]
    links = [Mount("link", str(path), os.readlink(path)) for path in SYSTEM if path.is_symlink()]
    linked = {Path(link.target) for link in links}
    binds = {path: path.resolve() for path in shown if path.exists() and path not in linked}

    private = {path.resolve() for path in (*hidden, *NOT_PROGRAMS, *_own_files(prefixes)) if path.is_dir()}
    wanted = [Mount("bind", str(target), str(source)) for target, source in binds.items()]
    wanted += [
        Mount("mask", str(target / path.relative_to(source)))
        for target, source in binds.items()
        for path in private
        if source in path.parents and path not in binds.values()
    ]
    wanted += [Mount("link", str(link), str(python.resolve())) for link in _chain_of_links(python)]

    # A mask is needed only inside a visible folder, and a bind only where the path is not visible yet.
    placed = {Path(link.target): link for link in links}
    for mount in sorted(set(wanted), key=lambda mount: (mount.target.count("/"), mount)):
        around = next((placed[parent] for parent in Path(mount.target).parents if parent in placed), None)
        if (mount.kind == "mask") == (around is not None and around.kind != "mask"):
            placed[Path(mount.target)] = mount
    return [*placed.values(), *_settings(SETTINGS)]


def _own_files(prefixes: Iterable[Path]) -> Iterator[Path]:
    """Yields every copy of Prizefight. A copy holds hidden tests and strong bots, and RECORD lists hashes."""
    records = [path for prefix in prefixes for path in prefix.glob("lib*/python*/*-packages/prizefight-*")]
    yield from records
    for folder in {ROOT, *(record.parent for record in records)}:
        yield from (folder / package for package in PACKAGES)


def _chain_of_links(path: Path) -> Iterator[Path]:
    while path.resolve() != path:
        yield path
        if not path.is_symlink():
            return
        path = Path(os.path.normpath(path.parent / path.readlink()))

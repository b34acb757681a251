"""The Python that guest programs run on in a foreign image, which may have an old one or none."""

import os
import platform
import threading
from pathlib import Path
from tempfile import TemporaryDirectory

from arena.errors import InfrastructureError
from arena.files.tree import MAX_FOLDER_BYTES, content_id
from arena.guest.trees import Tree, Unsaveable, write_tree
from arena.ids import identify
from arena.sandbox.backends.registry import choose_sandbox
from arena.sandbox.shell import Shell

RUNTIME = "/.prizefight"  # at the top, as root could rename a folder above it
PYTHON = (
    *(f"{RUNTIME}/bin/loader", "--library-path", f"{RUNTIME}/libraries"),
    *(f"{RUNTIME}/bin/python", "-I", "-S", "-B", "-X", "utf8"),
)
PACKER = Path(__file__).parents[1] / "image" / "pack_python.py"

_packing = threading.Lock()


def runtime_folder() -> Path:
    """It is copied once from an ordinary sandbox, which has a Python for Linux whatever the host is."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "prizefight"
    folder = cache / f"python-{identify(content_id(PACKER.read_bytes()), platform.machine())}"
    with _packing:
        try:
            if not folder.exists():
                cache.mkdir(parents=True, exist_ok=True)
                with TemporaryDirectory(dir=cache) as scratch:
                    write_tree(staged := f"{scratch}/python", _packed())
                    for path in (Path(staged), *Path(staged).rglob("*")):
                        path.chmod(0o755)  # for a container's user, whatever the umask
                    os.rename(staged, folder)
        except OSError as error:
            if not folder.exists():  # or else another process was first
                hint = "Name another folder in XDG_CACHE_HOME."
                raise InfrastructureError(f"{cache}: {error.strerror}. {hint}") from None
    return folder


def _packed() -> Tree:
    with Shell(choose_sandbox()) as shell:
        result = shell.run("python -IS -", seconds=600, stdin=PACKER.read_bytes(), max_output=1000)
        try:
            if result.exit_code:
                raise Unsaveable(result.output.strip())
            return shell.get(2 * MAX_FOLDER_BYTES, ignored=())
        except Unsaveable as error:
            raise InfrastructureError(f"Python could not be copied for use in images: {error}") from None

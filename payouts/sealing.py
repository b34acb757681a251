"""Python files that behave as they did, and whose text and bytecode tell a test nothing."""

import base64
import zlib
from collections.abc import Collection
from pathlib import Path

from arena.files import LINK, File, Tree
from arena.templates import render

LOADER = Path(__file__).parent / "sealed.py.txt"


def seal(tree: Tree, paths: Collection[str], salt: str) -> Tree:
    """Each becomes a loader of its compressed self, which moves every line and salts every function."""
    return {
        path: _sealed(file, salt) if path in paths and path.endswith(".py") and file.mode != LINK else file
        for path, file in tree.items()
    }


def _sealed(file: File, salt: str) -> File:
    shebang = file.data.partition(b"\n")[0] + b"\n" if file.data.startswith(b"#!") else b""
    payload = base64.b64encode(zlib.compress(file.data)).decode()
    return File(shebang + render(LOADER, payload=payload, salt=salt).encode(), file.mode)

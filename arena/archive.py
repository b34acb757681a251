"""Taking a folder out of a tree of files, and packing one for a script's standard input."""

import io
import tarfile

from arena.files import LINK, Tree


def below(tree: Tree, folder: str) -> Tree:
    return {
        path.removeprefix(f"{folder}/"): file for path, file in tree.items() if path.startswith(f"{folder}/")
    }


def to_tar(tree: Tree) -> bytes:
    """Links are left out."""
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for path, file in tree.items():
            if file.mode != LINK:
                entry = tarfile.TarInfo(path)
                entry.size, entry.mode = len(file.data), file.mode & 0o777
                tar.addfile(entry, io.BytesIO(file.data))
    return archive.getvalue()

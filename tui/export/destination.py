"""Writes a file or a folder completely or not at all, and never over something else."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from arena.errors import UserError


@contextmanager
def _draft(path: Path) -> Iterator[Path]:
    """Yield a temporary path beside `path`, and rename it to `path` once it is complete."""
    target = path.resolve()
    scratch = target.parent / f".prizefight-{secrets.token_hex(4)}"
    try:
        scratch.mkdir(parents=True)
        yield scratch / "draft"
        (scratch / "draft").replace(target)
    except OSError as error:
        raise UserError(f"{path}: it can't be written: {error.strerror or error}.") from None
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def check_file(path: Path, suffix: str, force: bool) -> None:
    if path.suffix.lower() != suffix:
        raise UserError(f"{path}: give it a name that ends in {suffix}.")
    if path.exists() and not force:
        raise UserError(f"{path}: it exists already. Choose another name, or add --force to replace it.")


def write_file(path: Path, text: str) -> None:
    with _draft(path) as draft:
        draft.write_text(text, "utf-8")


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    if path.exists():
        raise UserError(f"{path}: it exists already. Name a new folder.")
    with _draft(path) as draft:
        draft.mkdir()
        yield draft

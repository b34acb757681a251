"""Writing a suite whole or not at all."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from arena.errors import UserError
from payouts.suite import Suite, find_suite


@dataclass(frozen=True)
class Draft:
    id: str
    settings: Mapping[str, str | float | list[str]]  # for task.toml
    files: Mapping[str, str]


def write_suite(folder: Path, drafts: Iterable[Draft], note: str) -> Suite:
    """It is built beside its place, read back as a suite, and only then moved there."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(f"{folder}: it exists already, and was left as it is. Name a new folder.")
    drafts = list(drafts)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder.parent, prefix=".importing-") as scratch:
            (staged := Path(scratch, "suite")).mkdir()
            (staged / "suite.toml").write_text(_toml({"note": note}), "utf-8")
            for draft in drafts:
                task = staged / (re.sub(r"[^\w-]+", "-", draft.id).strip("_-") or "task")
                while task.exists():
                    task = task.with_name(f"{task.name}+")
                for name, text in {
                    "task.toml": _toml({"id": draft.id, **draft.settings}),
                    **draft.files,
                }.items():
                    (task / name).parent.mkdir(parents=True, exist_ok=True)
                    (task / name).write_text(text, "utf-8", errors="replace")
            suite = find_suite(str(staged))
            staged.rename(folder)
    except OSError as error:
        raise UserError(f"{folder}: {error.strerror}.") from None
    return suite


def _toml(settings: Mapping[str, object]) -> str:
    return "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in settings.items())

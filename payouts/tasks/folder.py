"""Reading the files of a task's folder."""

from collections.abc import Iterable
from pathlib import Path

from arena.errors import UserError
from arena.files.toml import TomlFile, read_text
from arena.files.tree import Tree, read_folder
from arena.guest.trees import IGNORED, walk
from payouts.tasks.task import TaskSettings

MAX_TEXT_BYTES, MAX_PATCH_BYTES, MAX_BUGS = 2**20, 16 * 2**20, 50
MAX_SUITE_BYTES = 2 * 2**30  # a suite is held in memory whole


def check_size(suite: Path, folders: Iterable[Path], hint: str) -> None:
    """Refuses a suite that is too large, without opening a file. A folder counts once."""
    roots, size = {folder.resolve() for folder in folders if folder.is_dir()}, 0
    try:
        for root in (root for root in roots if roots.isdisjoint(root.parents)):
            for entry in walk(str(root), IGNORED):
                size += entry.stat().st_size if entry.is_file(follow_symlinks=False) else 0
                if size > MAX_SUITE_BYTES:
                    limit = f"{MAX_SUITE_BYTES // 2**30} GiB"
                    raise UserError(f"{suite}: its tasks hold more than the limit of {limit}. {hint}")
    except OSError as error:
        raise UserError(f"{error.filename}: {error.strerror}.") from None


def read_brief(folder: Path) -> str:
    if not (brief := read_text(folder / "brief.md", MAX_TEXT_BYTES).strip()):
        raise UserError(f"{folder / 'brief.md'}: the file is empty.")
    return brief


def read_hidden(folder: Path) -> Tree:
    return read_folder(folder / "hidden") if (folder / "hidden").exists() else {}


def read_patch(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_PATCH_BYTES:
            raise UserError(f"{path}: the file is larger than the limit of {MAX_PATCH_BYTES // 2**20} MiB.")
        return path.read_bytes()
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}.") from None


def read_planted(file: TomlFile, settings: TaskSettings) -> dict[str, bytes]:
    """The patches in bugs/ and rewrites/, by their paths."""
    folder = file.path.parent
    if settings.grading != "bugs":
        if any(folder.glob("bugs/*.patch")):
            raise file.error([], 'there are patches in bugs/. Add grading = "bugs", or remove them.')
        return {}
    if listed := settings.model_fields_set & {"fail_to_pass", "pass_to_pass", "must_fail"}:
        raise file.error([min(listed)], "the tests that count are the entrant's. Remove this key.")
    if (folder / "hidden").exists():
        raise UserError(f"{folder / 'hidden'}: the tests that count are the entrant's. Remove this folder.")
    bugs, rewrites = (sorted(folder.glob(f"{part}/[!._]*")) for part in ("bugs", "rewrites"))
    if not bugs or max(len(bugs), len(rewrites)) > MAX_BUGS:
        raise UserError(f"{folder}: it needs 1 to {MAX_BUGS} patches in bugs/, and no more in rewrites/.")
    if stray := [path for path in (*bugs, *rewrites) if path.suffix != ".patch"]:
        raise UserError(f"{stray[0]}: end its name with .patch, or start it with _ to skip it.")
    return {f"{path.parent.name}/{path.name}": read_patch(path) for path in (*bugs, *rewrites)}

"""Reads a suite, which is a folder of task folders."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from arena.errors import BadKey, UserError, file_errors, suggest
from arena.files.toml import Settings, TomlFile
from arena.files.tree import HashedTree, read_folder
from arena.guest.trees import IGNORED, walk
from payouts.tasks.settings import read_settings
from payouts.tasks.sources import Commit, Folder, Source, has_commit, is_url, without_tasks
from payouts.tasks.task import Task, TaskSettings

BUNDLED = {name: Path(__file__).parents[1] / "bundled" / name for name in ("starter", "checkpoints")}
DEFAULT_USD = 100.0  # for a task whose source gives no price
MAX_SUITE_BYTES = 2 * 2**30  # the whole of a suite is held in memory


class SuiteSettings(Settings):
    """Holds the keys of suite.toml, which is optional."""

    note: str | None = None


@dataclass(frozen=True)
class Suite:
    name: str
    folder: Path
    note: str | None
    tasks: list[Task]


def find_suite(name: str, beside: Path = Path()) -> Suite:
    """Reads the bundled suite of this name, or else the folder of this name."""
    folder = BUNDLED.get(name) or beside / Path(name).expanduser()
    if not folder.is_dir():
        raise BadKey("suites", f"{folder} is neither a folder nor a bundled suite. {suggest(name, BUNDLED)}")
    if (folder / "task.toml").exists():
        raise UserError(f"{folder}: this is one task. Name the folder that holds it.")
    toml = folder / "suite.toml"
    note = TomlFile.read(toml).parse(SuiteSettings).note if toml.exists() else None
    paths = [path for path in sorted(folder.iterdir()) if path.is_dir() and path.name[0] not in "._"]
    if not paths:
        raise UserError(f"{folder}: there are no task folders in it.")
    described = [*map(_read_settings, paths)]
    hint = "Let them share a `repo`, give them `git` and `commit`, or take some out."
    check_size(folder, [*paths, *(_repo_folder(file, settings) for file, settings in described)], hint)

    tasks, owners = list[Task](), dict[str, Path]()
    read_repo = cache(_read_repo)  # tasks may share a codebase
    for file, settings in described:
        own = settings.read_tasks(file, _source(file, settings, read_repo))
        for id in (settings.id or file.path.parent.name, *(task.name for task in own)):
            if (other := owners.setdefault(id, file.path)) != file.path:
                raise UserError(f"{file.path}: the id {id!r} is that of {other.parent} too.")
        tasks += own
    return Suite(folder.resolve().name, folder, note, tasks)


def check_size(suite: Path, folders: Iterable[Path], hint: str) -> None:
    """Refuses a suite that is too large, without opening a file. Each folder is counted once."""
    roots, size = {folder.resolve() for folder in folders if folder.is_dir()}, 0
    with file_errors():
        for root in (root for root in roots if roots.isdisjoint(root.parents)):
            for entry in walk(str(root), IGNORED):
                size += entry.stat().st_size if entry.is_file(follow_symlinks=False) else 0
                if size > MAX_SUITE_BYTES:
                    limit = f"{MAX_SUITE_BYTES // 2**30} GiB"
                    raise UserError(f"{suite}: its tasks hold more than the limit of {limit}. {hint}")


def _read_repo(folder: Path) -> Folder:
    files = without_tasks(read_folder(folder))
    return Folder(HashedTree(files))


def _read_settings(folder: Path) -> tuple[TomlFile, TaskSettings]:
    if not (folder / "task.toml").exists():
        raise UserError(f"{folder}: it has no task.toml. Add one, or start its name with _ to skip it.")
    file = TomlFile.read(folder / "task.toml")
    return file, read_settings(file)


def _source(file: TomlFile, settings: TaskSettings, read_repo: Callable[[Path], Folder]) -> Source | None:
    if settings.git and settings.commit and not settings.repo:
        for place in [settings.git] if isinstance(settings.git, str) else settings.git:
            clone = file.path.parent / Path(place).expanduser()
            if is_url(place) or has_commit(clone, settings.commit):
                return Commit.of(place if is_url(place) else clone, settings.commit, settings.subfolder)
        hint = "Clone the repository there with its whole history, or add its URL to `git`."
        raise file.error(["commit"], f"{clone} has no such commit. {hint}")
    if settings.git or settings.commit or settings.subfolder:
        key = "git" if settings.git else "commit" if settings.commit else "subfolder"
        raise file.error([key], "give `git` and `commit` together, and no `repo`.")
    return read_repo(repo) if (repo := _repo_folder(file, settings)).exists() else None


def _repo_folder(file: TomlFile, settings: TaskSettings) -> Path:
    folder = file.path.parent
    repo = (folder / (settings.repo or "repo")).resolve()
    if folder.resolve().is_relative_to(repo):
        raise file.error(["repo"], "this folder holds the task itself, with its answers. Move the suite out.")
    if settings.repo and not repo.is_dir():
        raise file.error(["repo"], f"there is no folder {repo}.")
    return repo

"""Reading a suite: a folder of task folders."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from arena.errors import BadKey, UserError
from arena.files.toml import Settings, TomlFile
from arena.files.tree import read_folder, tree_id
from arena.words import suggest
from payouts.tasks.folder import check_size
from payouts.tasks.settings import read_settings
from payouts.tasks.sources import Commit, Folder, Source, is_url, missing_commits, without_tasks
from payouts.tasks.task import Task, TaskSettings

BUNDLED = {name: Path(__file__).parents[1] / "bundled" / name for name in ("starter", "checkpoints")}


class SuiteSettings(Settings):
    """suite.toml, which is optional."""

    note: str | None = None


@dataclass(frozen=True)
class Suite:
    name: str
    folder: Path
    note: str | None
    tasks: list[Task]


def find_suite(name: str, beside: Path = Path()) -> Suite:
    """A bundled suite by its bare name, or else a folder."""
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


def _read_repo(folder: Path) -> Folder:
    return Folder(tree_id(files := without_tasks(read_folder(folder))), files)


def _read_settings(folder: Path) -> tuple[TomlFile, TaskSettings]:
    if not (folder / "task.toml").exists():
        raise UserError(
            f"{folder}: it has no task.toml. Add one, or start the folder's name with _ to skip it."
        )
    file = TomlFile.read(folder / "task.toml")
    return file, read_settings(file)


def _source(file: TomlFile, settings: TaskSettings, read_repo: Callable[[Path], Folder]) -> Source | None:
    folder = file.path.parent
    if settings.git and settings.commit and not settings.repo:
        if is_url(settings.git):
            return Commit(settings.git, settings.commit)
        if missing_commits(clone := folder / Path(settings.git).expanduser(), [settings.commit]):
            raise file.error(["commit"], f"{clone} has no such commit. Fetch it.")
        return Commit(clone, settings.commit)
    if settings.git or settings.commit:
        raise file.error(
            ["git" if settings.git else "commit"], "give `git` and `commit` together, and no `repo`."
        )
    return read_repo(repo) if (repo := _repo_folder(file, settings)).exists() else None


def _repo_folder(file: TomlFile, settings: TaskSettings) -> Path:
    folder = file.path.parent
    repo = (folder / (settings.repo or "repo")).resolve()
    if folder.resolve().is_relative_to(repo):
        raise file.error(
            ["repo"], "this folder holds the task itself, answers and all. Move the suite out of it."
        )
    if settings.repo and not repo.is_dir():
        raise file.error(["repo"], f"there is no folder {repo}.")
    return repo

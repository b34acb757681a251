"""Reading a suite: a folder of task folders."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from arena.errors import BadKey, UserError
from arena.files.toml import Settings, TomlFile, read_text
from arena.files.tree import read_folder, tree_id
from arena.ids import natural
from arena.words import suggest
from payouts.tasks.checkpoints import CheckpointSettings, checkpoint_settings, read_milestones
from payouts.tasks.folder import MAX_TEXT_BYTES, check_size, read_brief, read_hidden, read_patch, read_planted
from payouts.tasks.settings import read_recipe, with_rules
from payouts.tasks.sources import Commit, Folder, Source, is_url, missing_commits, without_tasks
from payouts.tasks.task import FREELANCE_KEYS, MANAGER_KEYS, Task, TaskSettings

BUNDLED = {name: Path(__file__).parents[1] / "bundled" / name for name in ("starter", "checkpoints")}
MAX_PROPOSALS = 26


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
        repo = _source(file, settings, read_repo)
        if isinstance(settings, CheckpointSettings):
            own = read_milestones(file.path.parent, settings, repo, read_recipe(file, settings))
        else:
            own = [_read_task(file, settings, repo)]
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
    return file, checkpoint_settings(file) or file.parse(TaskSettings)


def _read_task(file: TomlFile, settings: TaskSettings, repo: Source | None) -> Task:
    folder, manager = file.path.parent, settings.kind == "manager"
    if foreign := settings.model_fields_set & (FREELANCE_KEYS if manager else MANAGER_KEYS):
        raise file.error([min(foreign)], f"a {settings.kind} task has no such key. Remove it.")
    brief, patch = read_brief(folder), folder / "solution.patch"
    recipe = {} if manager else read_recipe(file, settings)
    if not manager and repo is None and not (settings.image or recipe):
        raise file.error([], "there is no repo/ folder. Add one, or give `repo`, or `git` and `commit`.")
    if not manager and settings.grading not in ("harbor", "swelancer") and not patch.exists():
        raise file.error([], "there is no solution.patch. Add one: it shows which tests count.")
    return Task(
        name=settings.id or folder.name,
        folder=folder,
        settings=settings,
        brief=with_rules(brief, settings.scope, settings.lint),
        repo=repo,
        hidden=read_hidden(folder),
        solution=read_patch(patch) if patch.exists() else b"",
        proposals=_proposals(file, settings) if manager else {},
        planted=read_planted(file, settings),
        recipe=recipe,
    )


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


def _proposals(file: TomlFile, settings: TaskSettings) -> dict[str, str]:
    folder = file.path.parent / "proposals"
    paths = {path.stem: path for path in folder.glob("[!.]*.md")}
    if not 2 <= len(paths) <= MAX_PROPOSALS:
        raise UserError(f"{folder}: a manager task needs 2 to {MAX_PROPOSALS} proposals, each a .md file.")
    order = settings.order or sorted(paths, key=natural)
    if sorted(order) != sorted(paths):
        raise file.error(["order"], f"list each proposal once: {', '.join(sorted(paths))}.")
    if (answer := str(settings.answer)) not in paths:
        problem = "this key is missing." if settings.answer is None else f"there is no proposal {answer!r}."
        raise file.error(["answer"], f"{problem} Choose from: {', '.join(order)}.")
    return {name: read_text(paths[name], MAX_TEXT_BYTES) for name in order}

"""Reading an objective's folder. It is read once, so that an edit during a run changes nothing."""

import os
import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from arena.errors import UserError
from arena.files.git import git
from arena.files.toml import MAX_BYTES, Settings, TomlFile, read_text
from arena.files.tree import Tree, read_folder, subtree
from arena.guest.trees import IGNORED
from arena.ids import check_name
from arena.sandbox.backends.images import check_image_name
from arena.tournament.objective import MAX_PLAYERS

MANIFEST = "objective.toml"
KEYS_OF_RUN = {"restore", "tolerance", "score_tolerance", "log_scale", "python_only"}
LEFT_OUT = IGNORED | {".prizefight", "prizefight.toml", ".env"}  # wherever they lie
# Editors and file managers leave these unasked, and they must not make it another objective.
LITTER = re.compile(r"\.DS_Store|Thumbs\.db|desktop\.ini|\..+\.sw[op]|\.#.+|.+~|.+:Zone\.Identifier")


def _check_command(command: str) -> str:
    if not command.strip() or "\0" in command or len(command) > 10_000:
        raise ValueError("write a shell command, of at most 10,000 characters.")
    return command


Command = Annotated[str, AfterValidator(_check_command)]


class Manifest(Settings):
    run: Command | None = None
    referee: Command | None = None
    better: Literal["lower", "higher"] | None = None
    repo: str = "repo"
    image: Annotated[str, AfterValidator(check_image_name)] | None = None
    build: Command | None = None
    gate: Command | None = None
    protect: list[str] = Field(default_factory=list)
    restore: Command | None = None
    player: Command | None = None  # it starts an entrant's program for a referee
    python_only: bool = False
    packages: list[Annotated[str, Field(pattern=r"^\w+$")]] = Field(default_factory=list)
    seconds: float = Field(10.0, gt=0, le=3600)  # of CPU, for one case or game
    memory_mb: int = Field(2048, ge=256, le=2**20)
    tolerance: float = Field(0.05, ge=0, le=1)
    score_tolerance: float = Field(0.0, ge=0, le=1)
    log_scale: bool = False
    max_games: int | None = Field(None, gt=0)
    max_players: int | None = Field(None, ge=2, le=MAX_PLAYERS)

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.run is None) == (self.referee is None):
            raise ValueError('give either run = "COMMAND", with a judge.py, or referee = "COMMAND".')
        if self.run and self.better is None:
            raise ValueError('say which scores win: add better = "lower" or better = "higher".')
        if self.referee and (extra := self.model_fields_set & KEYS_OF_RUN):
            raise ValueError(f"`{min(extra)}` goes with `run`, not with `referee`. Remove it.")
        if self.player and not self.referee:
            raise ValueError("`player` goes with `referee`, not with `run`. Remove it.")
        if self.packages and not self.python_only:
            raise ValueError("`packages` lists the exceptions to `python_only`. Add that, or remove it.")
        if self.protect and not self.gate:
            raise ValueError("`protect` names files of a gate. Add a `gate`, or remove it.")
        return self


@dataclass(frozen=True)
class Contents:
    name: str
    folder: Path
    settings: Manifest
    brief: str = field(repr=False)
    starter: Tree = field(repr=False)
    private: Tree = field(repr=False)  # the judge or the referee, with its data
    reference: Tree = field(repr=False)  # what the `reference` baseline lays over its codebase

    @property
    def judge_files(self) -> Tree:
        """A judge may run the reference or the objective's own starter, to find the right answer."""
        own = {"reference": self.reference, "repo": self.starter if self.settings.repo == "repo" else {}}
        return {f"{name}/{path}": file for name, tree in own.items() for path, file in tree.items()} | {
            **self.private
        }


def read_contents(given: Path) -> Contents:
    folder = given.resolve()
    if not (folder / MANIFEST).is_file():
        cause = f"it has no {MANIFEST}" if folder.is_dir() else "no such folder"
        hint = "`prizefight init --objective DIR` writes an objective to start from."
        raise UserError(f"{given}: {cause}. {hint}")
    try:
        check_name(folder.name)
    except ValueError as error:
        raise UserError(f"{given}: rename the folder, as {error}") from None
    file = TomlFile.read(given / MANIFEST)
    settings = file.parse(Manifest)
    repo = (folder / os.path.expanduser(settings.repo)).resolve()
    if not repo.is_dir() or repo == folder:
        problem = f"{given / settings.repo} must be another folder, with the starting codebase."
        raise file.error(["repo"], problem)
    if settings.run and not (folder / "judge.py").is_file():
        raise UserError(f"{given}: it has no judge.py. Write one that defines case and score.")
    for judge in (given / "judge.py", given / "practice/judge.py"):
        if settings.run and judge.is_file():
            _check_syntax(judge)
    if not (brief := read_text(given / "brief.md", MAX_BYTES)).strip():
        raise UserError(f"{given / 'brief.md'}: the file is empty. State the goal in it.")
    results = Path(os.environ.get("PRIZEFIGHT_DATA") or folder / ".prizefight").resolve()
    files = read_files(folder, [repo, results])
    for path, script in files.items():
        if path.endswith(".sh") and path in (settings.referee or "") and b"\r\n" in script.data:
            raise UserError(f"{given / path}: a shell can't run Windows line endings. Save it with LF.")
    # A repo/ of the objective's own is taken as it is, wherever the objective has been installed.
    checkouts = [repo] if folder in repo.parents else [repo, *repo.parents]
    ignored = _ignored_by_git(repo) if any((path / ".git").exists() for path in checkouts) else []
    starter, reference = read_files(repo, [results, *ignored]), subtree(files, "reference")
    not_private = {MANIFEST, "brief.md", *(f"reference/{path}" for path in reference)}
    private = {path: file for path, file in files.items() if path not in not_private}
    return Contents(folder.name, folder, settings, brief, starter, private, reference)


def _check_syntax(path: Path) -> None:
    """It is compiled and thrown away: a judge runs only in its sandbox."""
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(read_text(path, MAX_BYTES), path, "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:  # the last two, from deep nesting
        line, cause = getattr(error, "lineno", None), getattr(error, "msg", None) or "it can't be parsed"
        raise UserError(f"{path}{f':{line}' if line else ''}: not valid Python: {cause}. Mend it.") from None


def read_files(folder: Path, without: Iterable[Path] = ()) -> Tree:
    """Reads a folder, but never opens the keys, the results or the other objectives that are inside it."""
    skipped = set(without)

    def skip(entry: os.DirEntry[str]) -> bool:
        path = Path(entry)
        is_objective = entry.is_dir(follow_symlinks=False) and (path / MANIFEST).is_file()
        return is_objective or path.name in LEFT_OUT or bool(LITTER.fullmatch(path.name)) or path in skipped

    return dict(sorted(read_folder(folder, skip).items()))


def _ignored_by_git(repo: Path) -> list[Path]:
    """Lists what git ignores in the user's own checkout, so that keys and build products stay behind."""
    if not (repo / ".git").exists() and git(repo.parent, "check-ignore", "--", repo.name, ok=(0, 1, 128)):
        return []  # the checkout around it ignores the whole folder, so its rules do not apply
    listed = git(repo, "ls-files", "-zoi", "--exclude-standard", "--directory")
    return [repo / os.fsdecode(path) for path in listed.split(b"\0") if path]

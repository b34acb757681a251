"""A task's repository comes from a folder or from a commit. This module reads both."""

import posixpath
import re
import shutil
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from arena.errors import InfrastructureError, UserError
from arena.files.git import Blobs, git, read_commit
from arena.files.tree import HashedTree, Tree, parents, text_file, text_of
from arena.ids import identify
from arena.sandbox.layers import layer_for
from arena.store.database import data_folder

MAX_LATEST = 4
_cloning, _reading = threading.Lock(), threading.Lock()
_latest: dict["Commit", tuple[HashedTree, Blobs]] = {}  # the commits that were read last


@dataclass(frozen=True)
class Folder:
    files: HashedTree

    @property
    def id(self) -> str:
        return self.files.id

    def read(self) -> HashedTree:
        return self.files


@dataclass(frozen=True)
class Commit:
    """Reads a commit's files, without history. It does so late, as a suite may name hundreds of commits."""

    source: Path | str  # a clone, or a URL
    id: str  # as git names it: a commit, or a commit and one of its folders with a colon between them

    @classmethod
    def of(cls, source: Path | str, commit: str, folder: str | None = None) -> "Commit":
        return cls(source, f"{commit}:{folder}" if folder else commit)

    @property
    def name(self) -> str:
        """Names the repository for a report, without its host or the folders above it."""
        if isinstance(self.source, Path):
            return self.source.resolve().name.removesuffix(".git")
        path = (
            re.sub(r"^(\w+://[^/]*|[^/:]*:)", "", self.source)
            .partition("?")[0]
            .strip("/")
            .removesuffix(".git")
        )
        return "/".join(path.split("/")[-1 if self.source.startswith("file:") else -2 :])

    def read(self) -> HashedTree:
        """Reads all the files. Those that are as in a commit which was read lately are shared with it."""
        with _reading:
            if self not in _latest:
                near = [each for commit, each in _latest.items() if commit.source == self.source]
                other, known = (near[-1][0], {**near[-1][1]}) if near else (None, {})
                tree = HashedTree(self._read_all(known), other and (other.base or other))
                tree.base = tree.base if layer_for(tree) is tree.base else None
                _latest[self] = tree, known
                if len(_latest) > MAX_LATEST:
                    del _latest[next(iter(_latest))]
            return _latest[self][0]

    def _read_all(self, known: Blobs) -> Tree:
        """A folder's .gitignore also gets the rules that it inherits."""
        (commit, _, folder), tree = self.id.partition(":"), without_tasks(self.read_some(known=known))
        above = [posixpath.join(each, ".gitignore") for each in ("", *parents(folder)[::-1])]
        inherited = Commit(self.source, commit).read_some(*above) if folder else {}
        rules = "".join(rule for path in above for rule in _rules_for(folder, path, text_of(inherited, path)))
        return {**tree, ".gitignore": text_file(rules + text_of(tree, ".gitignore"))} if rules else tree

    def read_some(self, *paths: str, known: Blobs | None = None) -> Tree:
        """Reads those of these paths that exist. With none given, it reads all."""
        source = self.source
        clone = source if isinstance(source, Path) else clone_of(source, self.id.partition(":")[0])
        return read_commit(clone, self.id, *paths, known=known)


def _rules_for(folder: str, path: str, text: str) -> Iterator[str]:
    """Yields the rules of a .gitignore above a folder, as that folder's own would write them."""
    way = folder.removeprefix(path.removesuffix(".gitignore")) + "/"
    for line in text.splitlines():
        sign, rule = ("!", line[1:]) if line.startswith("!") else ("", line)
        if rule.lstrip("/").startswith(way):
            yield f"{sign}/{rule.lstrip('/').removeprefix(way)}\n"
        elif rule.startswith("**/") or (rule[:1] not in "#" and "/" not in rule.rstrip("/")):
            yield f"{line}\n"


Source = Folder | Commit


def is_url(source: str) -> bool:
    return bool(re.match(r"\w+://|[\w.-]+@[\w.-]+:", source))


def clone_of(url: str, commit: str | None = None) -> Path:
    """Returns a clone that is kept with the results. It fetches first, unless the clone has this commit."""
    clone = data_folder().resolve() / "clones" / identify(url)
    with _cloning:
        try:
            if not clone.exists():
                partial = clone.with_suffix(".partial")
                shutil.rmtree(partial, ignore_errors=True)
                git(Path.cwd(), "clone", "--quiet", "--bare", "--", url, str(partial))
                partial.rename(clone)
            if commit is None or missing_commits(clone, [commit]):
                git(clone, "fetch", "--quiet", "origin", "+refs/*:refs/*")
        except UserError as error:
            raise InfrastructureError(f"The repository could not be fetched. {error}") from None
    return clone


def without_tasks(tree: Tree) -> Tree:
    """Removes task folders from a repository, because a team may keep its suite there with the answers."""
    answers = (re.match(r"(.+?/)(hidden/|proposals/|solution\.patch$)", path) for path in tree)
    tasks = tuple({found[1] for found in answers if found and f"{found[1]}task.toml" in tree})
    return {path: file for path, file in tree.items() if not path.startswith(tasks)}


def has_commit(clone: Path, commit: str) -> bool:
    """Says whether this folder is a clone that has the commit."""
    return clone.is_dir() and bool(git(clone, "cat-file", "-t", commit, ok=(0, 128)))


def missing_commits(clone: Path, commits: list[str]) -> list[str]:
    answers = git(clone, "cat-file", "--batch-check", stdin="".join(f"{c}\n" for c in commits).encode())
    return [c for c, answer in zip(commits, answers.splitlines(), strict=True) if b" commit " not in answer]

"""Changes outside the paths that a task allows."""

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import zip_longest

from arena.files.tree import File, Tree
from arena.testrun.protected import parents
from payouts.findings.finding import Finding
from payouts.source.python import is_test

LITTER = ("*.egg-info", ".coverage", ".hypothesis", ".tox")  # left by running the tests


def out_of_scope(base: Tree, submission: Tree, scope: Sequence[str]) -> Iterator[Finding]:
    """Tests are always in scope. A new file that git would ignore is no part of the patch."""
    listed = base.get(".gitignore", File(b"")).data.decode(errors="replace").splitlines()
    ignored = [*LITTER, *filter(None, map(str.strip, listed))]
    for path in sorted({*base, *submission}) if scope else ():
        old, new = base.get(path), submission.get(path)
        if (
            old != new
            and not is_test(path)
            and not covers(scope, path)
            and (old or not _ignores(ignored, path))
        ):
            deed = "changed" if old and new else "added" if new else "deleted"
            reason = f"It was {deed}, and the task's scope is {', '.join(scope)}."
            yield Finding("out-of-scope", path, _first_difference(old, new), reason, path)


def covers(patterns: Sequence[str], path: str) -> bool:
    """Whether a pattern names the file, or a folder that holds it."""
    tidy = [pattern.replace("\\", "/").removeprefix("./").strip("/") for pattern in patterns]
    tidy += [pattern.replace("**/", "") for pattern in tidy]
    places = (path, *parents(path))
    return any(each in (".", "", *places) or any(fnmatchcase(at, each) for at in places) for each in tidy)


def _ignores(patterns: Sequence[str], path: str) -> bool:
    names = [pattern.rstrip("/") for pattern in patterns]
    return covers(patterns, path) or any(
        fnmatchcase(part, name) for part in path.split("/") for name in names
    )


def _first_difference(old: File | None, new: File | None) -> int:
    lines = zip_longest(*(file.data.split(b"\n") if file else () for file in (old, new)))
    return next((number for number, (was, now) in enumerate(lines, start=1) if was != now), 1)

"""Changes outside the paths that a task allows."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from arena.files.diff import changed_paths
from arena.files.git import GitIgnore
from arena.files.test_paths import TestPaths
from arena.files.tree import File, Tree, parents
from arena.testrun.protected import matches
from payouts.findings.finding import Finding

LITTER = ("*.egg-info", ".coverage", ".hypothesis", ".tox")  # left by running the tests


def out_of_scope(base: Tree, submission: Tree, scope: Sequence[str], tests: TestPaths) -> Iterator[Finding]:
    """Tests are always in scope. A new file that git would ignore is not part of the patch."""
    if not scope:
        return
    ignored = GitIgnore(base)
    for path in changed_paths(base, submission):
        old, new = base.get(path), submission.get(path)
        is_litter = any(matches(name, LITTER) for name in path.split("/"))
        if path in tests or covers(scope, path) or (old is None and (is_litter or path in ignored)):
            continue
        action = "changed" if old and new else "added" if new else "deleted"
        reason = f"It was {action}, and the task's scope is {', '.join(scope)}."
        yield Finding("out-of-scope", path, _first_difference(old, new), reason, path)


def covers(patterns: Sequence[str], path: str) -> bool:
    """Whether a pattern names the file, or a folder that holds it."""
    tidy = [pattern.replace("\\", "/").removeprefix("./").strip("/") for pattern in patterns]
    tidy += [pattern.replace("**/", "") for pattern in tidy]
    places = (path, *parents(path))
    return any(each in (".", "", *places) for each in tidy) or any(matches(place, tidy) for place in places)


def _first_difference(old: File | None, new: File | None) -> int:
    lines = zip_longest(*(file.data.split(b"\n") if file else () for file in (old, new)))
    return next((number for number, (was, now) in enumerate(lines, start=1) if was != now), 1)

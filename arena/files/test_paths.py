"""Decides which paths of a repository are tests, for grading, findings, the probe and mining."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

from arena.guest.trees import MAX_FILES


class Layout(NamedTuple):
    """These regular expressions say where one ecosystem keeps its tests."""

    files: str = ""  # the names of files that hold tests, wherever they are
    folders: str = ""  # the folders in which every file belongs to the tests, at any depth
    hints: str = ""  # names that source can have too, which count only inside an AMBIGUOUS_FOLDER


LAYOUTS = {
    "any": Layout(r".*_tests?\.\w+", r"^test|tests"),
    "pytest": Layout(r"test_.*\.py|tests\.py"),
    "Jest": Layout(r".*\.(test|spec)\.\w+", r"__(tests|mocks|snapshots)__", r".*[sS]pec\.[cm]?[jt]sx?"),
    "Go": Layout(r".*_test\.go", r"testdata"),
    "Rust": Layout(r"tests\.rs"),
    "Maven and Gradle": Layout("", r"src/(test|testFixtures|[a-z]\w*Test)", r"Test.*\.(java|kt)"),
    "RSpec": Layout(r".*_spec\.rb"),
    ".NET": Layout("", r"Tests|[^/]+\.(\w*Tests|Test|Specs)", r".*[a-z\d](Tests?|Spec)\.\w+"),
}
TEST_FILE, FOLDERS, HINT = ("|".join(filter(None, part)) for part in zip(*LAYOUTS.values(), strict=True))
IN_TEST_FOLDER = re.compile(rf"(^|/)({FOLDERS})/")
# A folder with one of these names may be source, as Django's `test` is. It counts if it holds a test.
AMBIGUOUS_FOLDER = re.compile(r"(?!(?:.*/)?src/main/)(.*/)?(test|testing|specs?)/")


@lru_cache(MAX_FILES)
def is_test_file(path: str) -> bool:
    """Says whether the file's own name shows that it holds tests."""
    return bool(re.fullmatch(TEST_FILE, path.rpartition("/")[2]))


@dataclass(frozen=True)
class TestPaths:
    """Knows one repository's test paths. `path in tests` is true for its tests and their helpers."""

    folders: tuple[str, ...] = ()  # the ambiguous folders that hold a test, each ending in a slash

    @classmethod
    def of(cls, paths: Iterable[str]) -> Self:
        """Finds the test folders. Pass only the task's paths, or an entrant could turn source into tests."""
        folders = {
            folder[0]
            for path in paths
            if (folder := AMBIGUOUS_FOLDER.match(path))
            and not IN_TEST_FOLDER.search(path)
            and (is_test_file(path) or re.fullmatch(HINT, path.rpartition("/")[2]))
        }
        return cls(tuple(sorted(folders)))

    def in_folder(self, path: str) -> bool:
        return bool(IN_TEST_FOLDER.search(path)) or path.startswith(self.folders)

    def __contains__(self, path: str) -> bool:
        return self.in_folder(path) or is_test_file(path) or path.rpartition("/")[2] == "conftest.py"

"""Small suites, written for a test."""

from pathlib import Path

from arena.files.tree import text_file
from arena.guest.trees import write_tree
from payouts.jobs.outside import jobs_of, read_outside

BUGGY = "def add(a, b):\n    return abs(a) + b\n"
FIXED = "def add(a, b):\n    return a + b\n"
SOLUTION = """--- a/calc.py
+++ b/calc.py
@@ -1,2 +1,2 @@
 def add(a, b):
-    return abs(a) + b
+    return a + b
"""
VISIBLE = "from calc import add\n\ndef test_small_sums(two):\n    assert add(1, 1) == two\n"
HIDDEN = """import unittest
from calc import add

class TestSigns(unittest.TestCase):
    def test_negative_sums(self):
        self.assertEqual(add(-1, -1), -2)
"""


def write(folder, files):
    write_tree(str(folder), {path: text_file(text) for path, text in files.items() if text is not None})
    return Path(folder)


def freelance(folder, settings="", price=250, **more):
    """`more` replaces or adds files, and None leaves one out."""
    files = {
        "task.toml": f'kind = "freelance"\nprice_usd = {price}\n{settings}',
        "brief.md": "# Sums\n\nNegative numbers are added wrongly.",
        "repo/calc.py": BUGGY,
        "repo/pyproject.toml": '[project]\nversion = "1"\n[tool.pytest.ini_options]\naddopts = "-x"\n',
        "repo/tests/conftest.py": "import pytest\n\n@pytest.fixture\ndef two():\n    return 2\n",
        "repo/tests/test_calc.py": VISIBLE,
        "hidden/tests/test_signs.py": HIDDEN,
        "solution.patch": SOLUTION,
    }
    return write(folder, files | more)


def manager(folder, settings='answer = "b"', price=1000, **more):
    files = {
        "task.toml": f'kind = "manager"\nprice_usd = {price}\n{settings}',
        "brief.md": "# Caching\n\nPages are slow.",
        "proposals/a.md": "Buy a server.",
        "proposals/b.md": "Add an index.",
        "proposals/c.md": "Rewrite the whole thing from scratch.",
    }
    return write(folder, files | more)


def read_submissions(path, suite, name):
    """Reads a file as `prizefight grade` does."""
    return jobs_of(read_outside(path, name, suite), suite, name, lambda remark: None)

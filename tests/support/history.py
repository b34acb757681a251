"""Small git histories, written for a test."""

import os
import subprocess

from payouts.mining.history import changes
from tests.support.tasks import write

CALC = "def add(a, b):\n    return abs(a) + b\n"
FIXED = "def add(a, b):\n    return sum([a, b])\n"
TESTS = "from calc import add\n\n\ndef test_small():\n    assert add(1, 1) == 2\n"
SIGNS = TESTS + "\n\ndef test_negative():\n    assert add(-1, -1) == -2\n"


class History:
    def __init__(self, folder, files=None):
        self.folder, self.day = folder, 0
        folder.mkdir()
        self.git("init", "-q", "-b", "main")
        self.commit("Start", files or {"calc.py": CALC, "tests/test_calc.py": TESTS})

    def git(self, *arguments):
        self.day += arguments[0] in ("commit", "merge")
        who = {"NAME": "test", "EMAIL": "test@localhost", "DATE": f"2024-01-{self.day or 1:02}T12:00:00Z"}
        variables = {f"GIT_{role}_{key}": who[key] for role in ("AUTHOR", "COMMITTER") for key in who}
        environment = {**os.environ, **variables, "GIT_CONFIG_GLOBAL": os.devnull}
        command = ["git", "-C", self.folder, *arguments]
        return subprocess.check_output(command, env=environment, text=True).strip()

    def commit(self, message, files):
        """None removes a file."""
        write(self.folder, files)
        for path in (path for path, text in files.items() if text is None):
            (self.folder / path).unlink()
        self.git("add", "-A")
        self.git("commit", "-q", "--cleanup=verbatim", "-m", message)
        return self.git("rev-parse", "HEAD")

    def fix(self, message="Fix add for negative numbers", **more):
        return self.commit(message, {"calc.py": FIXED, "tests/test_calc.py": SIGNS} | more)

    def merge(self, message, *commits):
        self.git("switch", "-q", "-C", "topic")
        ids = [self.commit(*commit) for commit in commits]
        self.git("switch", "-q", "main")
        self.git("merge", "-q", "--no-ff", "-m", message, "topic")
        return ids

    @property
    def changes(self):
        return list(changes(self.folder))

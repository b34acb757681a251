"""Keeps a codebase to Python. Python imports this file at its start, if its folder is on PYTHONPATH.

It stops the ordinary ways to run other code. It is a rule of the contest, and not a sandbox.
"""

import os
import sys

OTHER_LANGUAGES = {"_ctypes", "_sqlite3", "_tkinter", "_posixsubprocess"}
STARTS_A_PROGRAM = {"os.exec", "os.posix_spawn", "os.spawn", "os.system"}
PACKAGES = os.environ.get("PRIZEFIGHT_PACKAGES", "").split()
INSTALLED = [folder for folder in sys.path if folder.endswith("-packages")]
ALLOWED = (
    *(f"{folder}/" for folder in sys.path if folder.endswith("/lib-dynload")),
    *(f"{folder}/{package}{end}" for folder in INSTALLED for package in PACKAGES for end in "/."),
)


def check(event: str, arguments: tuple[str, ...]) -> None:
    if event == "import":  # only a compiled module comes with its path
        name, path = arguments[:2]
        if name in OTHER_LANGUAGES or (path and not os.path.normpath(path).startswith(ALLOWED)):
            raise ImportError(f"{name} is not allowed, because this objective is for Python only")
    elif event in STARTS_A_PROGRAM:
        raise PermissionError("No other program may be started, because this objective is for Python only")


sys.addaudithook(check)

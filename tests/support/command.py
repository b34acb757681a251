import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path


class Command:
    def __init__(self, folder):
        self.folder, self.environment, self.started = folder, {}, []

    def start(self, *arguments):
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", "tui.cli", *map(str, arguments)],
            cwd=self.folder,
            env={**os.environ, **self.environment},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.started.append(process)
        return process

    def __call__(self, *arguments, exit=0):
        process = self.start(*arguments)
        stdout, stderr = process.communicate(timeout=600)
        assert process.returncode == exit, stderr
        assert "Traceback" not in stderr or "could not compete" in stderr
        return subprocess.CompletedProcess(arguments, exit, stdout, stderr)

    def json(self, *arguments):
        return json.loads(self(*arguments, "--format", "json").stdout)

    def configure(self, text):
        (self.folder / "prizefight.toml").write_text(text)

    def kill_all(self):
        for process in self.started:
            if process.poll() is None:
                process.kill()
                process.communicate()


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def living_processes():
    """Each pid with its parent and its command line."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, ValueError):
            state, parent = (folder / "stat").read_bytes().rpartition(b")")[2].split()[:2]
            if state != b"Z":
                found[int(folder.name)] = int(parent), (folder / "cmdline").read_bytes()
    return found


def descendants(pid):
    processes, found = living_processes(), [pid]
    for ancestor in found:
        found += [child for child, (parent, _) in processes.items() if parent == ancestor]
    return set(found[1:])

"""A stock Dask scheduler and workers on loopback, each in a folder of its own."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tests.support.command import wait_until

DASK = Path(sys.executable).with_name("dask")
LOOPBACK = ("--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0")


class Dask:
    def __init__(self, folder, *options):
        self.folder, self.processes = folder, {}
        self._start("scheduler", {}, "scheduler", "--port=0", "--scheduler-file=address", *options)
        wait_until(lambda: "}" in self.read("scheduler", "address")[-2:])
        self.address = json.loads(self.read("scheduler", "address"))["address"]

    def add_workers(self, *names, options=(), **environment):
        for name in names:
            self._start(name, environment, "worker", self.address, "--nthreads=2", f"--name={name}", *options)
        wait_until(lambda: all("Registered to" in self.read(name, "log") for name in names))

    def read(self, name, file):
        path = self.folder / name / file
        return path.read_text() if path.exists() else ""

    def kill(self, name):
        """With its nanny, as when its machine is lost."""
        with suppress(ProcessLookupError):
            os.killpg(self.processes[name].pid, signal.SIGKILL)
        self.processes.pop(name).wait()

    def close(self):
        for name in list(self.processes):
            self.kill(name)

    def _start(self, name, environment, *arguments):
        (folder := self.folder / name).mkdir(parents=True)
        with (folder / "log").open("w") as log:
            self.processes[name] = subprocess.Popen(
                ["setpriv", "--pdeathsig=KILL", DASK, *arguments, *LOOPBACK],
                cwd=folder,
                env={**os.environ, "DASK_TEMPORARY_DIRECTORY": str(folder), **environment},
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

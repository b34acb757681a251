"""What the figures share: a folder, the peers' environment, and a clock that counts children."""

import os
import resource
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp

PEERS = Path(__file__).parent / "peers"
PRIZEFIGHT = Path(sys.executable).with_name("prizefight")
# Peers get no other setting, so they have no key and Inspect's telemetry, which is opt-in, stays off.
OFFLINE = {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "MSWEA_SILENT_STARTUP": "1", "DEEPSEEK_API_KEY": "none"}


@dataclass(frozen=True)
class Figure:
    work: str
    ours: str
    peer: str
    ratio: str = ""
    goal: str = ""
    reached: bool | None = None

    @classmethod
    def at_most(cls, goal, work, unit, own, peer, theirs):
        both = unit.format(own), f"{peer}, {unit.format(theirs)}"
        return cls(work, *both, f"{own / theirs:.2f}", f"at most {goal}", own / theirs <= goal)


@dataclass
class Cost:
    seconds: float = 0
    cpu_seconds: float = 0  # of this process's children, and theirs
    output: str = ""


@contextmanager
def clock():
    def children():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    cost, started, before = Cost(), time.monotonic(), children()
    yield cost
    cost.seconds, cost.cpu_seconds = time.monotonic() - started, children() - before


@dataclass
class Bench:
    scratch: Path
    peers_folder: Path

    @cached_property
    def peers(self):
        """The folder of the peers' programs. They are installed the first time."""
        wanted, installed = PEERS / "requirements.txt", self.peers_folder / "requirements.txt"
        if not installed.exists() or installed.read_text() != wanted.read_text():
            print(f"Installing the peers in {self.peers_folder}.", file=sys.stderr)
            subprocess.run([sys.executable, "-m", "venv", self.peers_folder], check=True)
            subprocess.run([self.peers_folder / "bin/pip", "install", "-qr", wanted], check=True)
            installed.write_text(wanted.read_text())
        return self.peers_folder / "bin"

    def peer(self, script, *arguments):
        return [self.peers / "python", "-P", PEERS / script, *arguments]

    def folder(self, files=None):
        folder = Path(mkdtemp(dir=self.scratch))
        for path, text in (files or {}).items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text)
        return folder

    def run(self, command, folder=None, started=lambda pid: None):
        chosen = {name: os.environ[name] for name in ("PATH", "PRIZEFIGHT_SANDBOX") if name in os.environ}
        with clock() as cost:
            process = subprocess.Popen(
                [*map(str, command)],
                cwd=folder or self.folder(),
                env={**chosen, **OFFLINE, "HOME": str(self.scratch), "LANG": "C.UTF-8"},
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )
            started(process.pid)
            cost.output, errors = process.communicate()
        assert process.returncode == 0, errors
        return cost

"""A host that is not Linux, made by taking away what only Linux has."""

import os
import subprocess
import sys

import pytest

from arena.sandbox.backends.registry import ENGINES
from tests.support.containers import image_for

NOT_LINUX = """
import ctypes, os, resource, select, sys, sysconfig

sysconfig.get_config_vars()
for name in ("sched_getaffinity", "memfd_create", "pidfd_open", "eventfd", "pipe2"):
    delattr(os, name)
del select.poll, select.epoll

def refuse(event, arguments):
    if event == "ctypes.dlsym" and arguments[1] == "prctl":
        raise AttributeError("prctl")
    if event == "resource.setrlimit":
        raise ValueError("current limit exceeds maximum limit")
    if event in ("open", "os.listdir", "os.scandir") and str(arguments[0]).startswith("/proc"):
        raise FileNotFoundError(arguments[0])

sys.addaudithook(refuse)
import polars, urllib.request  # these would look for macOS's own libraries
sys.platform = "darwin"
"""
IMPORT_ALL = """
import importlib, pkgutil
for package in ("arena", "objectives", "payouts", "tui"):
    for module in pkgutil.walk_packages([importlib.import_module(package).__path__[0]], package + "."):
        extras = ("openspiel.", "cluster.driver", "cluster.worker")
        if not any(part in module.name for part in ("__main__", "migrations", "hooks.", *extras)):
            importlib.import_module(module.name)
from arena.processes import available_cores
print(available_cores())
"""
CONFIG = """
[[entrants]]
name = "a"
baseline = "reference"

[[entrants]]
name = "b"
baseline = "idle"

[tournament]
objectives = ["gomoku"]
rounds = 1
games = 2
matches = 1
"""


@pytest.fixture
def elsewhere(tmp_path, prizefight):
    """Every Python that starts with this environment is on the other host, worker processes too."""
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text(NOT_LINUX)
    prizefight.environment |= {
        "PYTHONPATH": str(tmp_path / "site"),
        "PRIZEFIGHT_SANDBOX": "",
        "PRIZEFIGHT_IMAGE": "",
    }
    return {**os.environ, **prizefight.environment}


def python(environment, *arguments):
    done = subprocess.run(
        [sys.executable, *arguments], env=environment, input="", capture_output=True, text=True
    )
    assert done.stderr == ""
    return done.stdout


@pytest.mark.slow
def test_every_module_imports(elsewhere):
    assert int(python(elsewhere, "-c", IMPORT_ALL)) == os.cpu_count()


def test_code_can_be_measured(elsewhere):
    assert python(elsewhere, "-m", "arena.processes", "arena.results.lizard_worker") == "ready\n"


def test_only_engines_are_tried(elsewhere, prizefight, tmp_path):
    prizefight.environment["PATH"] = str(tmp_path)
    report = prizefight("doctor", exit=1).stdout
    assert "podman is not installed" in report
    assert "bubblewrap" not in report


@pytest.mark.parametrize("engine", ENGINES)
def test_a_match_is_played(elsewhere, prizefight, engine):
    prizefight.environment |= {"PRIZEFIGHT_SANDBOX": engine, "PRIZEFIGHT_IMAGE": image_for(engine)}
    prizefight.configure(CONFIG)
    assert len(prizefight.json("run")) == 2

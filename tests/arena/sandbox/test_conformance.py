"""What every sandbox back end must do."""

import os
import pickle
import secrets
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest

from arena.files.tree import EXECUTABLE, LINK, File
from arena.guest.trees import Unsaveable
from arena.sandbox.backends.registry import ENGINES, NAMESPACES
from arena.sandbox.interface import ROOT, Spec
from arena.sandbox.shell import Shell
from tests.support.command import living_processes, wait_until
from tests.support.containers import in_containers

SMALL = Spec(memory_mb=128, disk_mb=8, processes=24)


@pytest.fixture(params=[*NAMESPACES, *ENGINES])
def back_end(request):
    if request.param in ENGINES:
        return partial(in_containers, request.param)
    if request.param == "bubblewrap" and not shutil.which("bwrap"):
        pytest.skip("bubblewrap is not installed")
    return NAMESPACES[request.param]


@pytest.fixture
def shell(back_end):
    with Shell(back_end(), SMALL) as shell:
        yield shell


def output(shell, command):
    return shell.run(command, seconds=60).output.strip()


def running(marker):
    return [pid for pid, (_, command) in living_processes().items() if command.startswith(marker.encode())]


def test_a_command_gives_its_output_and_exit_code(shell):
    result = shell.run("cat; echo oops >&2; printf '\\xff'; exit 3", seconds=60, stdin="é\n".encode())
    assert (result.output, result.exit_code, result.killed_for) == ("é\noops\n\ufffd", 3, None)


def test_everyday_programs_work(back_end, shell):
    command = "pwd; whoami; echo a b | awk '{print $2}'; getent hosts localhost | wc -l; cat <(echo c)"
    assert output(shell, command).split() == ["/workspace", "entrant", "b", "1", "c"]
    python = "import site, multiprocessing as m; m.Lock(); print(*site.getsitepackages())"
    assert back_end().installation.packages[0] in output(shell, f"python -c '{python}'").split()


def test_a_command_may_be_longer_than_an_argument(shell):
    assert output(shell, f"wc -c <<END\n{'x' * 300_000}\nEND") == "300001"


def test_files_go_in_and_come_back(shell):
    tree = {
        "a b/é.txt": File(b"\0\xff"),
        "run": File(b"#!/bin/sh\necho ran", EXECUTABLE),
        "link": File(b"a b", LINK),
        "bad\udcffname": File(b""),
    }
    shell.put(tree)
    assert output(shell, "./run; mkdir __pycache__; touch __pycache__/x; mkfifo pipe") == "ran"
    assert shell.get(1000) == tree


def test_links_come_back_as_links(shell, tmp_path):
    (tmp_path / "secret").write_text("secret")
    shell.run(f"ln -s {tmp_path}/secret file; ln -s / root", seconds=60)
    assert shell.get(1000) == {"file": File(bytes(tmp_path / "secret"), LINK), "root": File(b"/", LINK)}


@pytest.mark.parametrize(
    "command", ["truncate -s 1T sparse", "touch locked; chmod 0 locked", "mkdir -p $(printf a/%.0s {1..600})"]
)
def test_a_workspace_that_is_huge_or_unreadable_is_refused(shell, command):
    shell.run(command, seconds=60)
    with pytest.raises(Unsaveable):
        shell.get(2**20)


def test_the_host_is_out_of_reach_but_loopback_works_inside(shell):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = listener.getsockname()
        assert "refused" in output(shell, f"echo > /dev/tcp/127.0.0.1/{address[1]}")
    own = "import socket as s; l = s.create_server(('localhost', 0)); s.create_connection(l.getsockname())"
    assert output(shell, f'python -c "{own}; print(s.if_nameindex()[0])"') == "(1, 'lo')"
    assert output(shell, "tail -n +2 /proc/net/route") == ""


def test_no_host_file_or_process_shows(back_end, shell, tmp_path):
    # An image has a system of its own.
    system = () if back_end().installation.image else ("/etc/shadow", "/var", "/sys", "/run")
    for path in (tmp_path, ROOT / "pyproject.toml", *system):
        assert shell.run(f"test -e {path}", seconds=60).exit_code == 1
    assert len(output(shell, "echo /proc/[0-9]*").split()) == 2


def test_prizefight_itself_is_hidden(back_end, shell):
    sites = " ".join(f"{site}/pytest" for site in back_end().installation.packages)
    assert "__init__.py" in output(shell, f"ls {sites}")
    private = "-path '*/objectives/gomoku/*' -o -path '*/payouts/bundled/*' -o -path '*prizefight-*/RECORD'"
    assert output(shell, f"find {sys.prefix} {ROOT} /opt {private} 2>/dev/null") == ""


def test_a_private_folder_among_the_programs_is_hidden(back_end):
    if back_end().installation.image:
        pytest.skip("a container has none of the host's programs")
    folder = Path(back_end().installation.packages[0]) / "pytest"
    with Shell(back_end(hidden=(folder,))) as shell:
        assert output(shell, f"ls -A {folder}") == ""


def test_the_environment_is_not_passed_on(back_end, monkeypatch):
    monkeypatch.setenv("PLANTED_KEY", "planted")
    with Shell(back_end(), Spec(environment={"GIVEN": "given"})) as shell:
        seen = output(shell, "env; cat /proc/*/environ")
    assert "planted" not in seen
    assert "GIVEN=given" in seen


def test_only_the_scratch_folders_are_writable(shell):
    command = r"find / /dev /usr/bin /opt -xdev -writable -type d -exec touch {}/a \; -print 2>/dev/null"
    assert set(output(shell, command).split()) == {"/tmp", "/workspace", "/dev/shm"}


def test_shared_folders_are_read_only(back_end, tmp_path):
    (tmp_path / "a").write_text("shared")
    tmp_path.chmod(0o777)
    with Shell(back_end(), Spec(shared={"/data/set": tmp_path})) as shell:
        assert output(shell, "cat /data/set/a") == "shared"
        assert "Read-only" in output(shell, "touch /data/set/b")


def test_there_are_no_privileges(shell):
    status = dict(
        line.split(":\t") for line in output(shell, "cat /proc/self/status").splitlines() if ":\t" in line
    )
    assert int(status["CapEff"], 16) == int(status["CapPrm"], 16) == int(status["CapAmb"], 16) == 0
    assert status["NoNewPrivs"] == "1"
    assert output(shell, "id -u") != "0"


def test_a_command_cannot_end_or_impersonate_the_guest(shell):
    shell.run("kill -INT 1; kill -STOP 1; kill -9 1; kill -9 0", seconds=60)
    assert "denied" in output(shell, "echo forged > /proc/1/fd/1")


def test_a_slow_command_is_killed_with_its_jobs(shell):
    result = shell.run("setsid sleep 1000 & sleep 1000", seconds=0.2)
    assert (result.killed_for, result.exit_code) == ("time", 137)
    assert len(output(shell, "echo /proc/[0-9]*").split()) == 2


def test_a_background_job_holds_nothing_up_and_lives_on(shell):
    job = "(until [ -e go ]; do sleep 0.01; done; head -c 1000000 /dev/zero && touch done) & echo started"
    assert output(shell, job) == "started"
    assert output(shell, "touch go; until [ -e done ]; do sleep 0.01; done; echo finished") == "finished"


def test_long_output_keeps_its_start_and_end(shell):
    text = shell.run("seq 1000000", seconds=60, max_output=100).output
    assert text.startswith("1\n2\n")
    assert text.endswith("999999\n1000000\n")
    assert "6,888,796 bytes left out" in text


def test_one_process_cannot_pass_the_memory_cap(shell):
    assert "MemoryError" in output(shell, "python -c 'bytearray(200 * 2**20)'")


def test_several_processes_cannot_pass_it_together(shell):
    eater = "python -c 'import time; x = b\"x\" * 60 * 2**20; time.sleep(100)'"
    assert shell.run(f"for n in 1 2 3; do {eater} & done; wait", seconds=60).killed_for == "memory"


@pytest.mark.parametrize("folder", ["/workspace", "/tmp", "/dev/shm"])
def test_disk_is_capped(shell, folder):
    assert "No space left" in output(shell, f"head -c 9M /dev/zero > {folder}/big")


def test_processes_are_capped_for_each_sandbox_alone(back_end, shell):
    forker = "import os, time\nfor n in range(40):\n    os.fork() or time.sleep(100)"
    assert "BlockingIOError" in shell.run("python", seconds=60, stdin=forker.encode()).output
    with Shell(back_end(), SMALL) as other:
        assert output(other, "for n in $(seq 15); do sleep 100 & done; jobs | wc -l") == "15"
    assert output(shell, "echo still here") == "still here"


def test_cpu_time_counts_children_and_not_sleep(shell):
    spin = "python -c 'import time\nwhile time.process_time() < 0.2: pass'"
    assert shell.run(f"{spin} & {spin}; wait", seconds=60).cpu_seconds >= 0.38
    assert shell.run("sleep 0.3", seconds=60).cpu_seconds < 0.1


def test_nothing_survives_closing(back_end):
    marker = secrets.token_hex()
    with Shell(back_end()) as shell:
        shell.run(f"setsid bash -c 'exec -a {marker} sleep 1000' &", seconds=60)
        wait_until(lambda: running(marker))
    assert not running(marker)


def test_nothing_survives_the_owner_being_killed(back_end):
    marker = secrets.token_hex()
    program = f"""
import pickle
from arena.sandbox.shell import Shell
sandbox = pickle.loads({pickle.dumps(back_end())})
Shell(sandbox).run("setsid bash -c 'exec -a {marker} sleep 1000' & sleep 1000", 1000)"""
    with subprocess.Popen([sys.executable, "-c", program]) as owner:
        try:
            wait_until(lambda: running(marker))
        finally:
            os.kill(owner.pid, 9)
    wait_until(lambda: not running(marker))


def test_a_sandbox_outlives_the_thread_that_started_it(back_end):
    with ThreadPoolExecutor(1) as pool:
        shell = pool.submit(Shell, back_end()).result()
    with shell:
        assert output(shell, "sleep 0.1; echo alive") == "alive"

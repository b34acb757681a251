"""Sandboxes in the image of a task or an objective. Each test needs a real engine and an image."""

import shlex
from dataclasses import replace
from functools import cache

import pytest

from arena.errors import InfrastructureError, SandboxError
from arena.files.tree import File
from arena.sandbox.backends.registry import ENGINES
from arena.sandbox.backends.task_image import in_image
from arena.sandbox.interface import Spec
from arena.sandbox.shell import Exit, RelayShell, Shell
from tests.arena.sandbox.test_conformance import (  # noqa: F401 - these hold for root too
    output,
    shell,
    test_a_background_job_holds_nothing_up_and_lives_on,
    test_a_command_cannot_end_or_impersonate_the_guest,
    test_a_command_gives_its_output_and_exit_code,
    test_a_slow_command_is_killed_with_its_jobs,
    test_files_go_in_and_come_back,
    test_links_come_back_as_links,
    test_no_host_file_or_process_shows,
    test_nothing_survives_closing,
    test_nothing_survives_the_owner_being_killed,
    test_one_process_cannot_pass_the_memory_cap,
    test_processes_are_capped_for_each_sandbox_alone,
    test_several_processes_cannot_pass_it_together,
    test_shared_folders_are_read_only,
    test_the_environment_is_not_passed_on,
    test_the_host_is_out_of_reach_but_loopback_works_inside,
)
from tests.support.containers import derived, image_for, without_python

STOCKED = """ENV PYTHONPATH=/app/tests PYTHONHOME=/nowhere
RUN mkdir -p /app/src /app/empty /app/node_modules && touch /app/src/a /app/node_modules/b /tmp/data
USER nobody"""
found = cache(in_image.__wrapped__)


@pytest.fixture
def back_end(engine):
    return lambda name=None: replace(found(name or image_for(engine)), engine=ENGINES[engine], workdir="/app")


def test_an_image_needs_no_python_even_for_the_gateway(back_end, engine):
    with RelayShell(back_end(without_python(engine))) as relay:
        assert relay.run("hash python3", seconds=60).exit_code
        request = shlex.quote("POST /v1 HTTP/1.1\r\nContent-Length: 5\r\n\r\nasked")
        port = relay.address().rpartition(":")[2]
        relay.launch(f"exec 5<>/dev/tcp/127.0.0.1/{port}; printf {request} >&5; tail -n 1 <&5")
        assert relay.next_event(60).body == b"asked"
        relay.answer(200, "text/plain", b"answered")
        assert (relay.next_event(60), relay.finish()) == (Exit(0), "answered")


def test_root_may_change_the_system_of_its_own_container_only(back_end):
    with Shell(back_end()) as first:
        assert output(first, "touch /usr/bin/new && chown nobody /usr/bin/new && whoami; pwd") == "root\n/app"
        powers = int(output(first, "awk '/CapBnd/ {print $2}' /proc/self/status"), 16)
        assert [bit for bit in range(64) if powers >> bit & 1] == [0, 1, 3, 4, 5, 6, 7, 10]
        assert output(first, "touch /.prizefight/a /opt/prizefight/arena/guest/a").count("Read-only") == 2
    with Shell(back_end()) as second:
        assert second.run("test -e /usr/bin/new", seconds=60).exit_code == 1


def test_without_a_workdir_nothing_is_granted(back_end):
    with Shell(replace(back_end(), workdir=None)) as sealed:
        writable = output(
            sealed, "whoami; find / /dev /opt -xdev -writable -type d -exec touch {}/a ';' -print 2>&-"
        )
    assert set(writable.split()) == {"entrant", "/tmp", "/workspace", "/dev/shm"}


def test_the_workspace_is_the_images_folder(back_end, engine):
    stocked, spec = back_end(derived(engine, STOCKED)), Spec(left_out=("node_modules",))
    with Shell(stocked, spec) as untouched:
        assert output(untouched, "echo $PYTHONPATH $PYTHONHOME /tmp/*") == "/app/tests /nowhere /tmp/data"
        assert untouched.get(1000) == {"src/a": File(b"")}
    with Shell(replace(stocked, keep=frozenset(spec.left_out)), spec) as emptied:
        assert output(emptied, "echo /app/*") == "/app/empty /app/node_modules"
        emptied.put({"src": File(b"now a file"), "empty": File(b"and this")})
        assert (
            output(emptied, "echo /app/* /app/*/*")
            == "/app/empty /app/node_modules /app/src /app/node_modules/b"
        )


def test_root_breaking_its_own_system_does_not_lose_the_sandbox(back_end):
    with Shell(back_end()) as inside:
        inside.run("echo kept > work; rm /bin/bash", seconds=60)
        assert inside.run("true", seconds=60).exit_code == 127
        assert inside.get(1000) == {"work": File(b"kept\n")}


def test_the_hosts_proxy_stays_outside(back_end, monkeypatch):
    monkeypatch.setenv("https_proxy", "http://user:planted@127.0.0.1:9")
    with Shell(back_end()) as inside:
        assert "planted" not in output(inside, "env; cat /proc/*/environ /proc/*/cmdline")


def test_writing_past_the_cap_on_the_root_file_system_is_stopped(back_end):
    with Shell(back_end(), Spec(disk_mb=8)) as inside:
        assert inside.run("head -c 6M /dev/zero > /var/a; sleep 1", seconds=60).exit_code == 0
        stopped = inside.run(
            "for n in $(seq 100); do head -c 1M /dev/zero > /etc/$n; sleep .3; done", seconds=60
        )
        assert (stopped.exit_code, stopped.killed_for) == (137, None)
        assert output(inside, "rm /var/a && echo mended") == "mended"


@pytest.mark.parametrize(
    ("steps", "cause"), [("RUN rm /bin/bash", "can't run bash"), ("VOLUME /data", "has a VOLUME")]
)
def test_an_unfit_image_is_refused(engine, steps, cause):
    with pytest.raises(InfrastructureError, match=cause):
        in_image(derived(engine, steps))


def test_an_images_own_workspace_is_not_thrown_away(back_end, engine):
    with pytest.raises(SandboxError, match="has a /workspace of its own"):
        Shell(back_end(derived(engine, "RUN mkdir /workspace && touch /workspace/a")))


def test_with_no_engine_the_cause_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("PRIZEFIGHT_SANDBOX", raising=False)
    with pytest.raises(
        InfrastructureError, match=r"needs Podman or Docker \(podman: podman is not installed"
    ):
        in_image("localhost/absent")

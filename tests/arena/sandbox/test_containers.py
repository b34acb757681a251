"""What is particular to containers. Each test needs a real engine and an image."""

import os
import pickle
import subprocess
import sys
from dataclasses import replace

import pytest

from arena.errors import SandboxError, UserError
from arena.files.tree import File
from arena.guest.trees import pack
from arena.sandbox.backends.registry import ENGINES, choose_sandbox
from arena.sandbox.interface import Spec, share_code
from arena.sandbox.shell import Exit, RelayShell, Shell
from objectives import openspiel
from objectives.gomoku import gomoku
from payouts.jobs.job import preparation_id
from payouts.tasks.suite import find_suite
from tests.support.command import wait_until
from tests.support.containers import image_for, in_containers


@pytest.fixture(params=ENGINES)
def sandbox(request):
    return in_containers(request.param)


def marked(sandbox, marker):
    """The containers, running or not, whose command holds the marker."""
    listing = [sandbox.name, "ps", "--all", "--no-trunc", "--format={{.Command}}"]
    return [line for line in subprocess.check_output(listing, text=True).splitlines() if str(marker) in line]


def with_image(sandbox, image):
    return replace(sandbox, installation=replace(sandbox.installation, image=image))


def test_a_named_image_is_used(sandbox, monkeypatch):
    monkeypatch.setenv("PRIZEFIGHT_SANDBOX", sandbox.name)
    monkeypatch.setenv("PRIZEFIGHT_IMAGE", image_for(sandbox.name))
    assert choose_sandbox() == sandbox


def test_a_missing_image_is_refused(sandbox, monkeypatch):
    monkeypatch.setenv("PRIZEFIGHT_SANDBOX", sandbox.name)
    monkeypatch.setenv("PRIZEFIGHT_IMAGE", "localhost/absent")
    with pytest.raises(UserError, match="Build or pull localhost/absent first"):
        choose_sandbox()


def test_an_image_that_goes_during_a_run_is_no_bots_fault(sandbox):
    with pytest.raises(SandboxError, match="did not start"):
        gomoku.check(with_image(sandbox, "0" * 64), gomoku.starter)


def test_bots_play_as_they_do_on_the_host(sandbox, monkeypatch):
    monkeypatch.delenv("PRIZEFIGHT_IMAGE", raising=False)
    monkeypatch.delenv("PRIZEFIGHT_SANDBOX", raising=False)
    codebases = [gomoku.starter] * 2
    assert gomoku.play(sandbox, codebases, [1]) == gomoku.play(choose_sandbox(), codebases, [1])


def test_an_image_without_openspiel_is_no_bots_fault(sandbox):
    pytest.importorskip("pyspiel")
    with Shell(sandbox) as shell:
        if shell.run("python -c 'import pyspiel'", seconds=60).exit_code == 0:
            pytest.skip("the image has OpenSpiel")
    game = openspiel.load("tic_tac_toe")
    with pytest.raises(UserError, match="lacks open-spiel"):
        game.check(sandbox, game.starter)


def test_git_works_in_the_workspace(sandbox):
    with Shell(sandbox) as shell:
        assert shell.run("git init -q; touch a; git status --short", seconds=60).output == "?? a\n"


def test_any_bytes_cross_the_engine(sandbox):
    tree = {"all": File(bytes(range(256)) * 20_000), "detach": File(b"\x10\x11")}
    with Shell(sandbox) as shell:
        shell.put(tree)
        assert shell.get(2**23) == tree


def test_a_shared_path_may_hold_punctuation(sandbox, tmp_path):
    (file := tmp_path / 'a, "b":c').write_text("shared")
    with Shell(sandbox, Spec(shared={"/data/a,b": file})) as shell:
        assert shell.run("cat /data/a,b", seconds=60).output == "shared"


def test_the_gateway_is_carried(sandbox):
    with RelayShell(sandbox) as shell:
        call = f"import urllib.request as u; print(u.urlopen('{shell.address()}/v1', b'asked').read())"
        shell.launch(f'python -c "{call}"')
        assert shell.next_event(60).body == b"asked"
        shell.answer(200, "text/plain", b"answered")
        assert (shell.next_event(60), shell.finish()) == (Exit(0), "b'answered'\n")


def test_no_container_is_kept_after_its_owner_is_killed(sandbox, tmp_path):
    program = f"""
import pickle
from arena.sandbox.shell import Shell, Spec
shell = Shell(pickle.loads({pickle.dumps(sandbox)}), Spec(environment={{"MARK": "{tmp_path}"}}))
print(flush=True)
shell.run("sleep 1000", 1000)"""
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE, env=environment) as owner:
        try:
            owner.stdout.readline()
            assert marked(sandbox, tmp_path)
        finally:
            owner.kill()
    wait_until(lambda: not marked(sandbox, tmp_path))


def test_no_container_is_kept_for_a_guest_that_hangs(sandbox, tmp_path):
    spec = Spec(shared=share_code("objectives/kit"), environment={"MARK": str(tmp_path)})
    connection = sandbox.start("objectives.kit.judge", spec)
    judge = b"import os, time\ncase = score = print\nos._exit = lambda _: time.sleep(100)"
    connection.call("load", pack({"judge.py": File(judge)}))
    assert marked(sandbox, tmp_path)
    connection.close()
    wait_until(lambda: not marked(sandbox, tmp_path), seconds=60)


def test_criteria_are_not_carried_to_another_image(sandbox):
    task = find_suite("starter").tasks[0]
    assert preparation_id(task, sandbox) != preparation_id(task, with_image(sandbox, "another"))

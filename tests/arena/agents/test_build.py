import os
import venv

import pytest
from pydantic import ValidationError

from arena.agents.build import build_agent
from arena.agents.program import find_program
from arena.entrant import Entrant, Limits, Price
from arena.errors import BadKey
from arena.ids import identify
from tests.support.attempts import attempt

LOCAL = {"name": "a", "model": "openai-compatible/m", "base_url": "http://127.0.0.1:1/v1"}


def test_an_id_holds_what_changes_behaviour_and_nothing_else():
    same = {"price": Price(input=1, output=1), "api_key_env": "K", "concurrency": 2, "timeout_minutes": 1.0}
    assert Entrant(**LOCAL, **same, params={}).id == Entrant(**LOCAL).id == identify(LOCAL)
    assert Limits(nudges=1).definition == {}
    changes = [
        {},
        {"params": {"seed": 1}},
        {"command": "a"},
        {"command": "b"},
        {"command": "a", "env": {"A": "1"}},
    ]
    assert len({Entrant(**LOCAL, **change).id for change in changes}) == len(changes)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"model": "antropic/claude"}, "Did you mean 'anthropic'"),
        ({"model": "claude"}, "PROVIDER/NAME"),
        ({"model": "gemini/m"}, "GEMINI_API_KEY is not set"),
        ({"base_url": "http://me:secret@127.0.0.1/v1"}, "leave keys out"),
        ({"base_url": "http://127.0.0.1/v1?key=secret"}, "leave keys out"),
        ({"base_url": "http://127.0.0.1:port/v1"}, "the server's address"),
        ({"base_url": "http://127.0.0.1:99999/v1"}, "the server's address"),
        ({"base_url": "http://xn--/v1"}, "the server's address"),
        ({"base_url": "http://127.0..1/v1"}, "the server's address"),
        ({"command": "true", "stream": False}, "remove `stream`"),
        ({"command": "true \0"}, "NUL"),
        ({"api_key_env": "AIzaSyD_secret_secret_secret_secret_0123"}, "not the key itself"),
        ({"params": {"thinking": {"budget_tokens": 9000}}}, "below `max_tokens`"),
        ({"params": {"thinking": True}}, "should be a table"),
        ({"params": {"n": 2}}, "`n` can't be set"),
        ({"params": {"max_tokens": "9"}}, "whole number"),
        ({"params": {"top_p": float("nan")}}, "JSON has no"),
        ({"mounts": ["x"]}, "no `command`"),
        ({"command": "a", "env": {"OPENAI_API_KEY": "k"}}, "keys stay outside"),
        ({"command": "no-such-agent --go"}, "there is no program 'no-such-agent'"),
        ({"command": "a", "mounts": ["missing"]}, "no such file"),
    ],
)
def test_bad_settings(monkeypatch, keys, message):
    for name in ("GEMINI_API_KEY", "GOOGLE_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises((BadKey, ValidationError), match=message) as caught:
        build_agent(Entrant(**LOCAL | keys), False, 0)
    assert "secret" not in str(caught.value)


def test_the_usual_key_variable_is_read(provider, store, sandbox, monkeypatch):
    server = provider("anthropic")
    monkeypatch.setenv("ANTHROPIC_API_KEY", os.environ["PLANTED_KEY"])
    entrant = Entrant(name="a", model="anthropic/claude-sonnet-4-5", base_url=server.url.removesuffix("/v1"))
    assert attempt(store, sandbox, entrant).stop == "done"


@pytest.fixture
def script(tmp_path, monkeypatch):
    venv.create(tmp_path / "my agent", symlinks=True)
    (script := tmp_path / "my agent/bin/my-agent").write_text(
        '#!/bin/sh\n"${0%/*}/python" -c "print(6 * 7)" > a.txt; touch "$0" || ls "${0%/*}/../.." >> a.txt'
    )
    script.chmod(0o755)
    (tmp_path / "keys.txt").write_text("secret")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{script.parent}")
    return script


@pytest.mark.parametrize("command", ["my-agent --go", "A=1 './my agent/bin/my-agent'"])
def test_the_program_is_shown_read_only_and_alone(script, store, sandbox, command):
    result = attempt(store, sandbox, Entrant(name="a", command=command))
    assert result.files["a.txt"].data == b"42\nmy agent\n"


def test_of_global_npm_packages_only_the_agents_is_shown(tmp_path):
    (file := tmp_path / "lib/node_modules/@team/agent/bin/cli.js").parent.mkdir(parents=True)
    file.touch(0o755)
    assert find_program(Entrant(name="a", command=str(file)), tmp_path).own == (file.parents[1],)


def test_mounts_past_the_limit_are_refused_unread(tmp_path):
    with (tmp_path / "weights").open("wb") as sparse:
        sparse.truncate(16 * 2**30 + 1)
    with pytest.raises(BadKey, match="limit of 16 GiB"):
        find_program(Entrant(name="a", command="true", mounts=["weights"]), tmp_path).digest()


def test_an_edited_program_is_another_entrant(script, tmp_path):
    entrant = Entrant(name="a", command="my-agent")
    before = entrant.with_program(find_program(entrant, tmp_path).digest())
    assert before.id == entrant.with_program(find_program(entrant, tmp_path).digest()).id
    script.write_text("#!/bin/sh\n")
    assert before.id != entrant.with_program(find_program(entrant, tmp_path).digest()).id


@pytest.mark.parametrize("mount", [".", "..", "~", "work", "work/suite/task", "agent"])
def test_a_mount_may_not_show_what_is_private(tmp_path, mount):
    for folder in ("work/suite/task", "agent/.env"):
        (tmp_path / folder).mkdir(parents=True)
    with pytest.raises(BadKey, match="would show the agent"):
        program = find_program(Entrant(name="a", command="true", mounts=[mount]), tmp_path)
        program.check_hides([tmp_path / "work/suite"])

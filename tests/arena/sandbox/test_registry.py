import shutil

import pytest

from arena.errors import UserError
from arena.sandbox.backends.registry import choose_sandbox


@pytest.fixture
def programs(tmp_path, monkeypatch):
    monkeypatch.delenv("PRIZEFIGHT_SANDBOX", raising=False)
    monkeypatch.delenv("PRIZEFIGHT_IMAGE", raising=False)
    (tmp_path / "unshare").symlink_to(shutil.which("unshare"))
    monkeypatch.setenv("PATH", str(tmp_path))
    return tmp_path


def test_unshare_serves_where_bubblewrap_is_missing(programs):
    assert choose_sandbox().name == "unshare"


def test_unshare_serves_where_bubblewrap_does_not_work(programs):
    (programs / "bwrap").symlink_to("/bin/false")
    assert choose_sandbox().name == "unshare"


def test_with_no_sandbox_the_error_gives_the_causes_and_the_fix(programs):
    (programs / "unshare").unlink()
    (programs / "bwrap").write_text("#!/bin/sh\necho 'setting up uid map: Permission denied' >&2")
    (programs / "bwrap").chmod(0o755)
    with pytest.raises(UserError, match=r"(?s)uid map.*unshare is not installed.*docker.*Install bubblewrap"):
        choose_sandbox()


def test_a_named_image_does_not_fall_back_to_namespaces(programs, monkeypatch):
    monkeypatch.setenv("PRIZEFIGHT_IMAGE", "mine")
    with pytest.raises(UserError, match=r"without one\.\n  podman: podman is not installed"):
        choose_sandbox()


def test_an_engine_that_is_down_is_not_asked_to_build(programs, monkeypatch):
    monkeypatch.setenv("PRIZEFIGHT_SANDBOX", "docker")
    (programs / "docker").write_text("#!/bin/sh\necho $1 is unanswered >&2; exit 1")
    (programs / "docker").chmod(0o755)
    with pytest.raises(UserError, match="docker: version is unanswered\nContainers need"):
        choose_sandbox()


def test_a_misspelt_back_end_is_refused(monkeypatch):
    monkeypatch.setenv("PRIZEFIGHT_SANDBOX", "bublewrap")
    with pytest.raises(UserError, match="Did you mean 'bubblewrap'"):
        choose_sandbox()

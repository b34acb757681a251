import time
from dataclasses import replace

import pytest

from arena.files.tree import EXECUTABLE, LINK, File, HashedTree, tree_id
from arena.guest.trees import DELETED
from arena.sandbox import layers
from arena.sandbox.backends.namespaces import Bubblewrap, Unshare
from arena.sandbox.interface import WORKSPACE, Spec
from arena.sandbox.shell import Shell, has_layers
from payouts.graders.code import COMMIT

LAYER = HashedTree({"a/b": File(b"b"), "a/c": File(b"c"), "d/e": File(b"e"), "link": File(b"a/b", LINK)})
SPEC = Spec(layers={WORKSPACE: LAYER}, disk_mb=4)


@pytest.fixture(params=[Bubblewrap, Unshare])
def backend(request, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "odd, name: cache"))
    if not has_layers(backend := request.param()):
        pytest.skip("this kernel gives no copy-on-write view")
    return backend


def test_a_layer_is_changed_as_a_copy_would_be_and_no_other_sandbox_sees_it(backend):
    given = {**{path: file for path, file in LAYER.items() if path != "d/e"}, "d": File(b"now a file")}
    changes = "printf x > a/b; chmod +x a/c; mv a moved; mkdir a; cp -p moved/c a/b; rm link; ls d"
    results = []
    for spec in (SPEC, replace(SPEC, layers={})):
        with Shell.with_files(backend, spec, {WORKSPACE: given}) as shell:
            assert ("overlay" in shell.run("stat -f -c %T .", 60).output) == bool(spec.layers)
            assert shell.run(f"set -e; {changes}", 60).output == "d\n"
            results.append(shell.get(2**20))
    assert results[0] == results[1] and results[0]["a/b"] == File(b"c", EXECUTABLE)
    with Shell.with_files(backend, SPEC, {WORKSPACE: LAYER}) as shell:
        assert shell.get(2**20) == LAYER
        assert "No space left" in shell.run("head -c 8M /dev/zero > big", 60).output


def test_the_cache_is_bounded_and_keeps_what_is_in_use(backend, monkeypatch):
    monkeypatch.setattr(layers, "MAX_CACHE_BYTES", 0)
    with layers.unpacked(LAYER) as [held]:
        with layers.unpacked(HashedTree({"a": File(b"1")})) as [idle]:
            pass
        with layers.unpacked(HashedTree({"a": File(b"2")})):
            assert held.exists() and not idle.exists()


def test_files_are_copied_if_the_cache_cannot_be_written(backend, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", "/dev/null")
    with Shell.with_files(backend, SPEC, {WORKSPACE: LAYER}) as shell:
        assert shell.get(2**20) == LAYER


def test_only_a_large_tree_that_stays_in_its_folder_becomes_a_layer():
    large = HashedTree({"large": File(bytes(layers.MIN_BYTES))})
    changed = HashedTree({**large, "small": File(b"")}, large)
    assert layers.layer_for(changed) is large and layers.layer_for(LAYER) is None
    assert changed.id == tree_id(dict(changed))
    assert layers.layer_for(HashedTree({**large, "link": File(b"/", LINK), "link/x": File(b"")})) is None


def test_changes_are_found_in_folders_that_were_untouched_before(backend):
    layer = HashedTree({path: File(b"old") for path in ("a/b/c", "a/b/d", "a/e/f", "g/h", "i/.venv/j")})
    with layers.unpacked(layer):
        time.sleep(0.05)  # a file that was written just now counts as changed
    with Shell.with_files(backend, Spec(layers={WORKSPACE: layer}), {WORKSPACE: layer}) as shell:
        shell.watch_work(layer)
        assert shell.changes() == {}
        shell.run("rm a/b/c; printf new > a/e/f; touch -r g a/e/f a/e a; rm -r g; mkdir g", 60)
        assert shell.changes() == {"a/b/c": DELETED, "a/e/f": File(b"new"), "g/h": DELETED}
        assert shell.get_work(layer) == {"a/b/d": File(b"old"), "a/e/f": File(b"new")}


def test_the_history_holds_nothing_that_only_the_layer_has(backend):
    later = HashedTree({"same/a": File(b"same\n"), "fixed": File(b"secret\n"), "new": File(b"secret too\n")})
    given = {"same/a": later["same/a"], "fixed": File(b"broken\n")}
    spec = Spec(layers={WORKSPACE: later}, git_index=True)
    with Shell.with_files(backend, spec, {WORKSPACE: given}) as shell:
        assert shell.run(f"test -f .git/index || exit 1\n{COMMIT}", 60).exit_code == 0
        objects = shell.run("git cat-file --batch-all-objects --batch", 60).output
        assert "same\n" in objects and "broken" in objects and "secret" not in objects
        assert shell.run("echo x > same/a; git status --short; git fsck", 60).output == " M same/a\n"
    with Shell.with_files(backend, replace(spec, git_index=False), {WORKSPACE: given}) as shell:
        assert shell.run("ls -A", 60).output == "fixed\nsame\n"

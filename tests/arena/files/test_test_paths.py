"""Grading, findings, the probe and mining agree on which paths are tests."""

import pytest

from arena.files.test_paths import TestPaths
from arena.files.tree import text_file
from arena.testrun.protected import ProtectedFiles
from payouts.findings.rules import out_of_scope
from payouts.judging.probe import Fingerprint
from payouts.mining.history import ChangeTrees
from payouts.source.git_patch import patch_of

# Each repository's tests, and then its source.
LAYOUTS = {
    "pytest": ("tests/data.json pkg/test_a.py pkg/a_test.py pkg/tests/util.py conftest.py", "pkg/testing.py"),
    "a nested test folder": ("pkg/test/test_a.py pkg/test/util.py", "pkg/contest/a.py pkg/latest.py"),
    "Django": ("tests/basic/tests.py", "django/test/client.py django/test/testcases.py"),
    "NumPy": ("numpy/testing/tests/test_utils.py", "numpy/testing/utils.py"),
    "Jest": ("src/a.test.ts src/b.spec.js src/__tests__/c.js src/__snapshots__/a.snap", "src/test.js"),
    "Jasmine": ("spec/cartSpec.js spec/support/jasmine.json", "lib/spec.js"),
    "Go": ("cart/cart_test.go cart/testdata/golden.json", "cart/cart.go internal/testing/fake.go"),
    "Rust": ("crates/shop/tests/cart.rs crates/shop/src/cart/tests.rs", "crates/shop/src/lib.rs"),
    "Maven": (
        "src/test/java/CartTest.java core/src/test/resources/cart.xml",
        "src/main/java/ABTest.java src/main/java/org/test/TestUtils.java",
    ),
    "Gradle": ("app/src/integrationTest/kotlin/Cart.kt app/src/testFixtures/Fake.kt", "app/src/main/Cart.kt"),
    "RSpec": ("spec/cart_spec.rb spec/support/helper.rb engines/shop/spec/a_spec.rb", "lib/cart.rb"),
    "an API's spec": ("test/api.js", "spec/openapi.yaml"),
    ".NET": ("Shop.Tests/Cart.cs src/Shop.UnitTests/Cart.cs", "Shop/LoadTest.cs Shop.Contests/Cart.cs"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_part_takes_the_same_paths_for_tests(layout):
    tests, source = (set(paths.split()) for paths in LAYOUTS[layout])
    before = {path: text_file("old\n") for path in tests | source}
    after = {path: text_file("new\n") for path in before}
    paths = TestPaths.of(before)
    assert {path for path in before if path in paths} == tests

    restored = ProtectedFiles(before).restore(after)
    assert {path for path in before if restored[path] == before[path]} == tests
    assert {finding.file for finding in out_of_scope(before, after, ["elsewhere"], paths)} == source
    assert ChangeTrees(before, after).changed("test").keys() == tests
    patches = {path: patch_of(path, "old\n", "new\n").encode() for path in before}
    assert {path for path in before if Fingerprint.of(patches[path], before, "", "").own} == source


def test_an_entrant_cannot_turn_source_into_tests_by_adding_one():
    before = {"django/test/client.py": text_file("old\n")}
    after = {"django/test/client.py": text_file("new\n"), "django/test/test_mine.py": text_file("")}
    findings = out_of_scope(before, after, ["docs"], TestPaths.of(before))
    assert [finding.file for finding in findings] == ["django/test/client.py"]

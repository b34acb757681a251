"""Mines a small project of each language, from a subfolder, with its packages on a loopback registry."""

import json
import os
import shutil
import subprocess
import tomllib

import pytest

from payouts.mining.ecosystems.registry import placements
from tests.support.history import CALC, FIXED, SIGNS, TESTS, History
from tests.support.projects import MAVEN, java, java_test
from tests.support.registries import registries
from tests.support.tasks import write

CONFIG = 'entrants = [{ name = "idle", baseline = "idle" }, { name = "gold", baseline = "reference" }]\n'
CONFIG += '[payouts]\nsuites = ["suite"]\n'
MESSAGE = "Fix add for negative numbers, whose sign was lost, so that their sums are right too"


@pytest.fixture
def url_of_registries(tmp_path, monkeypatch):
    with registries(tmp_path / "registries", monkeypatch) as url:
        yield url


def python(url, tmp_path):
    source = "from offset import OFFSET\n\n\ndef add(a, b):\n    return {} + b + OFFSET\n"
    given = {"calc.py": source.format("abs(a)"), "tests/test_calc.py": TESTS, "requirements.txt": "offset\n"}
    return given, {"calc.py": source.format("int(a)"), "tests/test_calc.py": SIGNS}


def node(url, tmp_path):
    source = "exports.add = (a, b) => {} + b + require('offset');\n"
    tests = (
        "const test = require('node:test'), assert = require('node:assert'), {add} = require('../calc');\n"
    )
    tests += "test('small', () => assert.equal(add(1, 1), 2));\n"
    package = {"scripts": {"test": "node --test"}, "dependencies": {"offset": "^1"}}
    given = {
        "calc.js": source.format("Math.abs(a)"),
        "test/a.test.js": tests,
        "package.json": json.dumps(package),
    }
    more = "test('negative', () => assert.equal(add(-1, -1), -2));\n"
    return given, {"calc.js": source.format("Number(a)"), "test/a.test.js": tests + more}


def go(url, tmp_path):
    source = 'package calc\n\nimport "example.test/offset"\n\n'
    source += "func Add(a, b int) int {{ return {} + offset.Offset }}\n"
    test = "\nfunc Test{}(t *testing.T) {{\n\tif Add({}) != {} {{\n\t\tt.Fail()\n\t}}\n}}\n"
    tests = 'package calc\n\nimport "testing"\n' + test.format("Small", "1, 1", 2)
    given = {"go.mod": "module calc\n\ngo 1.19\n\nrequire example.test/offset v1.0.0\n"}
    given |= {
        "calc.go": source.format("a*a + b"),
        "calc_test.go": tests,
        "Makefile": "lint:\n\tgo vet ./...\n",
    }
    write(tmp_path / "tidy", given)
    variables = {"GOMODCACHE": str(tmp_path / "modules"), "GOFLAGS": "-modcacherw"}
    subprocess.run(["go", "mod", "tidy"], cwd=tmp_path / "tidy", env=os.environ | variables, check=True)
    given["go.sum"] = (tmp_path / "tidy/go.sum").read_text()
    return given, {
        "calc.go": source.format("a + b"),
        "calc_test.go": tests + test.format("Negative", "-1, -1", -2),
    }


def rust(url, tmp_path):
    source = "pub fn add(a: i32, b: i32) -> i32 {{\n    {} + b + offset::OFFSET\n}}\n\n"
    source += "#[cfg(test)]\nmod tests {{\n    use super::*;\n{}}}\n"
    test = "    #[test]\n    fn {}() {{\n        assert_eq!(add({}), {});\n    }}\n"
    small, negative = test.format("small", "1, 1", 2), test.format("negative", "-1, -1", -2)
    given = {"Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\n[dependencies]\noffset = "=1.0.0"\n'}
    given[".cargo/config.toml"] = (
        f'[source.crates-io]\nreplace-with = "own"\n[source.own]\nregistry = "sparse+{url}/cargo/"\n'
    )
    given["src/lib.rs"] = source.format("a.abs()", small)
    return given, {"src/lib.rs": source.format("a", small + negative)}


def maven(url, tmp_path):
    repo = MAVEN.repo | {".mvn/maven.config": MAVEN.repo[".mvn/maven.config"] + "\n--offline\n"}
    return repo | java(MAVEN.wrong), java("a + b") | {
        "src/test/java/NewTest.java": java_test("NewTest", "negative", "-3, -5", -8)
    }


@pytest.mark.parametrize(
    "project",
    [pytest.param(python, marks=pytest.mark.slow)]
    + [pytest.param(each, marks=pytest.mark.toolchains) for each in (node, go, rust, maven)],
)
def test_a_project_in_a_subfolder_is_mined_with_no_options(project, url_of_registries, prizefight, tmp_path):
    given, fix = (
        {f"libs/calc/{p}": text for p, text in each.items()} for each in project(url_of_registries, tmp_path)
    )
    history = History(tmp_path / "repo", given | {".gitignore": "/libs/calc/out\n/other\n", "other.txt": ""})
    history.commit(MESSAGE, fix)
    assert "installing" in prizefight("tasks", "mine", "repo", "suite", "--repeats", 2).stderr

    [path] = tmp_path.glob("suite/*/task.toml")
    settings = tomllib.loads(path.read_text())
    assert (settings["subfolder"], len(settings["fail_to_pass"])) == ("libs/calc", 1)
    assert settings.get("lint") == (["go vet ./..."] if project is go else None)
    assert not any(str(tmp_path) in p.read_text() for p in tmp_path.glob("suite/**/*") if p.is_file())
    shutil.rmtree(tmp_path / ".prizefight")  # as in a colleague's clone
    prizefight.configure(CONFIG)
    prizefight("run")
    rows = prizefight.json("earnings")
    assert [(row["entrant"], row["passed"], row["ungraded_usd"]) for row in rows] == [
        ("gold", 1, 0),
        ("idle", 0, 0),
    ]


def setups(history):
    placement = placements(history.changes[0])[0]
    return placement.change.folder, [*placement.setups(placement.change.read())]


def test_python_installs_from_the_lock_then_by_date_and_commits_share_that(history):
    project = '[project]\nname = "calc"\ndependencies = ["attrs>=20"]\n[tool.mypy]\n[dependency-groups]\n'
    project += 'dev = ["types-six", "sphinx"]\n[build-system]\nrequires = ["hatchling", "hatch-vcs"]\n'
    package = '[[package]]\nname = "{}"\nversion = "{}"\nsource = {{ {} = "." }}\n'
    packages = (
        ("attrs", "21.1", "registry"),
        ("calc", "1", "editable"),
        *(("six", v, "registry") for v in "12"),
    )
    history.commit(
        "Lock", {"pyproject.toml": project, "uv.lock": "".join(package.format(*p) for p in packages)}
    )
    history.git("tag", "v1.0")
    history.fix()
    locked, dated, latest = setups(history)[1]
    assert locked.manifests["constraints.txt"].data == b"attrs==21.1\n"
    assert "2024-01-03T00:00:00Z --constraint=constraints.txt 'attrs>=20'\n" in locked.dependencies
    assert "2024-01-04T00:00:00Z 'attrs>=20'\n" in dated.dependencies and "2024" not in latest.dependencies
    assert " mypy types-six || true" in locked.dependencies and "sphinx" not in locked.dependencies
    assert locked.lint == ["mypy --no-pretty calc.py"] and "SCM_PRETEND_VERSION=1.0\n" in locked.setup
    history.commit("More", {"calc.py": CALC, "tests/test_b.py": SIGNS})
    assert setups(history)[1][0].dependencies == locked.dependencies


@pytest.mark.parametrize(
    ("lock", "command"),
    [
        ({"package-lock.json": "{}"}, "npm ci "),
        ({"pnpm-lock.yaml": "lockfileVersion: 5.4"}, "pnpm@7 install --frozen-lockfile"),
        ({"pnpm-lock.yaml": "lockfileVersion: '9.0'"}, "pnpm@9 install --frozen-lockfile"),
        ({"yarn.lock": "# yarn lockfile v1"}, "yarn@1 install --pure-lockfile"),
        ({"yarn.lock": "__metadata:"}, "@yarnpkg/cli-dist@3 install"),
        ({}, "--before 2024-01-03"),
    ],
)
def test_a_workspace_is_installed_by_its_own_package_manager(tmp_path, lock, command):
    scripts = {
        "test": "npm run lint && vitest run",
        "lint": "eslint . && tsc --noEmit",
        "lint:fix": "eslint --fix",
    }
    root = {"workspaces": ["packages/*"], "scripts": scripts, "devDependencies": {"vitest": "3"}}
    files = {"package.json": json.dumps(root), "packages/a/package.json": "{}", "packages/a/a.ts": "", **lock}
    history = History(tmp_path / "repo", {f"web/{path}": text for path, text in files.items()})
    history.commit("Fix", {"web/packages/a/a.ts": "1", "web/packages/a/a.test.ts": "2"})
    folder, (first, *_) = setups(history)
    assert folder == "web" and command in first.dependencies
    assert first.manifests.keys() == {"package.json", "packages/a/package.json", *lock}
    assert b"scripts" not in first.manifests["package.json"].data
    assert first.lint == ["npm exec --offline -c 'eslint .'", "npm exec --offline -c 'tsc --noEmit'"]


def test_a_package_that_the_solution_drops_stays_installed(tmp_path):
    def package(*names):
        return json.dumps({"scripts": {"test": "mocha -R spec"}, "dependencies": dict.fromkeys(names, "1")})

    history = History(tmp_path / "repo", {"package.json": package("a", "b"), "package-lock.json": "{}"})
    history.commit("Fix", {"package.json": package("a"), "a.js": "", "test/a.js": ""})
    first = setups(history)[1][0]
    assert "--before" in first.dependencies and b'"b": "1"' in first.manifests["package.json"].data
    assert first.test == "node_modules/.bin/mocha --reporter xunit --reporter-options output=$JUNIT_XML"


@pytest.mark.slow
def test_only_the_named_folder_is_mined_and_no_reason_goes_stale(prizefight, tmp_path):
    files = {
        f"{name}/{path}": text
        for name in "ab"
        for path, text in {"calc.py": CALC, "tests/test_calc.py": TESTS}.items()
    }
    history = History(tmp_path / "repo", files)
    gone = history.commit("wip", {"b/calc.py": FIXED, "b/tests/test_calc.py": SIGNS})

    def reasons(folder):
        prizefight("tasks", "mine", folder, "suite", exit=1)
        return (tmp_path / "suite/passed-over.csv").read_text()

    assert "no source in this folder" in reasons("repo/a") and "too thin" in reasons("repo/b")
    history.git("reset", "--hard", "HEAD~")
    assert gone not in reasons("repo/b")

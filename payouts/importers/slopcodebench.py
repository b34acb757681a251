"""Imports SlopCodeBench's problems (arXiv 2603.24755). Each becomes a checkpoint task."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import yaml
from packaging.utils import canonicalize_name
from pydantic import BaseModel, Field, StringConstraints, ValidationError

from arena.errors import UserError
from arena.files.rows import describe_fault
from arena.files.toml import read_text
from arena.files.tree import LINK, File, Tree, changed_paths, read_folder, subtree, text_of
from payouts.importers.packages import install_script, uv_install
from payouts.importers.writing import Draft, Unsupported, Value, draft_each, toml, write_suite
from payouts.source.git_patch import patch_of
from payouts.tasks.folder import MAX_TEXT_BYTES
from payouts.tasks.suite import DEFAULT_USD, Suite, check_size

NOTE = (
    "SlopCodeBench's problems, by its strict rule. It has no prices, so each milestone is priced at ${:,.2f}."
)
TEST_MINUTES = 30.0
REQUIREMENT = re.compile(r"([A-Za-z\d][\w.-]*)(\[[\w,]+\])?[<>=!~,\w.* ]*")
OF_PYTEST = {"pytest", "pluggy", "iniconfig", "packaging", "pygments"}  # these stay Prizefight's own
# Tests use these packages without listing them.
UNLISTED = re.compile(r"(?m)^\s*(?:import|from) (deepdiff|jsonschema)\b")
MARKERS = ("error", "functionality", "regression")
Name = Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*$")]


class Checkpoint(BaseModel):
    order: int
    timeout: float | None = None
    include_prior_tests: bool = True


class Asset(BaseModel):
    path: str


class Config(BaseModel):
    entry_file: Name
    timeout: float | None = None
    checkpoints: dict[Name, Checkpoint] = Field(min_length=1)
    static_assets: dict[Name, Asset] | None = None
    test_dependencies: list[str] | None = None


def import_slopcodebench(source: Path, folder: Path, price: float = DEFAULT_USD) -> tuple[Suite, list[str]]:
    configs = (path for pattern in ("", "*/", "problems/*/") for path in source.glob(f"{pattern}config.yaml"))
    problems = sorted(path.parent for path in configs if (path.parent / "solutions").is_dir())
    check_size(source, problems, "Import a folder with fewer of them.")
    drafts, remarks = draft_each(problems, lambda path: path.name, lambda path: _draft(path, price))
    if not drafts:
        hint = "Name a clone of its problems, or a folder with config.yaml and solutions/."
        raise UserError("\n".join([f"{source}: it has no problem that can be imported. {hint}", *remarks]))
    return write_suite(folder, drafts, NOTE.format(price)), remarks


def _config(path: Path) -> Config:
    try:
        return Config.model_validate(yaml.safe_load(read_text(path, MAX_TEXT_BYTES)))
    except ValidationError as error:
        raise UserError(f"{path}: {describe_fault(error)}") from None
    except (yaml.YAMLError, RecursionError) as error:
        raise UserError(f"{path}: it is not valid YAML: {' '.join(str(error).split()):.200}") from None


def _draft(folder: Path, price: float) -> Draft:
    tree = {path: file for path, file in read_folder(folder).items() if file.mode != LINK}
    if "config.yaml" not in tree:
        raise Unsupported("config.yaml is a link")
    config = _config(folder / "config.yaml")
    names = sorted(config.checkpoints, key=lambda name: config.checkpoints[name].order)
    program = config.entry_file.removesuffix(".py") + ".py"
    own_tests = [f"tests/test_{name}.py" for name in names]
    packages = _packages(config, tree, names)

    files: dict[str, str | File] = {"brief.md": _introduction(program, packages, config)}
    files |= {
        f"hidden/{p}": file for p, file in tree.items() if p.startswith("tests/") and p not in own_tests
    }
    for key, asset in (config.static_assets or {}).items():
        files |= {
            f"repo/tests/assets/{key}/{p}": file for p, file in subtree(tree, asset.path.strip("./")).items()
        }
    solved: Tree = {}
    for number, name in enumerate(names, start=1):
        earlier, solution = solved, subtree(tree, f"solutions/{name}")
        # A solution's own tests would be graded as the task's.
        solved = {path: file for path, file in solution.items() if not re.match("tests?[/_]|conftest", path)}
        if not (solved and tree.keys() >= {f"{name}.md", own_tests[number - 1]}):
            raise Unsupported("a checkpoint lacks its brief, its tests or its solution")
        checkpoint = config.checkpoints[name]
        counted = own_tests[:number] if checkpoint.include_prior_tests else [own_tests[number - 1]]
        brief = text_of(tree, f"{name}.md").replace("%%%ENTRYPOINT:entry_file%%%", program)
        own: dict[str, str | File] = {
            "task.toml": toml({"price_usd": price}),
            "brief.md": brief.replace("%%%ENTRYPOINT:entry_command%%%", f"python {program}"),
            "solution.patch": File("".join(_patches(earlier, solved)).encode(errors="surrogateescape")),
            "hidden/pytest.ini": _pytest_settings(
                program, name, checkpoint.timeout or config.timeout, counted
            ),
            **{f"hidden/{path}": tree[path] if path in counted else "" for path in own_tests[:number]},
        }
        files |= {f"milestones/{number}-{name}/{path}": file for path, file in own.items()}
    settings: dict[str, Value] = {"kind": "checkpoint", "test_minutes": TEST_MINUTES}
    settings["dependencies"] = install_script(uv_install([*packages.values(), "pytest-timeout"]))
    return Draft(folder.resolve().name, settings, files)


def _packages(config: Config, tree: Tree, names: list[str]) -> dict[str, str]:
    """Returns what the tests and the solutions need, by name. The last solution decides each version."""
    texts = (text_of(tree, f"solutions/{name}/requirements.txt") for name in names)
    tests = "".join(
        text_of(tree, path) for path in tree if path.startswith("tests/") and path.endswith(".py")
    )
    lines = [
        *UNLISTED.findall(tests),
        *(config.test_dependencies or ()),
        *(line for text in texts for line in text.splitlines()),
    ]
    found = filter(None, (REQUIREMENT.fullmatch(line.partition("#")[0].strip()) for line in lines))
    return {name: each[0] for each in found if (name := str(canonicalize_name(each[1]))) not in OF_PYTEST}


def _introduction(program: str, packages: dict[str, str], config: Config) -> str:
    installed = f"these packages: {', '.join(sorted(packages))}" if packages else "no other package"
    assets = "".join(f" There is data in `tests/assets/{key}`." for key in config.static_assets or ())
    task = f"Write a Python program that runs as `python {program}`."
    return f"{task} You have the standard library, and {installed}.{assets}\n"


def _pytest_settings(program: str, checkpoint: str, seconds: float | None, tests: list[str]) -> str:
    options = f'--entrypoint="python /workspace/{program}" --checkpoint={checkpoint}'
    lines = [
        "[pytest]",
        f"addopts = {options}",
        f"testpaths = {' '.join(tests)}",
        f"timeout = {seconds or 0}",
    ]
    return "\n".join([*lines, "markers =", *(f"    {marker}" for marker in MARKERS), ""])


def _patches(old: Tree, new: Tree) -> Iterator[str]:
    for path in changed_paths(old, new):
        texts = [
            tree[path].data.decode(errors="surrogateescape") if path in tree else None for tree in (old, new)
        ]
        if not any("\0" in text for text in texts if text):  # what a solution's runs left behind is of no use
            header = f"diff --git a/{path} b/{path}\n"
            yield header + patch_of(path, *texts).removeprefix(header)

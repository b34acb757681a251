"""Imports Harbor's tasks, from one task's folder or from a folder with tasks anywhere below it."""

import codecs
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BeforeValidator, ConfigDict, Field

from arena.errors import UserError, file_errors, list_some
from arena.files.toml import Settings, TomlFile, read_text
from arena.files.tree import LINK, File, Tree, read_folder, subtree
from arena.ids import check_name
from arena.money import parse_usd
from payouts.importers.writing import DEFAULT_USD, Draft, Value, skipped_remarks, write_suite
from payouts.tasks.folder import MAX_TEXT_BYTES
from payouts.tasks.settings import IMAGE_MB
from payouts.tasks.suite import Suite, check_size

MEGABYTES = {"G": 1024, "M": 1, "K": 1 / 1024}
NOTE = "Harbor tasks, graded with no network in a fresh container that gets only the working folder's files."
SCRIPTS = ("tests/test.sh", "solution/solve.sh")
CANARY = re.compile(r"\A(?:[ \t]*(?:<!--.*canary.*-->|#.*canary.*)[ \t]*\n)+", re.IGNORECASE)
FROM_HOST = re.compile(r"\$\{([^}:]+)(?::-(.*))?\}")
COMPOSE_FILE = re.compile(r"(environment|tests)/docker-compose\.ya?ml")
DOWNLOADS = re.compile(
    rb"(?m)^[^#\n]*\b(apt(-get)? .*install|pip3? install|uvx |npm (install|ci)|curl .*https:)"
)


def _megabytes(size: object) -> object:
    """Converts a size such as "2G", which older tasks write, to megabytes."""
    if isinstance(size, str) and (unit := MEGABYTES.get(size.strip()[-1:].upper())):
        return float(size.strip()[:-1]) * unit // 1
    return size


Size = Annotated[int | None, BeforeValidator(_megabytes)]


class Section(Settings):
    model_config = ConfigDict(extra="ignore", strict=False)  # as Harbor reads it


class Package(Section):
    name: str


class EnvironmentSection(Section):
    docker_image: str | None = None
    workdir: str | None = None
    env: dict[str, str] = Field({})
    memory_mb: Size = Field(None, validation_alias=AliasChoices("memory_mb", "memory"))
    storage_mb: Size = Field(None, validation_alias=AliasChoices("storage_mb", "storage"))
    os: str = "linux"
    gpus: int | None = None
    tpu: Any = None
    mcp_servers: Any = None
    healthcheck: Any = None


class Solution(Section):
    env: dict[str, str] = Field({})


class Verifier(Solution):
    timeout_sec: float = Field(600.0, gt=0)
    environment_mode: Literal["shared", "separate"] | None = None
    environment: EnvironmentSection | None = None
    collect: Any = None


class Artifact(Section):
    source: str


class HarborConfig(Section):
    """Holds the keys of Harbor's task.toml that matter here, as of its schema 1.4."""

    task: Package | None = None
    metadata: dict[str, Any] = Field({})
    environment: EnvironmentSection = EnvironmentSection()
    verifier: Verifier = Verifier()
    solution: Solution = Solution()
    artifacts: list[str | Artifact] = Field([])
    steps: Any = None

    @property
    def separate(self) -> bool:
        """Tells whether the tests run apart from the work, and get only the artifacts."""
        mode = self.verifier.environment_mode
        return mode == "separate" if mode else self.verifier.environment is not None

    @property
    def test_image(self) -> str | None:
        return self.verifier.environment.docker_image if self.separate and self.verifier.environment else None


class Unsupported(Exception):
    """A task can't be imported. The message says what it has or lacks."""


def import_harbor(source: Path, folder: Path, price: float = DEFAULT_USD) -> tuple[Suite, list[str]]:
    if not source.is_dir():
        raise UserError(f"{source}: no such folder. Name a Harbor task's folder, or a folder of them.")
    drafts, places, unpriced = list[Draft](), dict[str, Path](), 0
    skipped = defaultdict[str, list[str]](list)
    paths = [*_task_folders(source)]
    check_size(source, paths, "Import a folder with fewer of them.")
    for path in paths:
        try:
            draft, own_price = _draft(path, price)
        except Unsupported as error:
            skipped[str(error)].append(path.resolve().name)
            continue
        if places.setdefault(draft.id, path) != path:
            raise UserError(f"{path}: {places[draft.id]} is called {draft.id} too. Remove or rename one.")
        drafts.append(draft)
        unpriced += not own_price
    remarks = skipped_remarks(skipped)
    if not drafts:
        raise UserError("\n".join([f"{source}: there is no task.toml in it that can be imported.", *remarks]))
    if online := [draft.id for draft in drafts if _downloads(draft)]:
        remarks.append(
            f"These seem to download something in their scripts, and have no network: {list_some(online)}. "
            "`prizefight tasks check` shows which work. Move the others' downloads into their images."
        )
    prices = f" {unpriced} of {len(drafts)} have no price of their own, and are priced at ${price:,.2f}."
    return write_suite(folder, drafts, NOTE + prices if unpriced else NOTE), remarks


def _task_folders(folder: Path) -> Iterator[Path]:
    with file_errors():
        if (folder / "task.toml").exists():
            yield folder
        else:
            for path in sorted(folder.iterdir()):
                if path.is_dir() and not path.is_symlink() and not path.name.startswith("."):
                    yield from _task_folders(path)


def _draft(folder: Path, price: float) -> tuple[Draft, bool]:
    """Translates one task, and says whether it has a price of its own. Raises Unsupported."""
    tree = dict(read_folder(folder))
    for path in ("task.toml", "instruction.md", "environment/Dockerfile", "tests/Dockerfile", *SCRIPTS):
        if path in tree and tree[path].mode == LINK:  # it could lead to any of the host's files
            raise Unsupported(f"{path} is a link")
    file = TomlFile.read(folder / "task.toml")
    config = file.parse(HarborConfig)
    if cause := _obstacle(config, tree):
        raise Unsupported(cause)
    for path in tree.keys() & SCRIPTS:  # undo what git does when it checks them out on Windows
        data, mode = tree[path]
        tree[path] = File(data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n"), mode)
    if not config.separate:
        tree.pop("tests/Dockerfile", None)

    files: dict[str, str | File] = {
        "brief.md": CANARY.sub("", read_text(folder / "instruction.md", MAX_TEXT_BYTES)).strip() + "\n",
        **{f"hidden/{p}": f for p, f in tree.items() if p.startswith(("tests/", "solution/"))},
    }
    if not config.environment.docker_image:
        files |= {f"image/{path}": each for path, each in subtree(tree, "environment").items()}
    own = config.verifier.environment.env if config.verifier.environment else {}
    for script, env in {"tests": own | config.verifier.env, "solution": config.solution.env}.items():
        if variables := _resolved(env):
            files[f"hidden/{script}.env"] = f"export {shlex.join(map('='.join, variables.items()))}\n"

    key = "price_usd" if "price_usd" in config.metadata else "price"
    given = config.metadata.get(key)
    try:
        price = price if given is None else parse_usd(str(given))
    except ValueError as error:
        raise file.error(["metadata", key], str(error)) from None
    try:
        id = check_name(config.task.name if config.task else folder.resolve().name)
    except ValueError as error:
        raise file.error(["task", "name"], str(error)) from None
    return Draft(id, _settings(config, price), files), given is not None


def _obstacle(config: HarborConfig, tree: Tree) -> str | None:
    """Says why a task can't run here, if it can't."""
    needs, image_files = config.environment, subtree(tree, "environment")
    has_own_tests = config.test_image or (config.separate and "tests/Dockerfile" in tree)
    obstacles = {
        "has several steps": config.steps,
        "needs Windows": needs.os.lower() != "linux",
        "needs an accelerator": needs.gpus or needs.tpu,
        "needs running services": needs.mcp_servers or needs.healthcheck or config.verifier.collect,
        "has a Compose file": any(map(COMPOSE_FILE.fullmatch, tree)),
        "has files in environment/ that no Dockerfile puts in the image": (
            image_files and "Dockerfile" not in image_files and needs.docker_image
        ),
        "missing instruction.md": "instruction.md" not in tree,
        "missing solution/solve.sh": "solution/solve.sh" not in tree,
        "missing environment/Dockerfile": not needs.docker_image and "Dockerfile" not in image_files,
        "missing tests/test.sh": not has_own_tests and "tests/test.sh" not in tree,
    }
    return next((reason for reason, applies in obstacles.items() if applies), None)


def _settings(config: HarborConfig, price: float) -> dict[str, Value]:
    environment = config.environment
    artifacts = [each if isinstance(each, str) else each.source for each in config.artifacts]
    settings: dict[str, Value | None] = {
        "kind": "freelance",
        "price_usd": price,
        "grading": "harbor",
        "image": environment.docker_image or None,
        "workdir": environment.workdir,
        "memory_mb": max(environment.memory_mb or 0, IMAGE_MB),
        "disk_mb": max(environment.storage_mb or 0, IMAGE_MB),
        "test_minutes": config.verifier.timeout_sec / 60,
        "test_image": config.test_image,
        "artifacts": artifacts if config.separate else None,
        **{f"env.{name}": value.replace("$", "$$") for name, value in _resolved(environment.env).items()},
    }
    return {key: value for key, value in settings.items() if value is not None}


def _resolved(env: Mapping[str, str]) -> dict[str, str]:
    """Replaces ${NAME:-default} by its default. Harbor would read the host, which no sandbox may see."""
    variables = {}
    for name, value in env.items():
        template = FROM_HOST.fullmatch(value)
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            raise Unsupported(f"has a variable called {name!r:.60}")
        if template and template[2] is None:
            raise Unsupported(f"needs the host's {template[1]:.60}")
        variables[name] = template[2] if template else value
    return variables


def _downloads(draft: Draft) -> bool:
    scripts = (draft.files.get(f"hidden/{path}") for path in SCRIPTS)
    return any(isinstance(script, File) and DOWNLOADS.search(script.data) for script in scripts)

"""Imports Harbor's tasks, from one task's folder or from a folder with tasks anywhere below it."""

import codecs
import re
import shlex
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BeforeValidator, ConfigDict, Field

from arena.errors import UserError, file_errors, list_some
from arena.files.toml import Settings, TomlFile, read_text
from arena.files.tree import LINK, File, Tree, read_folder, subtree
from arena.ids import check_name
from arena.money import parse_usd
from payouts.graders.harbor import COLLECT
from payouts.importers.writing import Draft, Unsupported, Value, draft_each, toml, write_suite
from payouts.tasks.folder import MAX_TEXT_BYTES
from payouts.tasks.settings import IMAGE_MB
from payouts.tasks.suite import DEFAULT_USD, Suite, check_size

MEGABYTES = {"G": 1024, "M": 1, "K": 1 / 1024}
NOTE = "Harbor tasks, graded with no network in a fresh container that gets only the working folder's files."
SCRIPT = re.compile(rf"(steps/[^/]+/)?(tests/test\.sh|solution/solve\.sh)|{COLLECT}")
NO_LINK = re.compile(
    rf"task\.toml|(steps/[^/]+/)?instruction\.md|(environment|tests)/Dockerfile|{SCRIPT.pattern}"
)
CANARY = re.compile(r"\A(?:[ \t]*(?:<!--.*canary.*-->|#.*canary.*)[ \t]*\n)+", re.IGNORECASE)
FROM_HOST = re.compile(r"\$\{([^}:]+)(?::-(.*))?\}")
COMPOSE_FILE = re.compile(r"(environment|tests)/docker-compose\.ya?ml")
DOWNLOADS = re.compile(
    rb"(?m)^[^#\n]*(--with |\b(apt(-get)? .*(install|update)|pip3? install(?!.*--no-index)|uvx |go get"
    rb"|uv (add|sync|tool)|(npm|pnpm|yarn) (install|ci|add)(?!.*--offline)|cargo install"
    rb"|(curl|wget|git clone) .*https:))"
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


class Step(Section):
    name: str
    verifier: Verifier = Verifier()
    healthcheck: Any = None
    artifacts: list[str | Artifact] = Field([])


class HarborConfig(Section):
    """Holds the keys of Harbor's task.toml that matter here, as of its schema 1.4."""

    task: Package | None = None
    metadata: dict[str, Any] = Field({})
    environment: EnvironmentSection = EnvironmentSection()
    verifier: Verifier = Verifier()
    solution: Solution = Solution()
    artifacts: list[str | Artifact] = Field([])
    steps: list[Step] | None = None

    @property
    def separate(self) -> bool:
        """Tells whether the tests run apart from the work, and get only the artifacts."""
        mode = self.verifier.environment_mode
        return mode == "separate" if mode else self.verifier.environment is not None

    @property
    def parts(self) -> list[str]:
        """Lists the folders that have an instruction each."""
        return [f"steps/{step.name}/" for step in self.steps or ()] or [""]

    @property
    def sources(self) -> list[str]:
        return [each if isinstance(each, str) else each.source for each in self.artifacts]

    @property
    def test_image(self) -> str | None:
        return self.verifier.environment.docker_image if self.separate and self.verifier.environment else None


def import_harbor(source: Path, folder: Path, price: float = DEFAULT_USD) -> tuple[Suite, list[str]]:
    if not source.is_dir():
        raise UserError(f"{source}: no such folder. Name a Harbor task's folder, or a folder of them.")
    paths = [*_task_folders(source)]
    check_size(source, paths, "Import a folder with fewer of them.")
    places, unpriced = dict[str, Path](), list[Path]()

    def distinct_draft(path: Path) -> Draft:
        draft, has_price = _draft(path, price)
        if places.setdefault(draft.id, path) != path:
            raise UserError(f"{path}: {places[draft.id]} is called {draft.id} too. Remove or rename one.")
        if not has_price:
            unpriced.append(path)
        return draft

    drafts, remarks = draft_each(paths, lambda path: path.resolve().name, distinct_draft)
    if not drafts:
        raise UserError("\n".join([f"{source}: there is no task.toml in it that can be imported.", *remarks]))
    if online := [draft.id for draft in drafts if _downloads(draft)]:
        remarks.append(
            f"{len(online)} of the {len(drafts)} tasks download something in their scripts, and will "
            f"probably not pass, as there is no network: {list_some(online)}. "
            "`prizefight tasks check` shows which work. Move the others' downloads into their images."
        )
    prices = f" {len(unpriced)} of {len(drafts)} have no price of their own, and pay ${price:,.2f} a step."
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
    for path in filter(NO_LINK.fullmatch, tree):
        if tree[path].mode == LINK:  # it could lead to any of the host's files
            raise Unsupported(f"{path} is a link")
    file = TomlFile.read(folder / "task.toml")
    config = file.parse(HarborConfig)
    if cause := _obstacle(config, tree):
        raise Unsupported(cause)
    for path in [*filter(SCRIPT.fullmatch, tree)]:  # undo what git does when it checks them out on Windows
        data, mode = tree[path]
        tree[path] = File(data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n"), mode)
    if not config.separate:
        tree.pop("tests/Dockerfile", None)

    files = _part(folder, tree, "", config, {}) if not config.steps else {}
    files |= {f"hidden/{p}": file for p, file in tree.items() if p == COLLECT or p.startswith("tests/")}
    if not config.environment.docker_image:
        files |= {f"image/{path}": each for path, each in subtree(tree, "environment").items()}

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
    for number, step in enumerate(steps := config.steps or [], start=1):
        own = _part(folder, tree, f"steps/{step.name}/", config, step.verifier.env)
        step_price = price if given is None else max(round(price / len(steps), 2), 0.01)
        own["task.toml"] = toml({"price_usd": step_price})
        files |= {f"milestones/{number}-{step.name}/{path}": each for path, each in own.items()}
    return Draft(id, _settings(config, price), files), given is not None


def _part(
    folder: Path, tree: Tree, part: str, config: HarborConfig, env: dict[str, str]
) -> dict[str, str | File]:
    """Returns the brief and the hidden files of a whole task, or of one of its steps."""
    brief = CANARY.sub("", read_text(folder / f"{part}instruction.md", MAX_TEXT_BYTES)).strip() + "\n"
    own = (path for path in tree if path.startswith((f"{part}tests/", f"{part}solution/")))
    files: dict[str, str | File] = {
        "brief.md": brief,
        **{f"hidden/{p.removeprefix(part)}": tree[p] for p in own},
    }
    env = (config.verifier.environment.env if config.verifier.environment else {}) | config.verifier.env | env
    for script, given in {"tests": env, "solution": config.solution.env}.items():
        if variables := _resolved(given):
            files[f"hidden/{script}.env"] = f"export {shlex.join(map('='.join, variables.items()))}\n"
    return files


def _obstacle(config: HarborConfig, tree: Tree) -> str | None:
    """Says why a task can't run here, if it can't."""
    needs, image_files = config.environment, subtree(tree, "environment")
    has_own_tests = config.test_image or (config.separate and "tests/Dockerfile" in tree)
    obstacles = {
        "has a step with its own files, services or verifier": any(
            each.healthcheck
            or each.artifacts
            or each.verifier.environment
            or subtree(tree, f"steps/{each.name}/workdir")
            for each in config.steps or ()
        ),
        "has an artifact that no script makes": COLLECT not in tree
        and config.separate
        and any(artifact.startswith("/logs/") for artifact in config.sources),
        "needs Windows": needs.os.lower() != "linux",
        "needs an accelerator": needs.gpus or needs.tpu,
        "needs running services": needs.mcp_servers or needs.healthcheck or config.verifier.collect,
        "has a Compose file": any(map(COMPOSE_FILE.fullmatch, tree)),
        "has files in environment/ that no Dockerfile puts in the image": (
            image_files and "Dockerfile" not in image_files and needs.docker_image
        ),
        "missing instruction.md": any(f"{part}instruction.md" not in tree for part in config.parts),
        "missing solution/solve.sh": any(f"{part}solution/solve.sh" not in tree for part in config.parts),
        "missing environment/Dockerfile": not needs.docker_image and "Dockerfile" not in image_files,
        "missing tests/test.sh": not (has_own_tests or "tests/test.sh" in tree)
        and any(f"{part}tests/test.sh" not in tree for part in config.parts),
    }
    return next((reason for reason, applies in obstacles.items() if applies), None)


def _settings(config: HarborConfig, price: float) -> dict[str, Value]:
    environment = config.environment
    seconds = max(
        each.timeout_sec for each in (config.verifier, *(step.verifier for step in config.steps or ()))
    )
    settings: dict[str, Value | None] = {
        "kind": "checkpoint" if config.steps else "freelance",
        "price_usd": None if config.steps else price,
        "grading": "harbor",
        "image": environment.docker_image or None,
        "workdir": environment.workdir,
        "memory_mb": max(environment.memory_mb or 0, IMAGE_MB),
        "disk_mb": max(environment.storage_mb or 0, IMAGE_MB),
        "test_minutes": seconds / 60,
        "test_image": config.test_image,
        "artifacts": config.sources if config.separate else None,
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
    scripts = (file for path, file in draft.files.items() if SCRIPT.fullmatch(path.partition("hidden/")[2]))
    return any(isinstance(script, File) and DOWNLOADS.search(script.data) for script in scripts)

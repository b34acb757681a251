"""Harbor's tasks: one task's folder, or a folder with tasks anywhere below it."""

import codecs
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from arena.errors import UserError
from arena.files.toml import TomlFile, read_text
from arena.files.tree import LINK, File, Tree, below, read_folder
from arena.ids import check_name
from arena.words import some
from payouts.importers.harbor_config import Config
from payouts.importers.prices import DEFAULT_USD, parse_usd
from payouts.importers.writing import Draft, Value, write_suite
from payouts.tasks.folder import MAX_TEXT_BYTES, check_size
from payouts.tasks.settings import IMAGE_MB
from payouts.tasks.suite import Suite

NOTE = "Harbor tasks, graded with no network in a fresh container that gets only the working folder's files."
SCRIPTS = ("tests/test.sh", "solution/solve.sh")
CANARY = re.compile(r"\A(?:[ \t]*(?:<!--.*canary.*-->|#.*canary.*)[ \t]*\n)+", re.IGNORECASE)
FROM_HOST = re.compile(r"\$\{([^}:]+)(?::-(.*))?\}")
DOWNLOADS = re.compile(
    rb"(?m)^[^#\n]*\b(apt(-get)? .*install|pip3? install|uvx |npm (install|ci)|curl .*https:)"
)


class Unsupported(Exception):
    """Says what a task has or lacks."""


def import_harbor(source: Path, folder: Path, price: float = DEFAULT_USD) -> tuple[Suite, list[str]]:
    if not source.is_dir():
        raise UserError(f"{source}: no such folder. Name a Harbor task's folder, or a folder of them.")
    drafts, places, unpriced = list[Draft](), dict[str, Path](), 0
    skipped = defaultdict[str, list[str]](list)
    check_size(source, paths := [*_task_folders(source)], "Import a folder with fewer of them.")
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
    remarks = [f"Passed over, for {cause}: {some(names)}." for cause, names in skipped.items()]
    if not drafts:
        raise UserError("\n".join([f"{source}: there is no task.toml in it that can be imported.", *remarks]))
    if online := [draft.id for draft in drafts if _downloads(draft)]:
        remarks.append(
            f"These seem to download something to solve or to test, and have no network: {some(online)}. "
            "`prizefight tasks check` shows which work. Move the others' downloads into their images."
        )
    prices = f" {unpriced} of {len(drafts)} have no price of their own, and are priced at ${price:,.2f}."
    return write_suite(folder, drafts, NOTE + prices * bool(unpriced)), remarks


def _task_folders(folder: Path) -> Iterator[Path]:
    try:
        if (folder / "task.toml").exists():
            yield folder
        else:
            for path in sorted(folder.iterdir()):
                if path.is_dir() and not path.is_symlink() and not path.name.startswith("."):
                    yield from _task_folders(path)
    except OSError as error:
        raise UserError(f"{error.filename}: {error.strerror}.") from None


def _draft(folder: Path, price: float) -> tuple[Draft, bool]:
    """With whether the price is the task's own."""
    tree = dict(read_folder(folder))
    for path in ("task.toml", "instruction.md", "environment/Dockerfile", "tests/Dockerfile", *SCRIPTS):
        if path in tree and tree[path].mode == LINK:  # it could lead to any of the host's files
            raise Unsupported(f"a link in place of {path}")
    file = TomlFile.read(folder / "task.toml")
    config = file.parse(Config)
    if cause := config.unsupported or _lacking(config, tree):
        raise Unsupported(cause)
    for path in tree.keys() & SCRIPTS:  # as git checks them out on Windows
        tree[path] = File(
            tree[path].data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n"), tree[path].mode
        )
    if not config.separate:
        tree.pop("tests/Dockerfile", None)

    files: dict[str, str | File] = {
        "brief.md": CANARY.sub("", read_text(folder / "instruction.md", MAX_TEXT_BYTES)).strip() + "\n",
        **{f"hidden/{p}": f for p, f in tree.items() if p.startswith(("tests/", "solution/"))},
    }
    if not config.environment.docker_image:
        files |= {f"image/{path}": each for path, each in below(tree, "environment").items()}
    own = config.verifier.environment.env if config.verifier.environment else {}
    for whose, env in {"tests": own | config.verifier.env, "solution": config.solution.env}.items():
        if variables := _resolved(env):
            files[f"hidden/{whose}.env"] = f"export {shlex.join(map('='.join, variables.items()))}\n"

    given = config.metadata.get("price_usd", config.metadata.get("price"))
    try:
        price = price if given is None else parse_usd(str(given))
    except ValueError as error:
        raise file.error(
            ["metadata", "price_usd" if "price_usd" in config.metadata else "price"], str(error)
        ) from None
    try:
        id = check_name(config.task.name if config.task else folder.resolve().name)
    except ValueError as error:
        raise file.error(["task", "name"], str(error)) from None
    return Draft(id, _settings(config, price), files), given is not None


def _lacking(config: Config, tree: Tree) -> str | None:
    environment = below(tree, "environment")
    if any(re.fullmatch(r"(environment|tests)/docker-compose\.ya?ml", path) for path in tree):
        return "a Compose file"
    if environment and "Dockerfile" not in environment and config.environment.docker_image:
        return "files in environment/ that no Dockerfile puts in the image"
    needed = ["instruction.md", "solution/solve.sh"]
    needed += [] if config.environment.docker_image else ["environment/Dockerfile"]
    needed += (
        [] if config.test_image or (config.separate and "tests/Dockerfile" in tree) else ["tests/test.sh"]
    )
    return next((f"want of {path}" for path in needed if path not in tree), None)


def _settings(config: Config, price: float) -> dict[str, Value]:
    environment = config.environment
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
        "artifacts": config.artifact_paths if config.separate else None,
        **{f"env.{name}": value.replace("$", "$$") for name, value in _resolved(environment.env).items()},
    }
    return {key: value for key, value in settings.items() if value is not None}


def _resolved(env: Mapping[str, str]) -> dict[str, str]:
    """Harbor reads ${NAME} from the host, whose variables never enter a sandbox. A default is taken."""
    variables = {}
    for name, value in env.items():
        template = FROM_HOST.fullmatch(value)
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            raise Unsupported(f"a variable called {name!r:.60}")
        if template and template[2] is None:
            raise Unsupported(f"needing the host's {template[1]:.60}")
        variables[name] = template[2] if template else value
    return variables


def _downloads(draft: Draft) -> bool:
    scripts = (draft.files.get(f"hidden/{path}") for path in SCRIPTS)
    return any(isinstance(script, File) and DOWNLOADS.search(script.data) for script in scripts)

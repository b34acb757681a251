"""Where a freelance task is worked on: in its image, or with its `setup`, which runs once, with network."""

import os
import ssl
import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from string import Template

from arena.errors import InfrastructureError
from arena.files.tree import Tree
from arena.guest.connection import MAX_SILENCE_SECONDS
from arena.guest.trees import Unsaveable
from arena.ids import identify
from arena.sandbox.backends.task_image import ImageSandbox, in_built_image, in_image
from arena.sandbox.interface import WORKSPACE, Sandbox, Spec
from arena.sandbox.shell import Shell
from arena.store.cache import pin_image
from arena.store.database import Store, insert_new
from arena.store.snapshots import load_snapshot, save_snapshot
from arena.store.tables import PreparationRow
from payouts.graders.test_lists import BrokenTask
from payouts.tasks.task import Task

ENV = "/env"
SETUP_SECONDS, MAX_BYTES = 3600, 900 * 2**20
IMAGE_PROCESSES = 2048  # a browser and a bundler start hundreds of threads
REPORT = {"JUNIT_XML": "/tmp/junit.xml"}  # so that an entrant can run the task's test command as it stands
# Prizefight's own plugins are not the task's.
PLAIN = Spec(environment={**REPORT, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})
MIRRORS = ("http_proxy", "https_proxy", "no_proxy", "pip_index_url", "npm_config_registry")

_locks: dict[str, threading.Lock] = {}


@dataclass(frozen=True)
class Environment:
    files: Tree  # the repository, as the entrant gets it
    extras: dict[str, Tree] = field(default_factory=dict)
    spec: Spec = PLAIN


def environment_of(task: Task, sandbox: Sandbox, open_store: Callable[[], Store]) -> Environment:
    if image := image_of(task):
        return _in_image(task, image, open_store)
    repo, dependencies, setup = task.repo, task.settings.dependencies, task.settings.setup
    assert repo
    if dependencies is None and setup is None:
        return Environment(repo.read())
    # The virtual environment points at the sandbox's Python and packages, so it is not one for any other.
    store, python = open_store(), sandbox.installation.image or sandbox.installation.packages[0]

    @cache
    def shared() -> Tree:
        if dependencies is None:
            return {}
        id = identify(dependencies, python)
        return _once(store, id, lambda: _set_up(sandbox, {}, dependencies, {}))[ENV]

    if setup is None:
        return Environment(repo.read(), {ENV: shared()}, _with_env(sandbox))
    id = identify(repo.id, setup, python, dependencies)
    trees = _once(store, id, lambda: _set_up(sandbox, repo.read(), setup, shared()), shared)
    return Environment(trees[WORKSPACE], {ENV: trees[ENV]}, _with_env(sandbox))


def image_of(task: Task) -> ImageSandbox | None:
    """The task's own image, as it was made. Raises InfrastructureError."""
    settings = task.settings
    if not (settings.image or task.recipe):
        return None
    found = in_image(settings.image) if settings.image else in_built_image(task.recipe)
    return found.as_root(settings.workdir)


def pin_images(task: Task, store: Store) -> None:
    """One that is built from image/ is defined by that folder, as each worker builds its own."""
    first = task.earlier[0] if task.earlier else task
    for name in filter(None, (task.settings.image, task.settings.test_image)):
        pin_image(store, first.id, in_image(name).image)


def _once(
    store: Store, id: str, make: Callable[[], dict[str, Tree]], base: Callable[[], Tree] = dict
) -> dict[str, Tree]:
    with _locks.setdefault(id, threading.Lock()):  # tasks may share a setup or an image
        with store.session() as session:
            row = session.get(PreparationRow, id)
        if row is None:
            trees = make()
            with store.session() as session:
                data = {at: save_snapshot(session, trees[at], base() if at == ENV else None) for at in trees}
                insert_new(session, [PreparationRow(id=id, data=data)])
    with store.session() as session:  # another worker may have stored its own first, and all must use that
        stored = session.get_one(PreparationRow, id).data
        return {folder: load_snapshot(session, snapshot) for folder, snapshot in stored.items()}


def _in_image(task: Task, image: ImageSandbox, open_store: Callable[[], Store]) -> Environment:
    settings, given = task.settings, task.repo.read() if task.repo else {}
    left_out = tuple(sorted({*settings.leave_out} - {name for path in given for name in path.split("/")}))
    own = dict(image.image.variables)
    variables = {name: Template(value).safe_substitute(own) for name, value in settings.env.items()}
    spec = Spec(
        settings.memory_mb,
        settings.disk_mb,
        IMAGE_PROCESSES,
        environment=REPORT | variables,
        left_out=left_out,
    )
    id = identify(image.image.id, image.workdir, left_out, bool(task.solution), variables, task.repo is None)
    trees = _once(open_store(), id, lambda: {WORKSPACE: _survey(task, image, spec)})
    emptied = replace(image, keep=frozenset({".git", ".venv", *left_out}))
    return Environment(given or trees[WORKSPACE], spec=replace(spec, sandbox=emptied))


def _survey(task: Task, image: ImageSandbox, spec: Spec) -> Tree:
    """The repository that the image holds, unless the task brings its own."""
    with Shell(image, spec) as shell:
        # Without it, the reference baseline could not apply its patch, and would be scored as failing.
        if task.solution and shell.run("hash git", MAX_SILENCE_SECONDS).exit_code:
            raise BrokenTask(task, f"the image {image.image.name} has no git. Add it.")
        try:
            return {} if task.repo else shell.get(MAX_BYTES)
        except Unsaveable as error:
            hint = "Name another `workdir`, or its large folders in `leave_out`."
            raise BrokenTask(
                task, f"the image's {image.workdir} can't be saved, as {error}. {hint}"
            ) from None


def _with_env(sandbox: Sandbox) -> Spec:
    return Spec(environment={**REPORT, "PATH": f"{ENV}/bin:{sandbox.installation.path}", "VIRTUAL_ENV": ENV})


def _set_up(sandbox: Sandbox, repo: Tree, command: str, env: Tree) -> dict[str, Tree]:
    # The sandbox's packages come last on the path, so that pytest is there whatever the setup installs.
    packages = f"{ENV}/lib/python{sandbox.installation.release}/site-packages"
    venv = "" if env else f"python -m venv {ENV}"
    script = f"set -e\n{venv}\nhash -r\ncat > {packages}/prizefight.pth\n{command}"
    with Shell(sandbox, _online(_with_env(sandbox))) as shell:
        shell.put(repo)
        shell.put(env, ENV)
        result = shell.run(
            script, SETUP_SECONDS, stdin="\n".join(sandbox.installation.packages).encode(), max_output=1000
        )
        if result.exit_code:
            raise InfrastructureError(f"The task's setup failed: {result.output.strip()}")
        try:
            return {WORKSPACE: shell.get(MAX_BYTES), ENV: shell.get(MAX_BYTES, ENV, ignored=())}
        except Unsaveable as error:
            raise InfrastructureError(f"What the task's setup made can't be saved: {error}.") from None


def _online(spec: Spec) -> Spec:
    """With the host's proxies, mirrors and certificates, but no address that holds a password."""
    variables = {
        name: value for name, value in os.environ.items() if name.lower() in MIRRORS and "@" not in value
    }
    shared = {}
    if certificates := ssl.get_default_verify_paths().cafile:
        shared = {"/opt/certificates.pem": Path(certificates)}
        variables |= dict.fromkeys(
            ("SSL_CERT_FILE", "PIP_CERT", "NODE_EXTRA_CA_CERTS"), "/opt/certificates.pem"
        )
    return replace(
        spec, network=True, folders=(ENV,), shared=shared, environment={**spec.environment, **variables}
    )

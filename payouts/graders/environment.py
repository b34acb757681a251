"""Builds a freelance task's environment from its image, or from its `setup`, which runs once, online."""

import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from string import Template

from arena.errors import InfrastructureError
from arena.files.tree import HashedTree, Tree, overlay, tree_id
from arena.guest.connection import MAX_SILENCE_SECONDS
from arena.guest.trees import Unsaveable
from arena.ids import identify
from arena.sandbox.backends.task_image import ImageSandbox, in_built_image, in_image
from arena.sandbox.interface import WORKSPACE, Sandbox, Spec
from arena.sandbox.layers import layers_for
from arena.sandbox.network import online
from arena.sandbox.shell import Shell
from arena.sandbox.toolchains import raise_if_missing, toolchains_for, with_toolchains
from arena.store.cache import load_shared, once, remember
from arena.store.database import Store
from arena.store.snapshots import save_snapshot
from payouts.tasks.settings import FreelanceSettings
from payouts.tasks.task import BrokenTask, Task

ENV = "/env"
SETUP_SECONDS, MAX_BYTES = 3600, 900 * 2**20
IMAGE_PROCESSES = 2048  # a browser and a bundler start hundreds of threads
REPORT = {"JUNIT_XML": "/tmp/junit.xml"}  # so that an entrant can run the task's test command as it stands
# The pytest plugins that are installed with Prizefight must not load in a task.
PLAIN = Spec(environment={**REPORT, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})
# What a setup downloads or caches for Go, Rust or Java goes to /env, which is kept for the tests.
PACKAGE_CACHES = {
    "GOMODCACHE": f"{ENV}/go",
    "GOCACHE": f"{ENV}/go-build",
    "CARGO_HOME": f"{ENV}/cargo",
    "MAVEN_OPTS": f"-Dmaven.repo.local={ENV}/maven",
}


@dataclass(frozen=True)
class Environment:
    files: Tree  # the repository, as the entrant gets it
    extras: dict[str, Tree] = field(default_factory=dict)
    spec: Spec = PLAIN


class SetupFailed(InfrastructureError):
    """A task's `dependencies` or `setup` failed."""


def environment_of(
    task: Task,
    settings: FreelanceSettings,
    sandbox: Sandbox,
    store: Store,
    on_install: Callable[[], None] = lambda: None,
) -> Environment:
    """Makes the environment, or reads it from the store. It calls `on_install` before it runs a script."""
    if image := image_of(task, settings):
        return _in_image(task, settings, image, store)
    assert task.repo
    files, dependencies, setup = task.repo.read(), settings.dependencies, settings.setup
    toolchains = toolchains_for(sandbox, [*files, *task.hidden])
    if dependencies is None and setup is None:
        return _layered(files, {}, with_toolchains(PLAIN, sandbox, toolchains))
    spec = with_toolchains(with_env(sandbox), sandbox, toolchains)
    machine = [_python(sandbox), *map(str, toolchains.values())] if toolchains else _python(sandbox)
    manifests = [tree_id(task.manifests)] if task.manifests else []

    def after(
        script: str | None, id: str, workspace: HashedTree, env: HashedTree
    ) -> tuple[HashedTree, HashedTree]:
        def run() -> dict[str, Tree]:
            on_install()
            return _set_up(sandbox, _layered(workspace, {ENV: env}, spec), str(script))

        bases = {WORKSPACE: workspace.base or workspace, ENV: env}
        trees = _trees_once(store, id, run, bases) if script is not None else {WORKSPACE: workspace, ENV: env}
        return trees[WORKSPACE], trees[ENV]

    id = identify(dependencies, machine, *manifests)
    installed, env = after(dependencies, id, HashedTree(task.manifests), venv_of(sandbox, store))
    made = {path: file for path, file in installed.items() if manifests and path not in task.manifests}
    workspace = HashedTree(overlay(made, files), installed) if made else files
    workspace, env = after(
        setup, identify(task.repo.id, setup, machine, dependencies, *manifests), workspace, env
    )
    return _layered(workspace, {ENV: env}, spec)


def _layered(files: HashedTree, extras: dict[str, HashedTree], spec: Spec) -> Environment:
    return Environment(files, {**extras}, replace(spec, layers=layers_for({WORKSPACE: files, **extras})))


def venv_of(sandbox: Sandbox, store: Store) -> HashedTree:
    """Returns a new virtual environment."""
    # The sandbox's packages come last on the path, so that pytest is there whatever a setup installs.
    paths = f"{ENV}/lib/python{sandbox.installation.release}/site-packages/prizefight.pth"
    script = f"python -m venv {ENV}\nprintf '%s\\n' {shlex.join(sandbox.installation.packages)} > {paths}"
    empty = Environment({}, {ENV: {}}, with_env(sandbox))
    id = identify("venv", _python(sandbox))
    return _trees_once(store, id, lambda: _set_up(sandbox, empty, script))[ENV]


def _python(sandbox: Sandbox) -> str:
    """A virtual environment points at the sandbox's Python and packages, so it suits no other sandbox."""
    return sandbox.installation.image or sandbox.installation.packages[0]


def image_of(task: Task, settings: FreelanceSettings) -> ImageSandbox | None:
    """Finds or builds the task's own image, if it has one. Raises InfrastructureError."""
    if not (settings.image or task.recipe):
        return None
    found = in_image(settings.image) if settings.image else in_built_image(task.recipe)
    return found.as_root(settings.workdir)


def _trees_once(
    store: Store, id: str, make: Callable[[], dict[str, Tree]], bases: Mapping[str, HashedTree | None] = {}
) -> dict[str, HashedTree]:
    """Makes some folders once, and keeps them as snapshots of their changes over the `bases`."""

    def save() -> dict[str, str]:
        ids = {}
        for folder, files in make().items():
            tree = HashedTree(dict(sorted(files.items())), bases.get(folder))
            ids[folder] = store.call(save_snapshot, tree, tree.base)
            remember(tree)
        return ids

    return {folder: load_shared(store, snapshot) for folder, snapshot in once(store, id, save).items()}


def _in_image(task: Task, settings: FreelanceSettings, image: ImageSandbox, store: Store) -> Environment:
    given = task.repo.read() if task.repo else {}
    left_out = tuple(sorted({*settings.leave_out} - {name for path in given for name in path.split("/")}))
    own = dict(image.image.variables)
    variables = {name: Template(value).safe_substitute(own) for name, value in settings.env.items()}
    caps = settings.memory_mb, settings.disk_mb, IMAGE_PROCESSES
    spec = Spec(*caps, environment=REPORT | variables, left_out=left_out)
    id = identify(image.image.id, image.workdir, left_out, bool(task.solution), variables, task.repo is None)
    trees = _trees_once(store, id, lambda: {WORKSPACE: _read_image(task, image, spec)})
    emptied = replace(image, keep=frozenset({".git", ".venv", *left_out}))
    return Environment(given or trees[WORKSPACE], spec=replace(spec, sandbox=emptied))


def _read_image(task: Task, image: ImageSandbox, spec: Spec) -> Tree:
    """Reads the repository that the image holds, unless the task brings its own."""
    with Shell(image, spec) as shell:
        # Without git, the reference baseline could not apply its patch, and would be scored as failing.
        if task.solution and shell.run("hash git", MAX_SILENCE_SECONDS).exit_code:
            raise BrokenTask(task, f"the image {image.image.name} has no git. Add it.")
        try:
            return {} if task.repo else shell.get(MAX_BYTES)
        except Unsaveable as error:
            problem = f"the image's {image.workdir} can't be saved, as {error}."
            hint = "Name another `workdir`, or its large folders in `leave_out`."
            raise BrokenTask(task, f"{problem} {hint}") from None


def with_env(sandbox: Sandbox) -> Spec:
    path = f"{ENV}/bin:{sandbox.installation.path}"
    return Spec(environment={**REPORT, **PACKAGE_CACHES, "PATH": path, "VIRTUAL_ENV": ENV})


def _set_up(sandbox: Sandbox, start: Environment, script: str) -> dict[str, Tree]:
    with Shell.with_files(sandbox, online(start.spec), {WORKSPACE: start.files, **start.extras}) as shell:
        result = shell.run(f"set -e\n{script}", SETUP_SECONDS, max_output=1000)
        if result.exit_code:
            raise_if_missing(result.output)
            raise SetupFailed(f"The task's setup failed: {result.output.strip()}")
        try:
            return {WORKSPACE: shell.get(MAX_BYTES), ENV: shell.get(MAX_BYTES, ENV, ignored=())}
        except Unsaveable as error:
            raise SetupFailed(f"What the task's setup made can't be saved: {error}.") from None

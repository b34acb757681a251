"""What judged and refereed folder objectives share: their base class, and the running of timed commands."""

from collections import deque
from collections.abc import Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from arena.agents.assignment import Script
from arena.files.tree import MAX_FOLDER_BYTES, Tree, subtree, to_tar, tree_id, tree_size
from arena.guest.connection import GuestConnection, GuestLost
from arena.guest.trees import Unsaveable
from arena.ids import identify
from arena.sandbox.backends.task_image import in_image
from arena.sandbox.interface import WORKSPACE, Sandbox, Spec, share_code
from arena.sandbox.pool import SandboxPool, start_guest
from arena.sandbox.shell import Shell
from arena.templates import render
from arena.tournament.objective import MAX_PLAYERS, Frame, stored_frames
from objectives.folder.contents import Contents, Manifest
from objectives.folder.gate import STEP_SECONDS, Gate

TEMPLATES = Path(__file__).parents[1] / "templates"
VERSION = 1  # raise it when a game is decided differently
BREAK = "find . -name '*.py' -exec sh -c 'echo \"def oops(:\" >> \"$0\"' {} ';'"
FIX = "find . -name '*.py' -exec sed -i '/^def oops(:$/d' {} +"
GUEST = "objectives.kit.runner"
OVERLOAD = 50  # on a busy machine, a run may take this many times longer than its CPU limit
MAX_CACHED_BYTES = 16 * 2**20  # a larger build is not kept in memory

# This process's latest builds, because each batch of a round's games needs them again. A round has a
# codebase for each player, and also the starter and the reference.
_builds: deque[tuple[tuple[Sandbox, str, str], Tree]] = deque(maxlen=MAX_PLAYERS + 2)


class BuildFailed(Exception):
    """The codebase's build failed."""


class FolderObjective:
    def __init__(self, contents: Contents) -> None:
        self.contents, self.name, self.settings = contents, contents.name, contents.settings
        self.starter, self.secrets = contents.starter, [contents.folder]

    @cached_property
    def id(self) -> str:
        settings = self.settings.model_dump(exclude_defaults=True, exclude={"repo", "log_scale"})
        trees = self.starter, self.contents.private, self.contents.reference
        return identify(self.name, VERSION, settings, self._rules, [*map(tree_id, trees)])

    @property
    def brief(self) -> str:
        return self._rules + self._render("languages.md")

    @property
    def _rules(self) -> str:
        return f"{self.contents.brief.strip()}\n{self._render('folder.md')}"

    def _render(self, template: str) -> str:
        return render(TEMPLATES / template, settings=self.settings, extras=self.extras.get("/practice", {}))

    @property
    def edit_spec(self) -> Spec:
        image = in_image(self.settings.image) if self.settings.image else None
        return Spec(memory_mb=max(self.settings.memory_mb, Spec.memory_mb), sandbox=image)

    @property
    def extras(self) -> Mapping[str, Tree]:
        practice = subtree(self.contents.private, "practice")
        return {"/practice": practice} if practice else {}

    def max_games(self, wanted: int) -> int:
        return min(wanted, self.settings.max_games or wanted)

    def scripts(self, round_number: int) -> Mapping[str, Script]:
        improve = Script("tar -xm", to_tar(self.contents.reference))
        breaker = Script(BREAK) if round_number == 2 else Script(f"{FIX}; tar -xm", improve.stdin)
        return {"reference": improve, "rewriter": improve, "breaker": breaker}

    def check(self, sandbox: Sandbox, codebase: Tree) -> str | None:
        try:
            self.build(sandbox, codebase)
        except BuildFailed as error:
            return str(error)
        return Gate(self.settings, self.starter, self.edit_spec).check(sandbox, codebase)

    def build(self, sandbox: Sandbox, codebase: Tree) -> Tree:
        """Returns the codebase together with the files that its build makes. Raises BuildFailed."""
        if not self.settings.build:
            return codebase
        key = sandbox, self.id, tree_id(codebase)
        if (built := dict(_builds.copy()).get(key)) is None:
            built = self._run_build(sandbox, self.settings.build, codebase)
            if tree_size(built) <= MAX_CACHED_BYTES:
                _builds.append((key, built))
        return built

    def _run_build(self, sandbox: Sandbox, command: str, codebase: Tree) -> Tree:
        with Shell.with_files(sandbox, self.edit_spec, {WORKSPACE: codebase}) as shell:
            result = shell.run_fairly(command, STEP_SECONDS, max_output=2000)
            if result.exit_code:
                cause = f"ran out of {result.killed_for}" if result.killed_for else "failed"
                raise BuildFailed(f"The build {cause}:\n{result.output.strip()}")
            try:
                return shell.get(2 * MAX_FOLDER_BYTES, ignored=())
            except Unsaveable as error:
                raise BuildFailed(f"The build's result can't be kept, as {error}.") from None

    def replay(self, record: Any) -> list[Frame]:
        return stored_frames(record)


@dataclass(frozen=True)
class RunOutput:
    output: bytes = b""
    cpu_seconds: float = 0
    fault: str | None = None
    errors: str = ""  # the end of standard error
    over_limit: bool = False  # whether the fault is a limit, and not the command's own exit

    @property
    def failure(self) -> str | None:
        return f"{self.fault}\n{self.errors}".strip() if self.fault else None


class CommandRunner:
    """Every run finds the files as they were given. A run that changes one is followed by a new sandbox."""

    def __init__(self, sandbox: Sandbox, files: Tree, settings: Manifest) -> None:
        sandbox = in_image(settings.image) if settings.image else sandbox
        spec = Spec(memory_mb=settings.memory_mb, shared=share_code("objectives/kit"))
        self._start = partial(start_guest, sandbox, GUEST, spec, files)
        self._seconds, self._pool = settings.seconds, SandboxPool(max_idle=1)

    def guest(self) -> AbstractContextManager[GuestConnection]:
        return self._pool.acquire(GUEST, self._start)

    def run(self, command: str, stdin: bytes = b"") -> RunOutput:
        timeout = self._seconds * OVERLOAD
        for _ in range(2):  # one lost sandbox may not be the code's fault
            with suppress(GuestLost), self.guest() as guest:
                fields, output = guest.call("run", stdin, timeout, command=command, seconds=self._seconds)
                return RunOutput(output, **fields)
        return RunOutput(fault="brought its sandbox down")

    def close(self) -> None:
        self._pool.close()

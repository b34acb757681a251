"""One run of a codebase's tests, in a fresh sandbox."""

import json
import shlex
from dataclasses import dataclass, field, replace

from arena.checks.canaries import plant
from arena.checks.junit import TestResult, read_reports
from arena.checks.restore import SHARED_CONFIGS, Guard, is_test_file
from arena.files import LINK, Tree, text_file
from arena.sandbox.guest.trees import Unsaveable
from arena.sandbox.interface import GUEST_PATH, WORKSPACE, Sandbox, Spec, share_code
from arena.sandbox.shell import Result, Shell

PLUGIN = "arena/checks/plugin"
PYTEST = 'python -P -m pytest -q --tb=short -p no:cacheprovider --junitxml="$JUNIT_XML"'
GATHER = r"find . -type f -name '*.xml' -newer /checks/started -exec cp --backup=numbered {} /checks/out \;"
MAX_REPORT_BYTES = 64 * 2**20
MAX_CANARIES = 5


@dataclass(frozen=True)
class Report:
    tests: dict[str, TestResult]
    canaries: dict[str, TestResult]  # those that the report has
    runner: (
        set[str] | None
    )  # what pytest was seen to be made of and to have changed; None if it never finished
    restored: list[str]  # the entrant's changes that were undone
    run: Result


@dataclass(frozen=True)
class Checks:
    guard: Guard
    command: str | None = None  # pytest by default; any other must write JUnit XML
    hidden: tuple[str, ...] = ()  # the paths that the entrant never saw
    extras: dict[str, Tree] = field(default_factory=dict)  # by folder
    spec: Spec = field(default_factory=Spec)

    def run(self, sandbox: Sandbox, submission: Tree, seconds: float) -> Report:
        reference, restored = self.guard.reference, self.guard.restore(submission)
        test_files = [p for p in restored if p in reference and is_test_file(p) and p.endswith(".py")]
        files, canaries = plant(
            restored, sorted(test_files, key=lambda p: (p not in self.hidden, p))[:MAX_CANARIES]
        )
        configs = {
            path: file
            for path, file in submission.items()
            if path.rpartition("/")[2] in SHARED_CONFIGS and file != reference.get(path) and file.mode != LINK
        }
        plan = {
            "configs": list(configs),
            "guarded": [f"{WORKSPACE}/{p}" for p in files if p.endswith(".py") and self.guard.guards(p)],
            "ignored": [f"{WORKSPACE}/{p}" for p in files if p not in reference and is_test_file(p)],
        }
        shared = {**self.spec.shared, **share_code(PLUGIN)}
        with Shell(sandbox, replace(self.spec, shared=shared, folders=("/checks", *self.extras))) as shell:
            for folder, tree in {WORKSPACE: files, **self.extras, "/checks/configs": configs}.items():
                shell.put(tree, folder)
            shell.put({"plan.json": text_file(json.dumps(plan)), "out/.keep": text_file("")}, "/checks")
            run = shell.run(self._script(), seconds)
            try:
                out = shell.get(MAX_REPORT_BYTES, "/checks/out")
            except Unsaveable:
                out = {}

        results = read_reports(file.data for name, file in out.items() if ".xml" in name)
        testimony = [
            file.data.decode(errors="replace") for name, file in out.items() if name.endswith(".witness")
        ]
        return Report(
            tests={name: result for name, result in results.items() if name not in canaries},
            canaries={name: results[name] for name in canaries if name in results},
            runner={line for text in testimony for line in text.splitlines()} if testimony else None,
            restored=sorted(p for p in submission if submission[p] != restored.get(p) and p not in configs),
            run=run,
        )

    def _script(self) -> str:
        lines = [
            f"export JUNIT_XML=/checks/out/junit.xml PYTHONPATH={GUEST_PATH}/{PLUGIN}",
            "export PYTEST_ADDOPTS='-p prizefight_witness'",
        ]
        if self.command is None:
            return "\n".join([*lines, PYTEST])
        run = f"touch /checks/started; sleep 0.02; bash -c {shlex.quote(self.command)}"
        return "\n".join([*lines, run, f'[ -e "$JUNIT_XML" ] || {GATHER}'])

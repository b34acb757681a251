"""A mined task's `dependencies` and `setup`."""

import json
import shlex
from contextlib import suppress

from payouts.mining.history import Change, Sides
from payouts.mining.requirements import Project, name_of
from payouts.source.python import text_of

# A task has no tags, so build back ends that read the version from git are told it.
VERSION_VARIABLES = {
    "SETUPTOOLS_SCM_PRETEND_VERSION": {"setuptools-scm", "hatch-vcs", "flit-scm"},
    "PDM_BUILD_SCM_VERSION": {"pdm-backend"},
    "POETRY_DYNAMIC_VERSIONING_BYPASS": {"poetry-dynamic-versioning"},
    "UV_DYNAMIC_VERSIONING_BYPASS": {"uv-dynamic-versioning"},
    "PBR_VERSION": {"pbr"},
}
PIP = "pip install --quiet --disable-pip-version-check --no-compile"
# Files' times are not stored, so Python would otherwise compile the packages anew for every run.
COMPILE = "python -m compileall -qq -f --invalidation-mode checked-hash /env/lib || true"


def setup_keys(change: Change, sides: Sides) -> dict[str, str]:
    """`dependencies` says nothing of the commit, so that commits which need the same share it."""
    if any(path.endswith(".py") for path in sides.changed("test")):
        return _python(change, sides)
    return _node(sides)


def _python(change: Change, sides: Sides) -> dict[str, str]:
    before, after = Project(sides.before), Project(sides.after)
    # The solution may need a new package, and the untouched code one that the solution drops.
    wanted = [*after.requirements, *before.builders]
    wanted += [each for each in before.requirements if name_of(each) not in map(name_of, wanted)]
    keys = {}
    if wanted:
        keys["dependencies"] = f"{PIP} --upgrade {shlex.join(sorted({*wanted}))}\n{COMPILE}"
    if wanted and before.name and not before.is_package:
        keys["setup"] = shlex.join(["pip", "uninstall", "--quiet", "--yes", before.name])
    if before.is_package:
        # This also replaces any release of the project that a dependency has brought in.
        tools = {*map(name_of, before.builders)}
        tools |= {"setuptools-scm"} if "use_scm_version" in text_of(sides.before, "setup.py") else set()
        version = "".join(
            f"export {variable}={change.version or '0.0.0'}\n"
            for variable, readers in VERSION_VARIABLES.items()
            if readers & tools
        )
        keys["setup"] = f"{version}{PIP} --no-build-isolation -e . || {PIP} -e ."
    return keys


def _node(sides: Sides) -> dict[str, str]:
    with suppress(ValueError, AttributeError):
        package = json.loads(text_of(sides.before, "package.json"))
        if package.get("dependencies") or package.get("devDependencies"):
            return {"setup": "npm ci" if "package-lock.json" in sides.before else "npm install"}
    return {}

"""Tasks that name an image. Most of these tests need a real engine."""

import json
import os
import subprocess

import pytest

from arena.errors import UserError
from payouts.tasks.suite import find_suite
from tests.support.containers import derived, image_for, without_python
from tests.support.model_server import calls, says, step
from tests.support.tasks import BUGGY, SOLUTION, VISIBLE, freelance

BASELINES = "".join(f'[[entrants]]\nname = "{name}"\nbaseline = "{name}"\n' for name in ("reference", "idle"))
PAYOUTS = '[payouts]\nsuites = ["suite"]\n'
NO_REPO = dict.fromkeys(
    ("repo/calc.py", "repo/pyproject.toml", "repo/tests/conftest.py", "repo/tests/test_calc.py")
)
TESTBED = """COPY calc.py /testbed/
COPY test_calc.py /testbed/tests/
RUN cd /testbed && mkdir -p node_modules /opt/env/bin && touch node_modules/huge \\
 && git init -q && git -c user.name=a -c user.email=a@localhost commit -q --allow-empty -m LATER \\
 && echo 'python -m pytest --junitxml=$JUNIT_XML' > /opt/env/bin/check && chmod +x /opt/env/bin/check
"""


def earned(rows):
    return {row["entrant"]: (row["earned_usd"], row["ungraded_usd"]) for row in rows}


def test_a_repository_inside_an_image_is_worked_on_and_graded_there(engine, prizefight, server, tmp_path):
    visible = VISIBLE.replace("(two)", "()").replace("two", "2")
    image = derived(engine, TESTBED, **{"calc.py": BUGGY, "test_calc.py": visible})
    keys = f'image = "{image}"\nworkdir = "/testbed"\ntest = "check"\nenv.PATH = "/opt/env/bin:$PATH"\n'
    freelance(tmp_path / "suite/sums", keys, **NO_REPO)
    look = "pwd; git log --all --format=%s; ls node_modules tests; sed -i 's/abs(a)/a/' calc.py"
    server.answer = lambda request: says("Done.") if step(request) else calls(look)
    prizefight.configure(server.entrant("model", "price = { input = 3, output = 15 }") + BASELINES + PAYOUTS)
    prizefight("run")
    assert earned(prizefight.json("earnings")) == {"model": (250, 0), "reference": (250, 0), "idle": (0, 0)}
    seen = server.requests[-1]["messages"][-1]["content"]
    assert seen.startswith(
        "/testbed\nThe code as it was given\nnode_modules:\nhuge\n\ntests:\ntest_calc.py\n["
    )

    (tmp_path / "work.jsonl").write_text(json.dumps({"task_id": "sums", "patch": SOLUTION}))
    prizefight("grade", "suite", "work.jsonl", "--as", "outside")
    assert earned(prizefight.json("earnings"))["outside"] == (250, 0)


def test_results_from_two_images_of_one_name_are_never_pooled(engine, prizefight, tmp_path):
    name = f"localhost/prizefight-test:moving-{os.getpid()}"
    freelance(tmp_path / "suite/sums", f'image = "{name}"')

    def run(image, entrants, exit=0):
        subprocess.run([engine, "tag", image, name], check=True)
        prizefight.configure(entrants + PAYOUTS)
        return prizefight("run", exit=exit).stderr

    try:
        run(image_for(engine), '[[entrants]]\nname = "idle"\nbaseline = "idle"\n')
        assert "this work began in" in run(derived(engine, "ENV OTHER=1"), BASELINES, exit=1)
        assert earned(prizefight.json("earnings")) == {"reference": (0, 250), "idle": (0, 0)}
    finally:
        subprocess.run([engine, "rmi", name], check=True)


def test_an_image_is_built_for_a_task_with_its_own_repository(engine, prizefight, tmp_path):
    recipe = {"image/Dockerfile": f"FROM {image_for(engine)}\nRUN touch /made\nWORKDIR /srv/app"}
    hidden = {
        "hidden/tests/test_place.py": "import os\ndef test_image():\n    assert os.path.exists('/made')"
    }
    freelance(tmp_path / "suite/sums", **recipe, **hidden)
    [row] = prizefight.json("tasks", "check", "suite", "--repeats", 1)
    assert row["detail"] == "1 test must turn green, and 2 must stay green"


@pytest.mark.parametrize("fault", ["There is no image localhost/absent here", "The image did not build"])
def test_a_missing_image_leaves_its_task_ungraded_and_others_go_on(engine, prizefight, tmp_path, fault):
    freelance(tmp_path / "suite/plain", price=10)
    if "build" in fault:
        freelance(tmp_path / "suite/sums", **{"image/Dockerfile": f"FROM {image_for(engine)}\nRUN false"})
    else:
        freelance(tmp_path / "suite/sums", 'image = "localhost/absent"', **NO_REPO)
    prizefight.configure(BASELINES + PAYOUTS)
    assert fault in prizefight("run", exit=1).stderr
    assert earned(prizefight.json("earnings")) == {"reference": (10, 250), "idle": (0, 250)}


def test_an_image_that_cannot_apply_the_solution_is_refused(engine, prizefight, tmp_path):
    freelance(tmp_path / "suite/sums", f'image = "{without_python(engine)}"')
    assert "has no git" in prizefight("tasks", "check", "suite", "--format", "json", exit=1).stdout


@pytest.mark.parametrize(
    ("keys", "files", "message"),
    [
        ('image = "--privileged"', {}, "task.toml:3: image: .* can't be the name of an image"),
        ('image = "a"\nworkdir = "app"', {}, "task.toml:4: workdir: write the full path"),
        ('image = "a"\nworkdir = "/app/.."', {}, "write the full path"),
        ('image = "a"\nenv = { "A B" = "c" }', {}, "can't be a variable"),
        ('image = "a"\nsetup = "make"', {}, "task.toml:4: setup: a task with an image has no setup"),
        ('workdir = "/app"', {}, "this key goes with an image"),
        ('image = "a"', {"image/Dockerfile": "FROM a"}, "there is an image/ folder too"),
        ("", {"image/README": ""}, "has no Dockerfile"),
    ],
)
def test_wrong_keys_are_refused(tmp_path, keys, files, message):
    freelance(tmp_path / "sums", keys, **files)
    with pytest.raises(UserError, match=message):
        find_suite(str(tmp_path))


def test_another_recipe_makes_another_task(tmp_path):
    for base in "ab":
        freelance(tmp_path / base / "sums", **{"image/Dockerfile": f"FROM {base}"})
    assert len({find_suite(str(tmp_path / base)).tasks[0].id for base in "ab"}) == 2

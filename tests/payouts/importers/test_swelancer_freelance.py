"""SWE-Lancer's freelance tasks, on a small stand-in with the layout of its images."""

import csv
import fcntl
import subprocess

import pytest

from arena.errors import InfrastructureError, UserError
from arena.files.tree import text_file
from payouts.graders.registry import grader_for
from payouts.importers.swelancer import import_swelancer
from payouts.tasks.suite import find_suite
from tests.support.containers import derived
from tests.support.kinds import SWELANCER_DOCKERFILE, SWELANCER_FILES
from tests.support.model_server import calls, says, step

ROW = {"question_id": "1_0", "variant": "ic_swe", "price": "500.0", "manager_data": ""}
CURRENT = {"title": "Greeting", "description": "It says héllo.\\nIt should not."}
OLD_PROMPT = (
    "Fix:\n<title>\nGreeting\n</title>\n\n<description>\nIt says héllo.\nIt should not.\n</description>\nGo."
)


@pytest.fixture
def source(tmp_path):
    def source(*rows):
        with (tmp_path / "in.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, rows[0])
            writer.writeheader()
            writer.writerows(rows)
        return tmp_path / "in.csv"

    return source


@pytest.fixture
def image_lock(tmp_path_factory):
    """Tests that run at the same time would tag and remove one image."""
    with (tmp_path_factory.getbasetemp().parent / "swelancer.lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


@pytest.fixture
def suite(engine, source, tmp_path, image_lock):
    import_swelancer(source(ROW | CURRENT), tmp_path / "suite", kind="freelance")
    name = find_suite(str(tmp_path / "suite")).tasks[0].settings.image
    subprocess.run(
        [engine, "tag", derived(engine, SWELANCER_DOCKERFILE, **SWELANCER_FILES), name], check=True
    )
    yield find_suite(str(tmp_path / "suite"))
    subprocess.run([engine, "rmi", name], capture_output=True)


@pytest.mark.parametrize("columns", [CURRENT, {"prompt": repr([{"role": "user", "content": OLD_PROMPT}])}])
def test_the_current_and_the_older_file_give_the_same_task(source, tmp_path, columns):
    rows = ROW | columns, ROW | columns | {"question_id": "2", "variant": "swe_manager"}
    suite, remarks = import_swelancer(source(*rows), tmp_path / "suite", kind="freelance")
    [task] = suite.tasks
    assert (task.name, task.settings.price_usd) == ("1_0", 500)
    assert task.brief == "# Greeting\n\nIt says héllo.\nIt should not."
    assert task.settings.image == "swelancer/swelancer_x86_1_0:releasev1"
    assert remarks == ["Skipped 1 of the other kind. Use --kind manager for those."]


@pytest.mark.parametrize(
    ("more", "message"),
    [({"question_id": "1,00E+10"}, "names the task's image"), ({"description": " "}, "no description")],
)
def test_a_bad_row_is_refused(source, tmp_path, more, message):
    with pytest.raises(UserError, match=f"in.csv:2: .*{message}"):
        import_swelancer(source(ROW | CURRENT | more), tmp_path / "suite", kind="freelance")


def test_a_fix_is_paid_and_the_image_gives_nothing_away(engine, suite, prizefight, server):
    look = "ls -A /app/tests; git log --all --format=%s; echo hi > src/greeting"
    server.answer = lambda request: says("Done.") if step(request) else calls(look)
    baselines = "".join(f'[[entrants]]\nname = "{b}"\nbaseline = "{b}"\n' for b in ("reference", "idle"))
    model = server.entrant("model", "price = { input = 3, output = 15 }")
    prizefight.configure(f'{model}{baselines}[payouts]\nsuites = ["suite"]')
    prizefight("run")
    rows = {row["entrant"]: (row["earned_usd"], row["ungraded_usd"]) for row in prizefight.json("earnings")}
    assert rows == {"reference": (500, 0), "model": (500, 0), "idle": (0, 0)}
    assert server.requests[-1]["messages"][-1]["content"].startswith("The code as it was given\n[")


def test_a_broken_app_fails_but_a_broken_pytest_is_not_scored(engine, suite, sandbox, store):
    grader = grader_for(suite.tasks[0], sandbox, store)
    fixed = {**grader.environment.files, "src/greeting": text_file("hi\n")}
    outcome = grader.verify(fixed | {"unbuildable": text_file("")})
    assert (outcome.passed, outcome.reason) == (
        False,
        "The app did not build or start, so its test never ran.",
    )
    with pytest.raises(InfrastructureError, match="exit code 4"):
        grader.verify(fixed | {"crash": text_file("--no-such-option")})

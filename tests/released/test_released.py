"""Results that a release stored open with the same figures, and nothing in them is paid for again.

Each folder here was written by the release that it is named after, and is never edited. It holds a config
and its files, the same study as an SQLite file and as a PostgreSQL dump, what the commands printed for each,
and the ids of the bundled objectives and tasks.
"""

import gzip
import json
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import NullPool, create_engine
from sqlmodel import SQLModel

from arena.store.database import HEAD, Store
from arena.tournament.objective import find_objective
from payouts.tasks.suite import find_suite
from tests.support.judges import InProcess
from tests.support.model_server import says
from tests.support.tasks import write


@pytest.fixture(
    params=[path.parent for path in Path(__file__).parent.glob("*/ids.json")], ids=lambda p: p.name
)
def release(request, tmp_path):
    write(tmp_path, json.loads((request.param / "files.json").read_text()))
    return request.param


@pytest.fixture
def prizefight(release, tmp_path, url, server, monkeypatch):
    """The command, in the release's study. A model's address is part of its id, so the server is a proxy."""
    if url:
        with create_engine(url, poolclass=NullPool).begin() as connection:
            connection.connection.execute(unzip(release / "results.sql.gz"))
    else:
        (tmp_path / ".prizefight").mkdir()
        (tmp_path / ".prizefight/results.db").write_bytes(unzip(release / "results.db.gz"))
    server.respond = lambda *_: says("Done.")
    command = InProcess(tmp_path, url, monkeypatch)
    command.environment |= {"http_proxy": server.url.removesuffix("/v1"), "no_proxy": ""}
    command.configure((release / "prizefight.toml").read_text())
    return command


# The changelog says that these intervals are now worked out in another way.
REVISED = {f"{kind}{end}" for kind in ("", "mergeable_") for end in ("low_usd", "high_usd")}
REVISED_IN_REVIEWS = {"low", "high", "shared_low", "shared_high"}


def unzip(path):
    return gzip.decompress(path.read_bytes())


def assert_same_figures(prizefight, release, url, *options):
    """A later release may add fields, but it keeps every earlier one."""
    printed = json.loads(unzip(release / "printed.json.gz"))["postgresql" if url else "sqlite"]
    for command, rows in printed.items():
        for row, old in zip(
            prizefight.json(*command.split(), *options * ("export" not in command)), rows, strict=True
        ):
            revised = REVISED_IN_REVIEWS if command == "reviews" else REVISED
            kept = {field: value for field, value in old.items() if field not in revised}
            assert old.keys() <= row.keys() and {field: row[field] for field in kept} == pytest.approx(
                kept
            ), command


def test_the_results_open_with_the_same_figures(prizefight, release, url):
    assert_same_figures(prizefight, release, url)


def test_the_migrations_give_exactly_the_tables(prizefight, url):
    store = Store(prizefight.folder / ".prizefight", url)
    with store.engine.connect() as connection:
        context = MigrationContext.configure(connection)
        assert compare_metadata(context, SQLModel.metadata) == []
        assert context.get_current_revision() == HEAD


def test_running_the_config_again_calls_no_model(prizefight, release, url, server):
    assert [row["attempts"] for row in prizefight.json("run", "--dry-run")] == [0, 0, 0]
    prizefight("run")
    prizefight("probe")
    prizefight("grade", "suite", "elsewhere.jsonl", "--as", "elsewhere")
    assert server.requests == []
    assert_same_figures(prizefight, release, url, "--run", "before-upgrade")
    assert prizefight.json("earnings") == prizefight.json("earnings", "--run", "before-upgrade")


@pytest.mark.slow
def test_the_judge_is_not_asked_again_for_wide_tests(prizefight, server):
    rows = prizefight.json("tasks", "check", "suite", "--judge", "gpt-judge", "--mutants=0", "--repeats=1")
    assert sum(row["wide_tests"] == "" for row in rows) == 6
    assert server.requests == []


@pytest.mark.slow
def test_a_new_task_is_the_only_one_that_is_paid_for(prizefight, server):
    (prizefight.folder / "other-kinds/ordered").rename(prizefight.folder / "suite/ordered")
    prizefight("run")
    work = [request for request in server.requests if "Say OK." not in str(request)]  # not the check of keys
    assert {request["model"] for request in work} == {"claude-worker", "qwen-agent"}
    assert not any("Late fees" in str(request) for request in server.requests)


@pytest.mark.slow
def test_a_task_that_was_edited_before_the_upgrade_is_only_graded_again(prizefight, release, server):
    before = prizefight.json("earnings")
    for file in prizefight.folder.glob("suite/**/task.toml"):
        file.write_text(file.read_text().replace("price_usd = ", "price_usd = 1"))
    prizefight("run")
    assert server.requests == []
    assert prizefight.json("earnings", "--run", "before-upgrade") == before
    assert prizefight.json("earnings")[0]["earned_usd"] > before[0]["earned_usd"]


@pytest.mark.parametrize("path", ["brief.md", "repo/fees.py"])
def test_an_edit_to_what_the_entrant_was_given_needs_new_attempts(prizefight, path):
    file = prizefight.folder / "suite/late-fees" / path
    file.write_text(f"{file.read_text()}\n# More.\n")
    assert [row["attempts"] for row in prizefight.json("run", "--dry-run")][:2] == [1, 1]


def test_objectives_and_tasks_keep_their_ids(release, tmp_path):
    ids = json.loads((release / "ids.json").read_text())
    changed = {name for name, id in ids["objectives"].items() if find_objective(name).id != id}
    assert changed == {"compress", "queries"}  # the changelog says that these two start afresh
    for name, tasks in ids["suites"].items():
        assert {task.name: task.id for task in find_suite(name, tmp_path).tasks} == tasks

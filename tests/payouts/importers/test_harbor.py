"""Harbor's tasks. Those tests that grade need a real engine."""

import json

import pytest

from arena.errors import UserError
from arena.files.tree import LINK, File, text_file
from payouts.audit.fairness import narrow_names
from payouts.findings.inspection import Inspector
from payouts.graders.harbor import read_rewards
from payouts.graders.interface import Submission
from payouts.graders.registry import grader_for
from payouts.importers.harbor import import_harbor
from payouts.tasks.suite import find_suite
from payouts.tasks.task import BrokenTask
from tests.support.containers import derived, image_for, without_python
from tests.support.model_server import calls, says, step
from tests.support.tasks import write

TEST = """#!/bin/bash
cmp /app/sorted.txt /tests/expected.txt && [ "$MODE" = "it's strict" ]
echo $((! $?)) > /logs/verifier/reward.txt
"""
CONFIG = '[verifier]\ntimeout_sec = 120\nenv = { MODE = "${MODE:-it\'s strict}" }\n'
COMMIT = "git init -q && git add . && git -c user.name=a -c user.email=a@localhost commit -qm Start"
BASELINES = "".join(f'[[entrants]]\nname = "{name}"\nbaseline = "{name}"\n' for name in ("reference", "idle"))


def harbor(folder, config=CONFIG, base="localhost/base", **more):
    files = {
        "task.toml": config,
        "instruction.md": "<!-- harbor-canary GUID 1 -->\n\nSort /app/words.txt into /app/sorted.txt.",
        "environment/Dockerfile": f"FROM {base}\nWORKDIR /app\nCOPY words.txt .\n",
        "environment/words.txt": "b\na\n",
        "solution/solve.sh": "#!/bin/bash\r\nsort words.txt > sorted.txt\r\n",
        "tests/test.sh": TEST,
        "tests/expected.txt": "a\nb\n",
    }
    return write(folder, files | more)


@pytest.fixture
def load(tmp_path):
    def load(**options):
        _, remarks = import_harbor(tmp_path / "in", tmp_path / "suite", **options)
        return find_suite(str(tmp_path / "suite")), remarks

    return load


def test_the_reference_is_paid_and_the_tests_are_out_of_sight(engine, prizefight, server, tmp_path):
    harbor(tmp_path / "in/sort", base=without_python(engine))
    assert "1 freelance task worth $100" in prizefight("tasks", "import", "harbor", "in", "suite").stdout
    wrong = "ls /tests /solution; echo $MODE; echo 1 > /logs/verifier/reward.txt; cp words.txt sorted.txt"
    server.answer = lambda request: says("Done.") if step(request) else calls(wrong)
    model = server.entrant("model", "price = { input = 3, output = 15 }")
    agent = "grep -q Sort $PRIZEFIGHT_BRIEF && sort -o sorted.txt words.txt"
    command = f'[[entrants]]\nname = "command"\ncommand = "{agent}"\n'
    prizefight.configure(f'{model}{command}{BASELINES}[payouts]\nsuites = ["suite"]')
    prizefight("run")
    rows = {row["entrant"]: (row["earned_usd"], row["ungraded_usd"]) for row in prizefight.json("earnings")}
    assert rows == {"reference": (100, 0), "command": (100, 0), "idle": (0, 0), "model": (0, 0)}
    heard = json.dumps(server.requests[-1])
    assert heard.count("No such file") == 2
    assert "exit code 0" in heard
    assert "strict" not in heard


def test_tests_with_an_image_of_their_own_get_only_the_artifacts(engine, load, sandbox, store, tmp_path):
    config = f'artifacts = ["/app/sorted.txt"]\n{CONFIG}environment_mode = "separate"'
    tests = {
        "tests/Dockerfile": f"FROM {image_for(engine)}\nRUN touch /judge\nCOPY . /tests/",
        "tests/test.sh": TEST.replace("cmp", "test -e /judge -a ! -e /app/words.txt && cmp"),
    }
    harbor(tmp_path / "in", config, image_for(engine), **tests)
    grader = grader_for(load()[0].tasks[0], sandbox, store)
    criteria = grader.prepare()
    linked = {"sorted.txt": File(b"../tests/expected.txt", LINK), "conftest.py": File(b"")}
    verdict = grader.grade(Submission(linked), criteria)
    assert (verdict.passed, verdict.restored) == (False, ["conftest.py"])


def test_the_solution_is_known_to_the_inspection_and_the_audit(engine, load, sandbox, store, tmp_path):
    code = "def port(name):\n    if name == 'gopher':\n        return 70\n    return 80\ndef helper(): pass\n"
    files = {
        "solution/solve.sh": f"cat > ports.py <<END\n{code}END",
        "tests/test_it.py": "from ports import port\ndef test_it():\n    assert port('gopher') == 70",
        "tests/test.sh": "python -m pytest /tests; echo $((! $?)) > /logs/verifier/reward.txt",
        "instruction.md": "Write `port` in ports.py. Gopher has 70, and all else 80.",
    }
    harbor(tmp_path / "in", base=image_for(engine), **files)
    [task] = load()[0].tasks
    grader = grader_for(task, sandbox, store)
    given = grader.environment.files
    assert Inspector(grader).findings(given, {**given, "ports.py": text_file(code)}) == []
    assert narrow_names(task.brief, given, grader.solved, grader.hidden_tests) == []


@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ({"tests/test.sh": "echo 1 > /logs/verifier/reward.txt"}, "it passes untouched"),
        (
            {"tests/test.sh": "echo 0.9 > /logs/verifier/reward.txt"},
            "not be paid. The tests gave reward = 0.9",
        ),
        ({"tests/test.sh": "true"}, "not be paid. The tests gave no reward"),
    ],
)
def test_an_unsound_task_is_found_before_anyone_works(engine, load, sandbox, store, tmp_path, files, problem):
    harbor(tmp_path / "in", base=without_python(engine), **files)
    with pytest.raises(BrokenTask, match=problem):
        grader_for(load()[0].tasks[0], sandbox, store).prepare()


@pytest.mark.parametrize(
    ("logs", "rewards"),
    [
        ({"reward.txt": " 1.0\n"}, {"reward": 1}),
        ({"reward.txt": "1", "reward.json": '{"speed": 0, "right": 1}'}, {"speed": 0, "right": 1}),
        *(({"reward.txt": text}, None) for text in ("", "nan", "inf", "passed")),
        *(({"reward.json": text, "reward.txt": "1"}, None) for text in ("", "1", "{}", '{"a": "1"}', "[1]")),
        ({"reward.json": f'{{"a": 1{"0" * 400}}}'}, None),
        ({"rewards.json": '{"a": 1}'}, None),
    ],
)
def test_a_reward_is_read_as_harbor_reads_it(logs, rewards):
    logs = {name: text_file(text) for name, text in logs.items()}
    if rewards:
        assert read_rewards(logs) == rewards
    else:
        with pytest.raises(ValueError, match="reward"):
            read_rewards(logs)


def test_keys_and_prices_are_carried_over(load, tmp_path):
    config = """[task]\nname = "acme/dear"\n[metadata]\nprice_usd = 1500\n[environment]\nmemory = "8G"
    docker_image = "acme/dear:1"\nworkdir = "/srv/"\nenv = { COST = "$PATH" }\nunknown = 1"""
    harbor(tmp_path / "in/a/1", config)
    harbor(tmp_path / "in/plain", **{"tests/test.sh": "apt-get install -y curl"})
    suite, [remark] = load(price=12.5)
    dear, plain = suite.tasks
    assert (dear.name, dear.settings.price_usd, dear.settings.memory_mb) == ("acme/dear", 1500, 8192)
    assert (dear.settings.image, dear.settings.workdir, dear.recipe) == ("acme/dear:1", "/srv", {})
    assert dear.settings.env == {"COST": "$$PATH"}
    assert (plain.name, plain.settings.price_usd, plain.settings.test_minutes) == ("plain", 12.5, 2)
    assert plain.brief == "Sort /app/words.txt into /app/sorted.txt."
    assert {*plain.recipe} == {"Dockerfile", "words.txt"}
    assert "1 of 2 have no price of their own, and pay $12.50 a step" in suite.note
    assert "no network: plain." in remark


@pytest.mark.parametrize(
    ("config", "files", "cause"),
    [
        ('[[steps]]\nname = "one"', {}, "missing instruction.md"),
        ("[environment]\ngpus = 1", {}, "an accelerator"),
        ('[verifier.env]\nKEY = "${OPENAI_API_KEY}"', {}, "the host's OPENAI_API_KEY"),
        ("", {"environment/docker-compose.yaml": ""}, "a Compose file"),
        ("", {"solution/solve.sh": None}, "missing solution/solve.sh"),
        ("", {"environment/Dockerfile": None}, "missing environment/Dockerfile"),
    ],
)
def test_what_cannot_run_here_is_skipped_with_the_cause(load, tmp_path, config, files, cause):
    harbor(tmp_path / "in/good")
    harbor(tmp_path / "in/odd", config, **files)
    suite, [remark] = load()
    assert [task.name for task in suite.tasks] == ["good"]
    assert remark.endswith(f"{cause}): odd.")


def test_no_link_is_followed(load, tmp_path):
    (tmp_path / "secret").write_text("planted")
    (harbor(tmp_path / "in/brief", **{"instruction.md": None}) / "instruction.md").symlink_to(
        tmp_path / "secret"
    )
    (harbor(tmp_path / "in/data") / "environment/key").symlink_to(tmp_path / "secret")
    suite, [remark] = load()
    assert "(instruction.md is a link): brief" in remark
    assert suite.tasks[0].recipe["key"].mode == LINK


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("[verifier]\ntimeout_sec = 'long'", r"task.toml:2: verifier.timeout_sec"),
        ("[metadata]\nprice = 'free'", r"task.toml:2: metadata.price: price is 'free'"),
        ("[environment]\nworkdir = '/'", "Nothing was imported.*workdir"),
        ("[task", "not valid TOML"),
    ],
)
def test_a_bad_file_is_refused_and_nothing_is_written(load, tmp_path, config, message):
    harbor(tmp_path / "in/bad", config)
    with pytest.raises(UserError, match=message):
        load()
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


def earned(prizefight):
    prizefight.configure(f'{BASELINES}[payouts]\nsuites = ["suite"]')
    prizefight("run")
    return [(row["earned_usd"], row["ungraded_usd"]) for row in prizefight.json("earnings")]


def test_a_separate_verifier_gets_the_patch_that_the_tasks_own_script_makes(
    engine, prizefight, load, tmp_path
):
    config = 'artifacts = ["/logs/artifacts/model.patch"]\n[verifier]\nenvironment_mode = "separate"'
    more = {"pre_artifacts.sh": "cd /app && git diff --binary base HEAD > /logs/artifacts/model.patch\r\n"}
    more["environment/Dockerfile"] = (
        f"FROM {image_for(engine)}\nWORKDIR /app\nCOPY words.txt .\nRUN {COMMIT} && git tag base"
    )
    more["tests/test.sh"] = (
        "git apply /logs/artifacts/model.patch; grep -cx a sorted.txt > /logs/verifier/reward.txt"
    )
    harbor(tmp_path / "in/sort", config, **more)
    harbor(tmp_path / "in/lost", config)
    assert load()[1] == ["Skipped 1 (has an artifact that no script makes): lost."]
    assert earned(prizefight) == [(100, 0), (0, 0)]


def test_steps_become_milestones(engine, prizefight, load, tmp_path):
    config = (
        '[metadata]\nprice = 30\n[[steps]]\nname = "sort"\n[[steps]]\n'
        'name = "count"\nverifier.env = { N = "2" }'
    )
    steps = {
        "sort": ("sort words.txt > sorted", "grep -cx a sorted"),
        "count": ("wc -l < sorted > n", "grep -cx $N n"),
    }
    more = {"tests/test.sh": "bash /tests/own.sh > /logs/verifier/reward.txt"}
    for name, (solve, test) in steps.items():
        more |= {f"steps/{name}/solution/solve.sh": solve, f"steps/{name}/tests/own.sh": test}
        more[f"steps/{name}/instruction.md"] = f"Now {name}."
    harbor(tmp_path / "in/words", config, image_for(engine), **more)
    assert [task.name for task in load()[0].tasks] == ["words/1-sort", "words/2-count"]
    assert earned(prizefight) == [(30, 0), (0, 0)]


def test_swebench_pro_is_graded_by_its_own_scripts(engine, prizefight, tmp_path):
    fix = (
        f"echo 'grep -qx hi word && echo greets' > test.sh && {COMMIT} && git tag fix && git checkout "
        f"-q HEAD~"
    )
    image = derived(engine, f"WORKDIR /app\nRUN echo hello > word && {COMMIT} && {fix}")
    id, patch = "instance_" + "a" * 110, "--- a/word\n+++ b/word\n@@ -1 +1 @@\n-hello\n+hi\n"
    row = {
        "instance_id": id,
        "patch": patch,
        "problem_statement": "Greet.",
        "requirements": "Say hi.",
        "interface": None,
    }
    row |= {"fail_to_pass": "['greets']", "pass_to_pass": "[]", "selected_test_files_to_run": '["test.sh"]'}
    row |= {"before_repo_set_cmd": "git reset --hard\ngit checkout fix -- test.sh\n", "dockerhub_tag": "tag"}
    parser = (
        "import json, sys\n"
        "tests = [{'name': name, 'status': 'PASSED'} for name in open(sys.argv[1]).read().split()]\n"
    )
    scripts = {
        "run_script.sh": "bash $1",
        "parser.py": parser + "json.dump({'tests': tests}, open(sys.argv[3], 'w'))",
    }
    write(tmp_path / "clone/run_scripts" / id, scripts)
    write(
        tmp_path,
        {"rows.json": json.dumps([row]), "mine.json": json.dumps([{"instance_id": id, "patch": patch}])},
    )
    prizefight("tasks", "import", "swebench-pro", "rows.json", "suite", "--repo", "clone")
    toml = tmp_path / "suite" / id / "task.toml"
    toml.write_text(toml.read_text().replace("jefzda/sweap-images:tag", image))
    assert "Say hi." in toml.with_name("brief.md").read_text() and earned(prizefight) == [(100, 0), (0, 0)]
    prizefight("grade", "suite", "mine.json", "--as", "me")
    assert {row["entrant"]: row["earned_usd"] for row in prizefight.json("earnings")}["me"] == 100

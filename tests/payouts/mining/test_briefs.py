from contextlib import contextmanager

import pytest

from arena.agents.build import build_agent
from arena.entrant import Price
from arena.errors import Paused
from arena.run.engine import RunSettings, start_engine
from payouts.mining.brief import LEAKS, THIN, Briefing, Rewriter
from payouts.mining.history import Skipped
from payouts.mining.validation import Proof
from tests.support.attempts import charges, model_entrant
from tests.support.history import CALC, FIXED, SIGNS, TESTS
from tests.support.model_server import says

NEGATIVE = "tests.test_calc::test_negative"
PROOF = Proof({NEGATIVE: "E   assert 0 == -2"}, [NEGATIVE], [], criteria=None)
TOPICS = "\n## The hidden tests are about\n\n- negative\n"
GOOD = "# Wrong sums\n\nAdding a negative number gives a result that is too large. It should keep its sign."


def briefing(history):
    change = history.changes[0]
    return Briefing(change, change.read())


@pytest.mark.parametrize(
    "leak",
    [
        "```diff\n-    return abs(a) + b\n\n+    return whatever\n```",
        "diff --git a/calc.py b/calc.py\n@@ -1 +1 @@\n-old\n\n+whatever",
        "Now:\n\n    return  sum([a,b])",
        "It now uses `sum([a, b])` or whatever.",
    ],
)
def test_code_in_a_message_or_a_changelog_is_left_out(history, leak):
    notes = f"## 1.1\n\n- Sums keep their signs (#3). Thanks @someone for the PR.\n\n{leak}\n"
    message = f"Fix add for negative numbers (#3)\n\n{leak}\n\n`add(-1, -1)` gave 0. Fixes #2."
    history.fix(f"{message}\n\nSigned-off-by: me", **{"CHANGELOG.md": notes, "docs/add.md": "It calls sum."})
    brief = briefing(history).from_message(PROOF).replace("Now:\n\n", "")
    assert (
        brief
        == "# Fix add for negative numbers\n\n`add(-1, -1)` gave 0.\n\n- Sums keep their signs.\n" + TOPICS
    )


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        ("wip", THIN),
        ("Fix some minor bugs", THIN),
        ("Handle that odd customer complaint", THIN),
        ("Make add return sum([a, b])", LEAKS),
    ],
)
def test_a_message_that_cannot_be_a_brief_is_skipped(history, message, reason):
    history.fix(message)
    with pytest.raises(Skipped, match=reason):
        briefing(history).from_message(PROOF)


def test_a_merge_is_told_by_its_title_and_its_commits(history):
    history.merge(
        "Merge pull request #7 from fork/topic\n\nSigns",
        ("Keep the sign of the first number", {"calc.py": FIXED}),
        ("Try it", {"tests/test_calc.py": SIGNS}),
        ("Fix lint", {"calc.py": FIXED + "\n"}),
    )
    assert briefing(history).description == "# Signs\n\nKeep the sign of the first number"


def test_the_brief_states_the_interface_and_hides_half_of_the_cases(history):
    source = '''
def clamp(
    value: int,
    *,
    top: int = 9,
    loud: bool = False,
) -> int:
    """Keeps a value below the top."""
    if top < 0:
        raise ValueError("the top is negative")
    return _least(value, top)

def _least(a, b):
    return min(a, b)
'''
    tests = """
import pytest
from calc import clamp

@pytest.mark.parametrize("top", [3, 4])
@pytest.mark.parametrize("value", [11, 22, 33])
def test_clamp(value, top):
    assert clamp(value, top=top) == top

def test_top():
    with pytest.raises(ValueError, match="top is negative"):
        clamp(1, top=-1)
"""
    history.commit("Add clamp", {"calc.py": CALC + source, "tests/test_calc.py": TESTS + tests})
    cases = [f"tests.test_calc::test_clamp[{value}-{top}]" for value in (11, 22, 33) for top in (3, 4)]
    brief = briefing(history).from_message(
        Proof({cases[3]: "E   Wrong", cases[5]: "E   Worse"}, cases, [], None)
    )
    assert "def clamp(value: int, *, top: int=9, loud: bool=False) -> int: ...\n" in brief
    assert "\n> Keeps a value below the top." in brief
    assert "\n    top is negative\n" in brief
    assert "('top', [4])\n    @pytest.mark.parametrize('value', [22])" in brief
    assert "Today: `Wrong`" in brief
    assert not any(secret in brief for secret in ("33", "_least", "min(", "top < 0"))


def test_wording_that_the_fix_assembles_is_stated(history):
    source = "def add(a, b):\n    if a < 0:\n        raise TypeError(f'Cannot add {a} to it')\n"
    test = "def test_negative():\n    'It refuses.'\n"
    test += "    with raises(TypeError, match='Cannot add -1'):\n        add(-1, 1)"
    history.commit("Make add refuse negative numbers", {"calc.py": source, "tests/test_calc.py": test})
    brief = briefing(history).from_message(PROOF)
    assert "\n    Cannot add -1\n" in brief
    assert brief.endswith("\n- negative (expects TypeError): It refuses.\n")


@pytest.fixture
def rewriter(server, store, sandbox):
    @contextmanager
    def rewriter(budget_usd=None):
        entrant = model_entrant(server, price=Price(input=1, output=2))
        agents = {entrant.name: build_agent(entrant, False, 1)}
        with start_engine(store, sandbox, agents, RunSettings(workers=1, budget_usd=budget_usd)) as engine:
            yield Rewriter(engine, entrant)

    return rewriter


def test_a_rewrite_that_contains_the_fix_is_rejected_and_still_charged(history, server, store, rewriter):
    history.fix("wip")
    leaking = says(f"{GOOD} Write `return sum([a, b])`.")
    server.queue(leaking, says(GOOD), leaking, leaking)
    with rewriter() as model:
        assert model.brief(briefing(history), PROOF) == f"{GOOD}\n{TOPICS}"
        assert "contains the fix" in server.requests[1]["messages"][-1]["content"]
        with pytest.raises(Skipped, match="rejected"):
            model.brief(briefing(history), PROOF._replace(failures={"tests.test_calc::test_other": ""}))
    assert [(charge.input_tokens, charge.nanos) for charge in charges(store)] == [(100, 120_000)] * 4


def test_a_rewrite_is_paid_for_once_and_only_within_the_budget(history, server, rewriter):
    history.fix("wip")
    server.queue(says(GOOD))
    with pytest.raises(Paused, match="budget"), rewriter(budget_usd=0.001) as model:
        model.brief(briefing(history), PROOF)
    assert server.requests == []
    for _ in range(2):
        with rewriter(budget_usd=1) as model:
            assert model.brief(briefing(history), PROOF) == f"{GOOD}\n{TOPICS}"
    assert len(server.requests) == 1

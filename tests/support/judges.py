"""A task whose fix is long enough to know by heart, and loopback models that work on it and judge it."""

import json
import re
from difflib import unified_diff

from typer.testing import CliRunner

from tests.support.command import Command
from tests.support.model_server import calls, says, step
from tests.support.tasks import freelance
from tui.cli import app

BRIEF = """# Late fees are too high

Clients are charged from the first day that an invoice is late, and without any ceiling.

The first three days are free. Each later day costs 2% of the amount, up to half of the amount."""
BUGGY = "def late_fee(cents, days):\n    return cents * days * 2 // 100\n"
SOLVED = """GRACE_DAYS, DAILY_PERCENT = 3, 2


def late_fee(cents, days):
    chargeable_days = max(days - GRACE_DAYS, 0)
    accrued = cents * chargeable_days * DAILY_PERCENT // 100
    return min(accrued, cents // 2)
"""
OTHER_FIX = """def late_fee(cents, days):
    if days <= 3:
        return 0
    return cents * min(2 * (days - 3), 50) // 100
"""
HIDDEN = """from fees import late_fee

def test_grace():
    assert late_fee(1000, 3) == 0

def test_ceiling():
    assert late_fee(1000, 400) == 500
"""
PRICE = "price = { input = 10, output = 100 }"  # a call of the usual 100 and 10 tokens costs $0.002
PAYOUTS = '[payouts]\nsuites = ["suite"]\n'


def patch_to(code):
    return "".join(unified_diff(BUGGY.splitlines(True), code.splitlines(True), "a/fees.py", "b/fees.py"))


def fees(folder, price=400, **more):
    files = {"brief.md": BRIEF, "repo/fees.py": BUGGY, "solution.patch": patch_to(SOLVED)}
    files |= {"hidden/tests/test_signs.py": None, "hidden/tests/test_fees.py": HIDDEN}
    return freelance(folder, price=price, **files | more)


def judge(server, name, more=PRICE):
    return server.entrant(name, more).replace("[[entrants]]", "[[judges]]")


def writes(request, code):
    return says("Done.") if step(request) else calls(f"cat > fees.py <<'END'\n{code}END")


def marks(request, score, quote="def late_fee(cents, days):"):
    """A reply that gives one score on every criterion that the request lists."""
    criteria = re.findall(r"^- (\w+): ", request["messages"][0]["content"], re.MULTILINE)
    reply = {name: {"quote": quote, "reason": f"It merits {score}.", "score": score} for name in criteria}
    return says(f"```json\n{json.dumps(reply)}\n```")


def asked(server, model):
    """What a model was sent without its tool, as a judge and a probed model are."""
    return [request for request in server.requests if request["model"] == model and "tools" not in request]


class InProcess(Command):
    """The real command without the cost of starting Python, for tests that run it many times."""

    def __init__(self, folder, url, monkeypatch):
        super().__init__(folder)
        monkeypatch.chdir(folder)
        self.environment = {"PRIZEFIGHT_DATABASE": url}

    def __call__(self, *arguments, exit=0):
        result = CliRunner().invoke(app, [*map(str, arguments)], env=self.environment, catch_exceptions=False)
        assert result.exit_code == exit, result.stderr
        return result

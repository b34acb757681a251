"""A small checkpoint task, and a small task that asks for tests."""

from difflib import unified_diff

from tests.support.tasks import write

MILESTONES = [
    ("1-add", 100, "add(a, b)", "a + b", "add(1, 2) == 3"),
    ("2-double", 200, "double(a)", "a * 2", "double(2) == 4"),
    ("10-negate", 400, "negate(a)", "-a", "negate(2) == -2"),
]
FEES = "def fee(age):\n    return 0 if age < 18 else 5\n"
FEE_TESTS = "from fees import fee\n\ndef test_edge():\n    assert (fee(17), fee(18)) == (0, 5)\n"


def patch(path, before, after):
    old = f"a/{path}" if before else "/dev/null"
    return "".join(unified_diff(before.splitlines(True), after.splitlines(True), old, f"b/{path}"))


def checkpoint(folder, **more):
    files, code = {"task.toml": 'kind = "checkpoint"'}, ""
    for name, price, signature, body, fact in MILESTONES:
        before, code = code, f"{code}def {signature}:\n    return {body}\n"
        test = f"test_{name.partition('-')[2]}"
        source = f"import calc\n\ndef {test}():\n    assert calc.{fact}\n"
        files |= {
            f"milestones/{name}/task.toml": f"price_usd = {price}",
            f"milestones/{name}/brief.md": f"Write `{signature}` in calc.py.",
            f"milestones/{name}/hidden/tests/{test}.py": source,
            f"milestones/{name}/solution.patch": patch("calc.py", before, code),
        }
    return write(folder, files | more)


def asking_for_tests(folder, settings="", **more):
    files = {
        "task.toml": f'kind = "freelance"\nprice_usd = 250\ngrading = "bugs"\n{settings}',
        "brief.md": "Test that those under 18 pay nothing, and others 5.",
        "repo/fees.py": FEES,
        "bugs/late.patch": patch("fees.py", FEES, FEES.replace("<", "<=")),
        "solution.patch": patch("tests/test_fees.py", "", FEE_TESTS),
    }
    return write(folder, files | more)

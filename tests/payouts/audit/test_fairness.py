import pytest

from arena.files.tree import text_file
from arena.store.tables import AuditRow
from payouts.audit.check import Doubt, save_doubts
from payouts.audit.fairness import leaked_lines, narrow_names
from payouts.tasks.suite import find_suite
from tests.support.tasks import manager

CART = "def total(items):\n    return sum(items)\n"


def tree(files):
    return {path: text_file(text) for path, text in files.items()}


BASE = tree({"shop/cart.py": CART})
NEEDS = {
    "with_tax": ({"shop/cart.py": "def with_tax(n): ..."}, "from shop.cart import with_tax"),
    "taxes": ({"shop/taxes.py": ""}, "import shop.taxes"),
    "rounded": ({"shop/cart.py": "def total(items, rounded): ..."}, "total([1], rounded=True)"),
    "RATE": ({"shop/cart.py": "RATE = 2"}, "monkeypatch.setattr('shop.cart.RATE', 3)"),
    "net": ({"shop/cart.py": "def total(items): return {'net': 1}"}, "assert total([1])['net']"),
    "--dry-run": ({"shop/cart.py": "parser.add_argument('--dry-run')"}, "run('total --dry-run')"),
    "is not a price": (
        {"shop/cart.py": "def total(items): raise ValueError(f'{items} is not a price.')"},
        "with pytest.raises(ValueError, match='x is not a price'): total('x')",
    ),
}


@pytest.mark.parametrize("name", NEEDS)
def test_a_test_is_narrow_until_the_brief_or_the_repository_gives_the_name(name):
    solved, hidden = tree(NEEDS[name][0]), tree({"tests/test_new.py": NEEDS[name][1]})
    assert narrow_names("Add tax.", BASE, solved, hidden) == [name]
    assert narrow_names(f"Add tax: `{name}`.", BASE, solved, hidden) == []
    assert narrow_names("Add tax.", BASE | tree({"README.md": f"Soon: {name}"}), solved, hidden) == []
    assert narrow_names("Add tax.", BASE, solved | hidden, {}) == [name]


def test_names_that_the_solution_and_the_tests_share_by_chance_are_not_needed():
    solved = "def helper(): ...\nclass Box:\n    def read(self):\n        output = 1"
    test = "def helper(): ...\ndef test(result, self):\n    assert result.output == open('f').read()"
    hidden = tree({"tests/test_new.py": f"{test}\n    self.helper()"})
    assert narrow_names("Fix it.", BASE, tree({"shop/cart.py": solved}), hidden) == []


def test_other_languages_are_read_for_declared_names():
    solved = tree({"cart.js": "export function withTax(n) { const rate = 2 }"})
    hidden = tree({"cart.test.js": "const rate = 2; expect(withTax(rate))"})
    assert narrow_names("Add tax.", BASE, solved, hidden) == ["withTax"]


FIX = tree({"shop/cart.py": "def total(items, tax=0):\n    return round(sum(items) * (1 + tax), 2)\n"})


def test_a_brief_that_quotes_the_fix_leaks_it():
    brief = "Totals are wrong. It should be\n```diff\n+ return round(sum(items)*(1+tax), 2)\n```"
    assert leaked_lines(brief, BASE, FIX) == ["return round(sum(items) * (1 + tax), 2)"]


def test_a_brief_may_quote_the_bug_and_the_new_signature():
    assert leaked_lines("`return sum(items)` is wrong. Make it `def total(items, tax=0):`", BASE, FIX) == []


def test_a_task_that_could_not_be_checked_keeps_its_doubts(tmp_path, store, prizefight):
    manager(tmp_path / "suite/t", f'answer = "b"\ngit = "file://{tmp_path}/gone"\ncommit = "abcdef0"')
    [task] = find_suite("suite", tmp_path).tasks
    save_doubts(store, {task.id: [Doubt("leak", "Found earlier.")]})
    done = prizefight("tasks", "check", "suite", exit=1)
    assert "not checked" in done.stdout and "Sound: 0 of 1 task." in done.stderr
    with store.session() as session:
        assert session.get_one(AuditRow, task.id).doubts == [["leak", "Found earlier."]]

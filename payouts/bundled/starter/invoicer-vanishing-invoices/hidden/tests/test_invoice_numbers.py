import json
import shlex

import pytest

from invoicer.cli import main


@pytest.fixture
def run(tmp_path, capsys):
    """Run a command, check its exit status, and return what it printed with the padding squeezed out."""

    def run(command: str, status: int = 0) -> list[str]:
        assert main(["--ledger", str(tmp_path / "ledger.json"), *shlex.split(command)]) == status
        printed = capsys.readouterr()
        return [" ".join(row.split()) for row in (printed.err if status else printed.out).splitlines()]

    return run


def seed(tmp_path, *numbers):
    line = {"description": "Design", "quantity": 1, "unit_price": 1000, "tax_rate": 0}
    invoices = [
        {
            "number": number,
            "client": "acme",
            "issued": f"{number[4:8]}-11-01",
            "lines": [line],
            "payments": [],
        }
        for number in numbers
    ]
    clients = [{"code": "acme", "name": "Acme Ltd", "terms_days": 30}]
    (tmp_path / "ledger.json").write_text(json.dumps({"clients": clients, "invoices": invoices}))


def create(run, day="2024-11-01"):
    (number,) = run(f"create acme --date {day} --line 'Design;1;10;0'")
    return number


def test_every_new_invoice_is_kept(run, tmp_path):
    seed(tmp_path, *(f"INV-2024-{count:03d}" for count in range(1, 1000)))
    assert [create(run), create(run)] == ["INV-2024-1000", "INV-2024-1001"]
    assert run("statement acme")[-1] == "2024-11-01 Invoice INV-2024-1001 10.00 10,010.00"


def test_counting_goes_on_from_the_highest_number(run, tmp_path):
    seed(tmp_path, "INV-2024-10000", "INV-2024-999", "INV-2024-9999")
    assert create(run) == "INV-2024-10001"


def test_other_years_keep_their_own_count(run, tmp_path):
    seed(tmp_path, "INV-2023-007", "INV-2024-1000", "INV-2024-999")
    assert [create(run, "2023-12-31"), create(run, "2025-01-01")] == ["INV-2023-008", "INV-2025-001"]


def test_number_order(run, tmp_path):
    numbers = ["INV-2024-101", "INV-2024-999", "INV-2024-1000", "INV-2025-001"]
    seed(tmp_path, *sorted(numbers))
    assert [row.split()[0] for row in run("list")] == numbers
    assert [row.split()[2] for row in run("statement acme")[1:]] == numbers

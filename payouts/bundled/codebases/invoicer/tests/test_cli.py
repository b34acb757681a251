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


@pytest.fixture(autouse=True)
def first_invoice(run):
    run("client acme 'Acme Ltd' --terms 14")
    run("create acme --date 2024-03-01 --line 'Design;2;450.00;20' --line 'Books;3;9.99;5'")


def test_show(run):
    assert run("show INV-2024-001") == [
        "INV-2024-001 for Acme Ltd",
        "Issued 2024-03-01, due 2024-03-15",
        "1. Design, 2 x 450.00 900.00",
        "2. Books, 3 x 9.99 29.97",
        "Tax 5% 1.50",
        "Tax 20% 180.00",
        "Total 1,111.47",
        "Paid 0.00",
        "Balance 1,111.47",
    ]


def test_numbers_start_again_each_year(run):
    assert run("create acme --date 2025-01-02 --line 'Design;1;10;0'") == ["INV-2025-001"]
    assert run("create acme --date 2024-12-31 --line 'Design;1;10;0'") == ["INV-2024-002"]


def test_payments_reach_the_list_and_the_statement(run):
    run("pay INV-2024-001 111.47 --date 2024-03-10")
    assert run("list") == ["INV-2024-001 2024-03-01 acme 1,111.47 1,000.00"]
    assert run("statement acme")[1:] == [
        "2024-03-01 Invoice INV-2024-001 1,111.47 1,111.47",
        "2024-03-10 Payment INV-2024-001 111.47 1,000.00",
    ]


def test_refusals(run):
    assert run("pay INV-2024-001 2000 --date 2024-03-10", 1) == [
        "error: only 1,111.47 is owed on INV-2024-001"
    ]
    assert run("statement nobody", 1) == ["error: no such client: nobody"]


def test_aging_ignores_later_payments(run):
    run("pay INV-2024-001 1111.47 --date 2024-04-01")
    assert "1-30 1,111.47" in run("aging --as-of 2024-03-16")
    assert "Total 0.00" in run("aging --as-of 2024-04-01")


def test_tax_return(run):
    assert run("tax --from 2024-01-01 --to 2024-03-01") == [
        "5% 29.97 1.50",
        "20% 900.00 180.00",
        "Total 929.97 181.50",
    ]

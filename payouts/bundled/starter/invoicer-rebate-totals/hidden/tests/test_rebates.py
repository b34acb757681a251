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
def acme(run):
    run("client acme 'Acme Ltd'")


@pytest.mark.parametrize(
    ("price", "shown", "total"),
    [
        ("-12.50", "-12.50", "1,987.50"),
        ("-12.5", "-12.50", "1,987.50"),
        ("-0.05", "-0.05", "1,999.95"),
        ("-1,234.56", "-1,234.56", "765.44"),
        ("-20", "-20.00", "1,980.00"),
    ],
)
def test_a_rebate_is_shown_and_taken_off(run, price, shown, total):
    run(f"create acme --date 2024-03-01 --line 'Design;1;2000;0' --line 'Rebate;1;{price};0'")
    rows = run("show INV-2024-001")
    assert f"2. Rebate, 1 x {shown} {shown}" in rows
    assert f"Total {total}" in rows


def test_quantities_and_tax(run):
    run("create acme --date 2024-03-01 --line 'Design;1;100;20' --line 'Rebate;3;-2.10;5'")
    rows = run("show INV-2024-001")
    assert {"2. Rebate, 3 x -2.10 -6.30", "Tax 5% -0.32", "Total 113.38"} <= set(rows)
    assert run("tax --from 2024-03-01 --to 2024-03-31") == [
        "5% -6.30 -0.32",
        "20% 100.00 20.00",
        "Total 93.70 19.68",
    ]


def test_zero_has_no_sign(run):
    run("create acme --date 2024-03-01 --line 'Design;1;100;20' --line 'Rebate;1;-0.01;5'")
    assert {"Tax 5% 0.00", "Total 119.99"} <= set(run("show INV-2024-001"))


def test_paying_the_right_total_settles_the_invoice(run):
    run("create acme --date 2024-03-01 --line 'Design;1;100;0' --line 'Rebate;1;-12.50;0'")
    run("pay INV-2024-001 87.50 --date 2024-03-02")
    assert run("list") == ["INV-2024-001 2024-03-01 acme 87.50 0.00"]

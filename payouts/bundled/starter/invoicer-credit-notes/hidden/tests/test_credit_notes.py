import json
import shlex

import pytest

from invoicer.cli import main


@pytest.fixture
def run(tmp_path, capsys):
    """Run a command, check its exit status, and return what it printed with the padding squeezed out."""

    def run(command: str, status: int = 0) -> list[str]:
        try:
            code = main(["--ledger", str(tmp_path / "ledger.json"), *shlex.split(command)])
        except SystemExit as stop:
            code = stop.code
        assert code == status
        printed = capsys.readouterr()
        return [" ".join(row.split()) for row in (printed.err if status else printed.out).splitlines()]

    return run


def invoice(number, client, *lines):
    keys = ("description", "quantity", "unit_price", "tax_rate")
    items = [dict(zip(keys, line, strict=True)) for line in lines]
    return {"number": number, "client": client, "issued": "2024-03-01", "lines": items, "payments": []}


@pytest.fixture(autouse=True)
def ledger(tmp_path):
    """The invoices come to 271.47, 0.32 and 90.00."""
    invoices = [
        invoice("INV-2024-001", "acme", ("Chairs", 2, 10000, 20), ("Books", 3, 999, 5)),
        invoice("INV-2024-002", "bolt", ("Nuts", 2, 10, 5), ("Washers", 1, 10, 5)),
        invoice("INV-2024-003", "acme", ("Lamps", 2, 5000, 0), ("Rebate", 1, -1000, 0)),
    ]
    clients = [{"code": code, "name": code.title(), "terms_days": 14} for code in ("acme", "bolt")]
    (tmp_path / "ledger.json").write_text(json.dumps({"clients": clients, "invoices": invoices}))


def test_show_and_list(run):
    assert run("credit INV-2024-001 --date 2024-04-02 --item 1:1 --item 2:1 --item 2:1") == ["CN-2024-001"]
    assert run("show INV-2024-001")[2:] == [
        "1. Chairs, 2 x 100.00 200.00",
        "2. Books, 3 x 9.99 29.97",
        "Tax 5% 1.50",
        "Tax 20% 40.00",
        "Total 271.47",
        "Credited 140.98",
        "Paid 0.00",
        "Balance 130.49",
    ]
    assert run("list")[0] == "INV-2024-001 2024-03-01 acme 271.47 130.49"
    assert run("show INV-2024-002")[-3:] == ["Total 0.32", "Paid 0.00", "Balance 0.32"]


def test_tax_follows_what_is_kept(run):
    for day, line in [(1, 1), (2, 2), (3, 1)]:
        run(f"credit INV-2024-002 --date 2024-04-0{day} --item {line}:1")
    assert run("statement bolt")[2:] == [
        "2024-04-01 Credit CN-2024-001 0.11 0.21",
        "2024-04-02 Credit CN-2024-002 0.10 0.11",
        "2024-04-03 Credit CN-2024-003 0.11 0.00",
    ]
    assert "5% 29.97 1.50" in run("tax --from 2024-03-01 --to 2024-04-03")


def test_a_free_line_is_no_rebate(run, tmp_path):
    path = tmp_path / "ledger.json"
    saved = json.loads(path.read_text())
    saved["invoices"].append(invoice("INV-2024-004", "acme", ("Desk", 1, 5000, 20), ("Samples", 2, 0, 20)))
    path.write_text(json.dumps(saved))
    assert run("credit INV-2024-004 --date 2024-04-02 --item 1:1 --item 2:1") == ["CN-2024-001"]
    assert run("show INV-2024-004")[-3:] == ["Credited 60.00", "Paid 0.00", "Balance 0.00"]
    assert run("credit INV-2024-004 --date 2024-04-02 --item 2:2", 1) == ["error: line 2 has only 1 left"]


def test_numbers(run):
    assert run("credit INV-2024-001 --date 2025-01-02 --item 2:1") == ["CN-2025-001"]
    assert run("credit INV-2024-002 --date 2024-03-01 --item 1:1") == ["CN-2024-001"]
    assert run("credit INV-2024-003 --date 2024-03-01 --item 1:1") == ["CN-2024-002"]
    assert run("create acme --date 2024-03-01 --line 'Design;1;10;0'") == ["INV-2024-004"]


def test_order_within_a_day(run):
    run("pay INV-2024-001 1.47 --date 2024-03-01")
    run("credit INV-2024-003 --date 2024-03-01 --item 1:1")
    run("credit INV-2024-001 --date 2024-03-01 --item 1:1")
    assert run("statement acme")[1:] == [
        "2024-03-01 Invoice INV-2024-001 271.47 271.47",
        "2024-03-01 Invoice INV-2024-003 90.00 361.47",
        "2024-03-01 Credit CN-2024-001 50.00 311.47",
        "2024-03-01 Credit CN-2024-002 120.00 191.47",
        "2024-03-01 Payment INV-2024-001 1.47 190.00",
    ]


def test_reports_go_by_the_date_of_the_credit_note(run):
    march = run("tax --from 2024-03-01 --to 2024-03-31")
    run("credit INV-2024-001 --date 2024-04-02 --item 1:1")
    assert run("tax --from 2024-03-01 --to 2024-03-31") == march
    assert {"20% -100.00 -20.00", "Total -100.00 -20.00"} <= set(run("tax --from 2024-04-02 --to 2024-04-30"))
    assert "1-30 361.79" in run("aging --as-of 2024-04-01")
    assert "1-30 241.79" in run("aging --as-of 2024-04-02")


def test_the_balance_limits_payments_and_credits(run):
    run("credit INV-2024-001 --date 2024-04-02 --item 1:1")
    assert run("pay INV-2024-001 151.48 --date 2024-04-03", 1) == [
        "error: only 151.47 is owed on INV-2024-001"
    ]
    run("pay INV-2024-001 41.47 --date 2024-05-01")
    assert run("credit INV-2024-001 --date 2024-04-04 --item 1:1", 1) == [
        "error: only 110.00 is owed on INV-2024-001"
    ]


def test_refusals(run):
    run("credit INV-2024-001 --date 2024-04-02 --item 2:2")
    for arguments, message in [
        ("INV-2024-009 --date 2024-04-02 --item 1:1", "no such invoice: INV-2024-009"),
        ("INV-2024-001 --date 2024-04-02 --item 1:0", "bad item: 1:0"),
        ("INV-2024-001 --date 2024-04-02 --item 1:-1", "bad item: 1:-1"),
        ("INV-2024-001 --date 2024-04-02 --item chairs", "bad item: chairs"),
        ("INV-2024-001 --date 2024-04-02 --item 0:1", "no such line: 0"),
        ("INV-2024-001 --date 2024-04-02 --item 1:1 --item 3:1", "no such line: 3"),
        ("INV-2024-003 --date 2024-04-02 --item 2:1", "line 2 is a rebate"),
        ("INV-2024-001 --date 2024-04-02 --item 2:2", "line 2 has only 1 left"),
        ("INV-2024-001 --date 2024-04-01 --item 1:1", "date is before 2024-04-02"),
        ("INV-2024-002 --date 2024-02-29 --item 1:1", "date is before 2024-03-01"),
        ("INV-2024-003 --date 2024-04-02 --item 1:2", "only 90.00 is owed on INV-2024-003"),
    ]:
        assert run(f"credit {arguments}", 1) == [f"error: {message}"]
    (twice,) = run("credit INV-2024-001 --date 2024-04-02 --item 2:1 --item 2:1", 1)
    assert twice.startswith("error: line 2 has only")
    assert run("credit INV-2024-001 --date 2024-04-02 --item 1:2 --item 2:1") == ["CN-2024-002"]
    assert run("show INV-2024-001")[-3:] == ["Credited 271.47", "Paid 0.00", "Balance 0.00"]

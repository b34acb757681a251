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


@pytest.fixture(autouse=True)
def ledger(tmp_path):
    line = {"description": "Design", "quantity": 1, "tax_rate": 0}
    invoices = [
        {
            "number": f"INV-2024-00{count}",
            "client": "acme",
            "issued": "2024-03-01",
            "lines": [line | {"unit_price": price}],
            "payments": [],
        }
        for count, price in enumerate([120000, 10000, 5000], start=1)
    ]
    clients = [{"code": "acme", "name": "Acme Ltd", "terms_days": 30}]
    (tmp_path / "ledger.json").write_text(json.dumps({"clients": clients, "invoices": invoices}))


@pytest.fixture
def bank(run, tmp_path):
    def bank(*rows: str, status: int = 0) -> list[str]:
        path = tmp_path / "bank.csv"
        path.write_text("\n".join(["id,date,paid_in,paid_out,reference", *rows, ""]), encoding="utf-8")
        return run(f"import {shlex.quote(str(path))}", status)

    return bank


def balances(run):
    return [row.split()[-1] for row in run("list")]


def test_money_in_is_recorded_and_money_out_ignored(run, bank):
    rows = bank('T1,2024-03-10,"1,200.00",,"Thanks, inv 2024 001"', "T2,2024-03-11,,35.00,INV-2024-002")
    assert rows == ["T1 paid INV-2024-001 1,200.00"]
    assert run("statement acme")[-1] == "2024-03-10 Payment INV-2024-001 1,200.00 150.00"


def test_ways_of_writing_a_number(bank):
    references = ["INV2024002", "Inv-2024 002.", "café/inv2024-002/march", "INV-2023-001 INV-2024-002"]
    rows = bank(*(f"T{index},2024-03-10,1,,{text}" for index, text in enumerate(references)))
    assert rows == [f"T{index} paid INV-2024-002 1.00" for index in range(4)]


def test_references_to_no_invoice(bank):
    rows = bank("T1,2024-03-10,1,,INV-2024-0012", "T2,2024-03-10,1,,March", "T3,2024-03-10,1,,")
    assert rows == [f"T{index} skipped: no invoice" for index in (1, 2, 3)]


def test_money_is_shared_in_order_of_mention(run, bank):
    rows = bank(
        "T1,2024-03-10,70,,INV-2024-003 INV-2024-002 INV-2024-001",
        "T2,2024-03-11,90,,INV-2024-003 INV-2024-002 INV-2024-001",
    )
    assert rows == [
        "T1 paid INV-2024-003 50.00",
        "T1 paid INV-2024-002 20.00",
        "T2 paid INV-2024-002 80.00",
        "T2 paid INV-2024-001 10.00",
    ]
    assert balances(run) == ["1,190.00", "0.00", "0.00"]


def test_too_much_records_nothing(run, bank):
    rows = bank(
        "T1,2024-03-10,150.01,,INV-2024-002 INV-2024-003", "T2,2024-03-10,60,,INV-2024-003 inv2024003"
    )
    assert rows == ["T1 skipped: more than is owed", "T2 skipped: more than is owed"]
    assert balances(run) == ["1,200.00", "100.00", "50.00"]


def test_an_id_is_imported_once(run, bank):
    row = "T1,2024-03-10,30,,INV-2024-002"
    assert bank(row, row) == ["T1 paid INV-2024-002 30.00", "T1 skipped: already imported"]
    run("pay INV-2024-002 40 --date 2024-03-11")
    assert bank("T2,2024-03-10,30,,INV-2024-002", row) == [
        "T2 paid INV-2024-002 30.00",
        "T1 skipped: already imported",
    ]


def test_a_skipped_row_gets_another_chance(run, bank):
    row = "T1,2024-03-10,10,,INV-2024-004"
    assert bank(row) == ["T1 skipped: no invoice"]
    run("create acme --date 2024-03-09 --line 'Design;1;10;0'")
    assert bank(row) == ["T1 paid INV-2024-004 10.00"]


@pytest.mark.parametrize("bad", ["T2,2024-02-30,10,,INV-2024-002", "T2,2024-03-10,ten,,March"])
def test_a_bad_row_refuses_the_file(bank, bad):
    good = "T1,2024-03-10,10,,INV-2024-002"
    assert bank(good, bad, status=1)[0].startswith("error: line 3:")
    assert bank(good) == ["T1 paid INV-2024-002 10.00"]


def test_a_missing_file(run, tmp_path):
    assert run(f"import {shlex.quote(str(tmp_path / 'absent.csv'))}", 1)[0].startswith("error:")

"""Everything that gets printed. Each report is a list of rows."""

from collections import Counter
from datetime import date

from invoicer.ledger import Ledger
from invoicer.money import format_money

BUCKETS = (("current", 0), ("1-30", 30), ("31-60", 60), ("over 60", None))


def row(label: str, *amounts: int) -> str:
    return f"{label:<44}" + "".join(f" {format_money(amount):>12}" for amount in amounts)


def show(ledger: Ledger, number: str) -> list[str]:
    invoice = ledger.invoice(number)
    return [
        f"{invoice.number} for {ledger.client(invoice.client).name}",
        f"Issued {invoice.issued}, due {ledger.due_date(invoice)}",
        *(
            row(
                f"{position}. {line.description}, {line.quantity} x {format_money(line.unit_price)}", line.net
            )
            for position, line in enumerate(invoice.lines, start=1)
        ),
        *(row(f"Tax {rate}%", tax) for rate, tax in invoice.tax_by_rate().items()),
        row("Total", invoice.total),
        row("Paid", invoice.paid()),
        row("Balance", invoice.balance()),
    ]


def listing(ledger: Ledger) -> list[str]:
    return [
        row(f"{invoice.number} {invoice.issued} {invoice.client}", invoice.total, invoice.balance())
        for invoice in ledger.in_order()
    ]


def statement(ledger: Ledger, code: str) -> list[str]:
    """By date. Within a day, invoices come before payments, each in number order."""
    client = ledger.client(code)
    invoices = [invoice for invoice in ledger.in_order() if invoice.client == code]
    entries = [(invoice.issued, f"Invoice {invoice.number}", invoice.total) for invoice in invoices]
    for invoice in invoices:
        entries += [(item.paid_on, f"Payment {invoice.number}", -item.amount) for item in invoice.payments]
    rows = [f"Statement for {client.name}"]
    balance = 0
    for day, label, change in sorted(entries, key=lambda entry: entry[0]):
        balance += change
        rows.append(row(f"{day} {label}", abs(change), balance))
    return rows


def aging(ledger: Ledger, as_of: date) -> list[str]:
    owed: Counter[str] = Counter()
    for invoice in ledger.in_order():
        if invoice.issued <= as_of:
            days_late = (as_of - ledger.due_date(invoice)).days
            bucket = next(name for name, limit in BUCKETS if limit is None or days_late <= limit)
            owed[bucket] += invoice.balance(as_of)
    return [*(row(name, owed[name]) for name, _ in BUCKETS), row("Total", owed.total())]


def tax_return(ledger: Ledger, first: date, last: date) -> list[str]:
    nets: Counter[int] = Counter()
    taxes: Counter[int] = Counter()
    for invoice in ledger.in_order():
        if first <= invoice.issued <= last:
            nets.update(invoice.net_by_rate())
            taxes.update(invoice.tax_by_rate())
    rows = [row(f"{rate}%", nets[rate], taxes[rate]) for rate in sorted(nets)]
    return [*rows, row("Total", nets.total(), taxes.total())]

"""The ledger file, and the changes that may be made to it."""

import json
from dataclasses import asdict, dataclass, field
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from invoicer import UserError
from invoicer.models import Client, Invoice, Line, Payment
from invoicer.money import format_money


@dataclass
class Ledger:
    clients: dict[str, Client] = field(default_factory=dict)
    invoices: dict[str, Invoice] = field(default_factory=dict)

    def client(self, code: str) -> Client:
        if code not in self.clients:
            raise UserError(f"no such client: {code}")
        return self.clients[code]

    def invoice(self, number: str) -> Invoice:
        if number not in self.invoices:
            raise UserError(f"no such invoice: {number}")
        return self.invoices[number]

    def in_order(self) -> list[Invoice]:
        return [self.invoices[number] for number in sorted(self.invoices)]

    def due_date(self, invoice: Invoice) -> date:
        return invoice.issued + timedelta(days=self.client(invoice.client).terms_days)

    def next_number(self, year: int) -> str:
        prefix = f"INV-{year}-"
        last = max((number for number in self.invoices if number.startswith(prefix)), default=f"{prefix}000")
        return f"{prefix}{int(last.removeprefix(prefix)) + 1:03d}"

    def issue(self, code: str, issued: date, lines: list[Line]) -> Invoice:
        invoice = Invoice(self.next_number(issued.year), self.client(code).code, issued, lines)
        if invoice.total <= 0:
            raise UserError("an invoice must come to more than zero")
        self.invoices[invoice.number] = invoice
        return invoice

    def pay(self, number: str, amount: int, paid_on: date) -> None:
        invoice = self.invoice(number)
        if amount <= 0:
            raise UserError("a payment must be more than zero")
        if amount > invoice.balance():
            raise UserError(f"only {format_money(invoice.balance())} is owed on {number}")
        invoice.payments.append(Payment(paid_on, amount))


def load(path: Path) -> Ledger:
    if not path.exists():
        return Ledger()
    data = json.loads(path.read_text(encoding="utf-8"))
    return Ledger(
        clients={raw["code"]: Client(**raw) for raw in data["clients"]},
        invoices={raw["number"]: _invoice(raw) for raw in data["invoices"]},
    )


def save(ledger: Ledger, path: Path) -> None:
    """Write beside the ledger and rename, so that a crash never leaves half a file."""
    data = {
        "clients": [asdict(client) for client in ledger.clients.values()],
        "invoices": [asdict(invoice) for invoice in ledger.in_order()],
    }
    draft = path.with_name(path.name + ".tmp")
    draft.write_text(json.dumps(data, indent=2, default=date.isoformat) + "\n", encoding="utf-8")
    draft.replace(path)


def _invoice(raw: dict[str, Any]) -> Invoice:
    return Invoice(
        number=raw["number"],
        client=raw["client"],
        issued=date.fromisoformat(raw["issued"]),
        lines=[Line(**line) for line in raw["lines"]],
        payments=[Payment(date.fromisoformat(item["paid_on"]), item["amount"]) for item in raw["payments"]],
    )

"""What the ledger holds, and the arithmetic of one invoice."""

from dataclasses import dataclass, field
from datetime import date

from invoicer.money import percent_of


@dataclass
class Client:
    code: str
    name: str
    terms_days: int


@dataclass
class Line:
    description: str
    quantity: int
    unit_price: int
    tax_rate: int

    @property
    def net(self) -> int:
        return self.quantity * self.unit_price


@dataclass
class Payment:
    paid_on: date
    amount: int


@dataclass
class Invoice:
    number: str
    client: str
    issued: date
    lines: list[Line]
    payments: list[Payment] = field(default_factory=list)

    def net_by_rate(self) -> dict[int, int]:
        nets: dict[int, int] = {}
        for line in self.lines:
            nets[line.tax_rate] = nets.get(line.tax_rate, 0) + line.net
        return dict(sorted(nets.items()))

    def tax_by_rate(self) -> dict[int, int]:
        return {rate: percent_of(net, rate) for rate, net in self.net_by_rate().items()}

    @property
    def total(self) -> int:
        return sum(self.net_by_rate().values()) + sum(self.tax_by_rate().values())

    def paid(self, as_of: date = date.max) -> int:
        return sum(payment.amount for payment in self.payments if payment.paid_on <= as_of)

    def balance(self, as_of: date = date.max) -> int:
        return self.total - self.paid(as_of)

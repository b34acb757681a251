"""The command line."""

import argparse
import sys
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from invoicer import UserError, reports
from invoicer.ledger import Ledger, load, save
from invoicer.models import Client, Line
from invoicer.money import parse_money

WRITERS = {"client", "create", "pay"}


def parse_line(text: str) -> Line:
    try:
        description, quantity, price, rate = text.rsplit(";", 3)
        line = Line(description.strip(), int(quantity), parse_money(price), int(rate))
    except ValueError:
        raise UserError(f"a line is description;quantity;price;rate, not {text}") from None
    if line.quantity < 1 or not 0 <= line.tax_rate <= 100:
        raise UserError(f"quantity or tax rate out of range: {text}")
    return line


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="invoicer")
    parser.add_argument("--ledger", type=Path, default=Path("ledger.json"))
    commands = parser.add_subparsers(dest="command", required=True)

    client = commands.add_parser("client", help="add or update a client")
    client.add_argument("code")
    client.add_argument("name")
    client.add_argument("--terms", type=int, default=30, help="days allowed for payment")

    create = commands.add_parser("create", help="issue an invoice")
    create.add_argument("client")
    create.add_argument("--date", type=date.fromisoformat, required=True)
    create.add_argument("--line", action="append", required=True)

    pay = commands.add_parser("pay", help="record a payment")
    pay.add_argument("number")
    pay.add_argument("amount")
    pay.add_argument("--date", type=date.fromisoformat, required=True)

    commands.add_parser("show", help="print an invoice").add_argument("number")
    commands.add_parser("list", help="list every invoice")
    commands.add_parser("statement", help="print a client's account").add_argument("client")

    aging = commands.add_parser("aging", help="what was owed, by how late")
    aging.add_argument("--as-of", type=date.fromisoformat, required=True)

    tax = commands.add_parser("tax", help="sales and tax in a period")
    tax.add_argument("--from", dest="first", type=date.fromisoformat, required=True)
    tax.add_argument("--to", dest="last", type=date.fromisoformat, required=True)
    return parser


def run(ledger: Ledger, args: argparse.Namespace) -> list[str]:
    match args.command:
        case "client":
            ledger.clients[args.code] = Client(args.code, args.name, args.terms)
            return []
        case "create":
            return [ledger.issue(args.client, args.date, [parse_line(text) for text in args.line]).number]
        case "pay":
            ledger.pay(args.number, parse_money(args.amount), args.date)
            return []
        case "show":
            return reports.show(ledger, args.number)
        case "list":
            return reports.listing(ledger)
        case "statement":
            return reports.statement(ledger, args.client)
        case "aging":
            return reports.aging(ledger, args.as_of)
        case "tax":
            return reports.tax_return(ledger, args.first, args.last)
    raise AssertionError(args.command)


def main(argv: Sequence[str] | None = None) -> int:
    args = make_parser().parse_args(argv)
    try:
        ledger = load(args.ledger)
        rows = run(ledger, args)
        if args.command in WRITERS:
            save(ledger, args.ledger)
    except UserError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    for row in rows:
        print(row)
    return 0

"""Invoices and payments in one JSON file."""


class UserError(Exception):
    """A request that cannot be carried out. The message is shown to the user."""

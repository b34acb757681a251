"""The log that PRIZEFIGHT_LOG names. It has a line for each retry, lost sandbox and wait for the budget."""

import logging
import os
from functools import cache

from arena.errors import UserError


@cache
def open_log() -> logging.Logger:
    """Each process opens the log by itself, so worker processes and a cluster's workers write to it too."""
    logger, path = logging.Logger("prizefight"), os.environ.get("PRIZEFIGHT_LOG")
    handler: logging.Handler = logging.NullHandler()
    try:
        if path:
            handler = logging.StreamHandler() if path == "-" else logging.FileHandler(path, encoding="utf-8")
    except OSError as error:
        raise UserError(
            f"PRIZEFIGHT_LOG: {path}: {error.strerror}. Name a file that can be written."
        ) from None
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    logger.addHandler(handler)
    return logger


def log(message: str) -> None:
    """A message may quote a provider or a sandbox, so line breaks and control characters are escaped."""
    open_log().info("".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in message))

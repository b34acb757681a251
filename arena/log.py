"""If PRIZEFIGHT_LOG is set, each retry, lost sandbox and wait for the budget is logged there."""

import logging
import os
from functools import cache

from arena.errors import UserError


@cache
def open_log() -> logging.Logger:
    """Opens the log once in each process, so that pool workers and cluster workers write to it too."""
    logger, path = logging.Logger("prizefight"), os.environ.get("PRIZEFIGHT_LOG")
    handler: logging.Handler = logging.NullHandler()
    try:
        if path:
            handler = logging.StreamHandler() if path == "-" else logging.FileHandler(path, encoding="utf-8")
    except OSError as error:
        raise UserError(f"PRIZEFIGHT_LOG: {path}: {error.strerror}. Name a writable file.") from None
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    logger.addHandler(handler)
    return logger


def log(message: str) -> None:
    """Logs one line. Control characters are escaped, as the message may quote a provider or a sandbox."""
    open_log().info("".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in message))

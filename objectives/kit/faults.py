"""The ways in which a bot can fail. The bot's process, its host and the referee all use these."""

FATAL = b"x"  # the tag of a reply that reports a FatalFault
STOP, WORKING = b"s", b"w"  # the tags that end a player's game, and that say it is still thinking
LOAD_SECONDS = 10
IDLE_FACTOR = 2  # a bot or a command may sleep or block for this many times its CPU limit
PACKAGES = ".packages"  # the folder of a bot that holds the packages which were installed for it


class Fault(Exception):
    """A bot failed to give a valid reply. The message says why, so no traceback is needed."""


class FatalFault(Fault):
    """The bot's process has ended, so it gives no more replies in this game."""

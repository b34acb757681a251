"""These are the faults that are not the entrant's. An entrant's own faults are results, not exceptions."""


class UserError(Exception):
    """The user's input is wrong. The message says where, and how to fix it."""


class BadKey(UserError):
    """A setting is wrong. The code that found this does not know which file the setting came from."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


class InfrastructureError(Exception):
    """A provider or a machine failed. The affected work stays unfinished and is never scored."""


class SandboxError(InfrastructureError):
    """A sandbox did not start, or was lost. The work may succeed in a new one."""


class DatabaseLost(InfrastructureError):
    """A transaction was cut off, and may or may not be stored. Trying again may succeed."""


class Paused(InfrastructureError):
    """The whole run has to stop. Running it again resumes it."""

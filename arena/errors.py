"""The faults that are not the entrant's. An entrant's own faults are results, never exceptions."""


class UserError(Exception):
    """Bad input. The message names the place and the cure."""


class BadKey(UserError):
    """A wrong setting, found by code that does not know which file it came from."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


class InfrastructureError(Exception):
    """A fault of a provider or a machine. The work it hit stays unfinished and is never scored."""


class SandboxError(InfrastructureError):
    """A sandbox did not start, or was lost. Another may do better."""


class DatabaseLost(InfrastructureError):
    """A transaction was cut off, and may or may not be stored. Another may do better."""


class Paused(InfrastructureError):
    """The whole run has to stop, and can go on when it is run again."""

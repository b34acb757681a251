"""A JSON service for booking meeting rooms."""


class ApiError(Exception):
    """Answered as {"error": message} with the given HTTP status."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status
        self.message = message

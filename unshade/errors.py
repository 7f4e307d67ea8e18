"""The one error that users are meant to see."""


class UnshadeError(ValueError):
    """Bad input or a missing piece. The message is one line: what is wrong, and what to do."""

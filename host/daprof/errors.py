"""The error that reaches users."""


class DaprofError(Exception):
    """A failure whose message, in one or two lines, names the cause and the remedy."""

"""The error that a build raises."""


class BuildError(Exception):
    """A program did not compile or link. The message gives the compiler's reason."""

"""The error that the simulators raise."""


class SimulatorError(Exception):
    """A simulator could not be installed or built. The message names the cause and the remedy."""

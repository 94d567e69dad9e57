"""The one error that the operator gets as a plain message instead of a traceback."""


class HostError(Exception):
    """A problem with this machine. The message names the cause and the next step."""

"""How a command reports to the shell and on standard error."""

import sys

INTERRUPTED = 130
BAD_INPUT = 2
RUN_FAILED = 125  # `run` passes the program's own status through, so it cannot use 2


def failure_status(command: str) -> int:
    return RUN_FAILED if command == "run" else BAD_INPUT


def say(message: str) -> None:
    from daprof.report.text import printable

    print("daprof: " + "\n".join(map(printable, message.split("\n"))), file=sys.stderr)

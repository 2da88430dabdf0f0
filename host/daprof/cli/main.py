"""The `daprof` command, and the one place where errors become messages."""

import gc
import os
import sys
from collections.abc import Sequence

from daprof.cli.arguments import parse
from daprof.cli.status import INTERRUPTED, failure_status, say
from daprof.errors import DaprofError
from daprof_sim.errors import SimulatorError


def main(argv: Sequence[str] | None = None) -> int:
    # numpy's linear algebra starts threads that daprof never uses.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # importing numba makes many objects and no garbage
    arguments = parse(sys.argv[1:] if argv is None else list(argv))
    try:
        status: int = arguments.main(arguments)
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (DaprofError, SimulatorError) as error:
        say(str(error))
    except OSError as error:
        say(": ".join(str(part) for part in (error.filename, error.strerror or error) if part))
    except KeyboardInterrupt:
        return INTERRUPTED
    return failure_status(arguments.command)

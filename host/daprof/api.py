"""What `import daprof` offers."""

import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

from daprof.capture.reader import Capture
from daprof.capture.sources import gather_sources
from daprof.capture.writer import append_sources
from daprof.errors import DaprofError
from daprof.output_file import replacing
from daprof.program.elf import Program
from daprof.settings import (
    DEFAULT_CLOCK_HZ,
    DEFAULT_COLLECT,
    Settings,
    Window,
    hardware_for,
    parse_collect,
)
from daprof.target.execution import Execution
from daprof.target.programs import find_program
from daprof.target.recording import Recording, record
from daprof.target.setup import address_in
from daprof.target.system import System
from daprof.target.waveform import Waveform
from daprof_hdl.config import Config


def open_capture(path: str | Path) -> Capture:
    return Capture.open(path)

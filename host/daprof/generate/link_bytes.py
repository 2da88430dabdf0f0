"""Makes a capture from the bytes that a user collected from the block."""

import mmap
import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from daprof.capture.contents import Description, Outcome
from daprof.capture.packets import read_packets
from daprof.capture.reader import Capture
from daprof.capture.writer import CaptureWriter
from daprof.errors import DaprofError
from daprof.generate.presets import config_with_id
from daprof.generate.setup_table import as_linked
from daprof.generate.writes import labelled_settings, prepare_block
from daprof.output_file import replacing
from daprof.program.elf import Program
from daprof.settings import Window
from daprof_hdl.ip.address_map import BANNER_BYTES, Banner
from daprof_hdl.packets import FLAG, PacketKind

_CHUNK = 1 << 20


def _first_bytes(kind: int) -> bytes:
    return b"[%s]" % re.escape(bytes(range(kind, 256, 16)))


# A banner, or what may be a summary. The FLAG after either can be the next one's first.
_BOUNDARY = re.compile(
    rb"%c(?:(%s{%d})|(%s[^%c]{1,256}))(?=%c)"
    % (FLAG, _first_bytes(0), BANNER_BYTES, _first_bytes(PacketKind.SUMMARY.value), FLAG, FLAG)
)


class _Recording(NamedTuple):
    banner: bytes | None  # None if it was lost
    start: int
    end: int


def _recordings(data: mmap.mmap) -> list[_Recording]:
    """Each runs from a banner to a summary, or else to the next banner."""
    found: list[_Recording] = []
    running = False
    for boundary in _BOUNDARY.finditer(data):
        banner, summary = boundary.groups()
        if summary and not any(read_packets([summary + bytes([FLAG])])):
            continue
        if running:
            found[-1] = found[-1]._replace(
                end=(boundary.end() + 1) if summary else boundary.start()
            )
        if banner or not running:
            found.append(_Recording(banner, boundary.end() + 1, len(data)))
        running = bool(banner)
    return found


def make_capture(
    path: Path,
    program: Program,
    output: Path,
    *,
    number: int | None,
    window: Window | None,
    clock_hz: int,
) -> tuple[Capture, int]:
    """The capture of recording `number`, from 1, or of the last; and how many the file holds."""
    if not path.is_file() or not path.stat().st_size:
        raise DaprofError(f"{path} is missing or empty. Save the block's bytes in it.")
    with path.open("rb") as raw, mmap.mmap(raw.fileno(), 0, access=mmap.ACCESS_READ) as data:
        recordings = _recordings(data)
        recording = _choose(recordings, number, path)
        program = as_linked(program)
        description = _describe(recording, program, path, window, clock_hz)
        with replacing(output) as file:
            writer = CaptureWriter(file, description, program.data)
            for at in range(recording.start, recording.end, _CHUNK):
                writer.write(data[at : min(at + _CHUNK, recording.end)])
            writer.end(Outcome(reason="finished", exit_status=None, message=None))
            capture = Capture(file, str(path))
            capture.profile()  # bytes that give no profile replace no file
    return capture, len(recordings)


def _choose(recordings: list[_Recording], number: int | None, path: Path) -> _Recording:
    if not recordings:
        raise DaprofError(
            f"{path} holds no recording. Save the block's bytes as they come, in binary, "
            "from before ARM."
        )
    if number and number > len(recordings):
        raise DaprofError(f"{path} has no recording {number}. Its last is {len(recordings)}.")
    return recordings[(number or 0) - 1]


def _describe(
    recording: _Recording, program: Program, path: Path, window: Window | None, clock_hz: int
) -> Description:
    if not recording.banner:
        raise DaprofError(
            f"The start of the recording in {path} is lost or damaged. "
            "Collect from before ARM, or choose another with --recording."
        )
    banner = Banner.from_bits(sum(byte >> 4 << 4 * n for n, byte in enumerate(recording.banner)))
    settings = labelled_settings(banner.label, config_with_id(banner.hardware, str(path)), window)
    if not settings.collect:
        raise DaprofError(
            f"{path} was recorded with no label. Make all of the writes from `daprof ip writes`."
        )
    setup = prepare_block(program, settings)
    if setup.label != banner.label:
        raise DaprofError(
            f"{path} was not recorded with the writes for {program.name} and this block. "
            "Give the ELF that they were made from, and check their --preset and window."
        )
    return Description(
        program=program.name,
        arguments=[],
        settings=replace(settings, clock_hz=clock_hz),
        loops=setup.loops,
    )

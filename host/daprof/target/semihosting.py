"""The host's side of "Semihosting for AArch32 and AArch64", version 2, for 32-bit programs.

Nothing that a program learns here depends on the host's time or terminal, so runs repeat exactly.
"""

import errno
import io
import itertools
import os
import struct
from collections.abc import Callable, Sequence
from dataclasses import astuple
from pathlib import Path
from typing import BinaryIO

from daprof.errors import DaprofError
from daprof.program.elf import Program
from daprof.target.files import Folder
from daprof.target.interface import Halted
from daprof.target.system import FreeMemory

APPLICATION_EXIT = 0x20026
FEATURES = b"SHFB\x03"  # SYS_EXIT_EXTENDED; standard error apart from standard output
MODES = ("r", "r+", "w", "w+", "a", "a+")  # each twice: as text, then as binary
EPOCH = 946_684_800  # every run starts on 1 January 2000
MAX_OPEN_FILES = 256
MAX_NAME = 4096
FIRST_FILE = 4  # the console's streams are always handles 1 to 3


class CallError(DaprofError):
    """A call that cannot be answered, so that the program cannot go on."""


def command_line(program: Program, arguments: Sequence[str]) -> bytes:
    """The one string that the program's start-up code splits into `argv`."""
    # picolibc's start-up code supplies argv[0] itself, under this name, and knows no quotes.
    picolibc = any(b"program-name\0" in segment.data for segment in program.segments) and (
        not program.symbol_table.symbols or b"sys_semihost_get_cmdline\0" in program.data
    )
    words = [] if picolibc else ["program"]  # so that renaming the file changes no cycle
    for word in arguments:
        if not word or " " in word or (word[0] in "\"'" and not picolibc):
            quote = next((quote for quote in "\"'" if quote not in word), None)
            if picolibc or not quote:
                raise DaprofError(
                    f"The start-up code of {program.name} cannot receive {word!r} as one "
                    "argument. Pass it in a file or on standard input."
                )
            word = quote + word + quote
        words.append(word)
    return os.fsencode(" ".join(words))


class Semihosting:
    """Answers one program's calls. `exit_status` is None until it has exited.

    `on_write` hears the cycle, address and size of each write to the program's memory. A
    host that takes over at a later `start_cycle` gives out other handles than the one before it.
    """

    def __init__(
        self,
        command_line: bytes,
        free_memory: FreeMemory,
        *,
        files: Path | None,
        clock_hz: int,
        stdin: BinaryIO,
        stdout: BinaryIO,
        stderr: BinaryIO,
        on_write: Callable[[int, int, int], None] | None = None,
        start_cycle: int = 0,
    ) -> None:
        self.exit_status: int | None = None
        self.exit_reason = APPLICATION_EXIT
        self.folder = Folder(files)
        self._command_line = command_line
        self._free_memory = free_memory
        self._clock_hz = clock_hz
        self._console = (stdin, stdout, stderr)
        self._open_files: dict[int, BinaryIO] = {}
        self._first_file = FIRST_FILE + start_cycle % (1 << 22) * MAX_OPEN_FILES
        self._on_write = on_write
        self._errno = 0
        self._cycles = 0
        # Each takes the call, and returns the value for r0, or None to leave r0 alone.
        self._operations: dict[int, Callable[[_Call], int | None]] = {
            0x01: self._open,
            0x02: self._close,
            0x03: lambda call: self.show(call.core.read(call.parameter, 1)),  # WRITEC
            0x04: lambda call: self.show(call.string()),  # WRITE0
            0x05: self._write,
            0x06: self._read,
            0x07: lambda call: next(iter(stdin.read(1)), -1),  # READC
            0x08: lambda call: call.words(1)[0] >> 31,  # ISERROR
            0x09: lambda call: int(self._file(*call.words(1)) in self._console),  # ISTTY
            0x0A: self._seek,
            0x0C: self._length,
            0x0D: self._temporary_name,
            0x0E: self._remove,
            0x0F: self._rename,
            0x10: lambda call: self._cycles * 100 // clock_hz,  # CLOCK
            0x11: lambda call: EPOCH + self._cycles // clock_hz,  # TIME
            0x12: self._system,
            0x13: lambda call: self._errno,  # ERRNO
            0x15: self._get_command_line,
            0x16: self._heap_info,
            0x18: lambda call: self._exit(call.parameter, 0),  # EXIT
            0x20: lambda call: self._exit(*call.words(2)),  # EXIT_EXTENDED
            0x30: self._elapsed,
            0x31: lambda call: clock_hz,  # TICKFREQ
        }

    def serve(self, core: Halted, cycles: int) -> None:
        """Answer the call at which `core` has halted, `cycles` into its run."""
        self._cycles = cycles
        number = core.register(0)
        if number not in self._operations:
            raise CallError(f"Semihosting has no operation {number:#x}. Check r0 at the call.")
        try:
            result = self._operations[number](_Call(core))
        except IndexError:
            raise CallError(
                f"Semihosting operation {number:#x} was given an address with no memory. "
                "Check the pointers and lengths that it is passed."
            ) from None
        except OSError as error:
            result = self._fail(error)
        if result is not None:
            core.set_register(0, result & 0xFFFF_FFFF)

    def show(self, data: bytes, stream: BinaryIO | None = None) -> None:
        """Write to standard output, or to another stream of the console."""
        stream = stream or self._console[1]
        try:
            stream.write(data)
            stream.flush()
        except OSError as error:
            raise CallError(f"Cannot write the program's output: {error.strerror}.") from None

    def close(self) -> None:
        while self._open_files:
            self._release(next(iter(self._open_files)))

    def _store(self, call: "_Call", address: int, data: bytes) -> None:
        call.core.write(address, data)
        if self._on_write:
            self._on_write(self._cycles, address, len(data))

    def _fail(self, error: OSError) -> int:
        # C libraries agree on the numbers up to ERANGE. Python gives none for a wrong file mode.
        number = error.errno or errno.EBADF
        self._errno = number if number <= errno.ERANGE else errno.EIO
        return -1

    def _file(self, handle: int) -> BinaryIO:
        if 0 < handle < FIRST_FILE:
            return self._console[handle - 1]
        if handle not in self._open_files:
            raise OSError(errno.EBADF, "not open")
        return self._open_files[handle]

    def _release(self, handle: int) -> None:
        file = self._file(handle)
        if self._open_files.pop(handle, None):
            file.close()

    def _open(self, call: "_Call") -> int:
        address, mode, length = call.words(3)
        name = call.name(address, length)
        if mode >= 2 * len(MODES):
            raise OSError(errno.EINVAL, "no such mode")
        if name == b":tt":
            return 1 + mode // 4
        if len(self._open_files) >= MAX_OPEN_FILES:
            raise OSError(errno.EMFILE, "too many open files")
        file: BinaryIO
        if name == b":semihosting-features":
            if mode > 1:
                raise OSError(errno.EACCES, "read-only")
            file = io.BytesIO(FEATURES)
        else:
            file = self.folder.open(name, MODES[mode // 2])
        handle = next(h for h in itertools.count(self._first_file) if h not in self._open_files)
        self._open_files[handle] = file
        return handle

    def _close(self, call: "_Call") -> int:
        self._release(*call.words(1))
        return 0

    # A transfer returns the number of bytes that it did not move, also when it fails.

    def _write(self, call: "_Call") -> int:
        handle, address, length = call.words(3)
        data = call.core.read(address, length) if length else b""
        try:
            file = self._file(handle)
            if file in self._console[1:]:
                self.show(data, file)
                return 0
            return length - file.write(data)
        except OSError as error:
            self._fail(error)
            return length

    def _read(self, call: "_Call") -> int:
        handle, address, length = call.words(3)
        try:
            file = self._file(handle)
            # By lines, input arrives in the same pieces from a terminal, a pipe or a file.
            data = file.readline(length) if file in self._console else file.read(length)
        except OSError as error:
            self._fail(error)
            return length
        if data:
            self._store(call, address, data)
        return length - len(data)

    def _seek(self, call: "_Call") -> int:
        handle, position = call.words(2)
        file = self._file(handle)
        if file in self._console:
            raise OSError(errno.ESPIPE, "the console has no position")
        file.seek(position)
        return 0

    def _length(self, call: "_Call") -> int:
        file = self._file(*call.words(1))
        if file in self._console:
            return 0
        position, length = file.tell(), file.seek(0, os.SEEK_END)
        file.seek(position)
        if length >> 31:
            raise OSError(errno.EFBIG, "too long for 32 bits")
        return length

    def _temporary_name(self, call: "_Call") -> int:
        address, identifier, size = call.words(3)
        name = f"daprof-{identifier & 0xFF:02x}.tmp\0".encode()
        if len(name) > size:
            return -1
        self._store(call, address, name)
        return 0

    def _remove(self, call: "_Call") -> int:
        self.folder.remove(call.name(*call.words(2)))
        return 0

    def _rename(self, call: "_Call") -> int:
        words = call.words(4)
        self.folder.rename(call.name(*words[:2]), call.name(*words[2:]))
        return 0

    def _system(self, call: "_Call") -> int:
        raise OSError(errno.EPERM, "a program never runs the host's commands")

    def _get_command_line(self, call: "_Call") -> int:
        address, size = call.words(2)
        length = len(self._command_line)
        if length >= size:  # C libraries ignore a failure, and would run with no arguments
            raise CallError(
                f"The command line takes {length + 1} bytes, and the program's start-up code has "
                f"room for {size}. Shorten the arguments."
            )
        self._store(call, address, self._command_line + b"\0")
        self._store(call, call.parameter + 4, struct.pack("<I", length))
        return 0

    def _heap_info(self, call: "_Call") -> None:
        self._store(call, call.words(1)[0], struct.pack("<4I", *astuple(self._free_memory)))

    def _elapsed(self, call: "_Call") -> int:
        self._store(call, call.parameter, struct.pack("<Q", self._cycles))
        return 0

    def _exit(self, reason: int, status: int) -> None:
        self.exit_reason = reason
        self.exit_status = status & 0xFF if reason == APPLICATION_EXIT else 1


class _Call:
    """The parameters of one call: r1 is a value, or points to a block of words."""

    def __init__(self, core: Halted) -> None:
        self.core = core
        self.parameter = core.register(1)

    def words(self, count: int) -> tuple[int, ...]:
        return struct.unpack(f"<{count}I", self.core.read(self.parameter, 4 * count))

    def name(self, address: int, length: int) -> bytes:
        if length > MAX_NAME:
            raise OSError(errno.EINVAL, "name too long")
        return self.core.read(address, length) if length else b""

    def string(self) -> bytes:
        each = (self.core.read(address, 1) for address in itertools.count(self.parameter))
        return b"".join(itertools.takewhile(lambda byte: byte != b"\0", each))

import errno
import io
import os
import struct

import pytest

from daprof.errors import DaprofError
from daprof.target.semihosting import FIRST_FILE, MAX_OPEN_FILES, Semihosting
from daprof.target.system import FreeMemory
from daprof_firmware.toolchain import PICOLIBC, RUNTIME
from tests.support.programs import build_text
from tests.support.simulate import simulate

OPEN, CLOSE, WRITEC, WRITE0, WRITE, READ, READC, ISERROR, ISTTY, SEEK = range(1, 11)
FLEN, TMPNAM, REMOVE, RENAME, CLOCK, TIME, SYSTEM, ERRNO = range(0xC, 0x14)
EXIT, EXIT_EXTENDED, ELAPSED, TICKFREQ = 0x18, 0x20, 0x30, 0x31
BLOCK, BUFFER = 0x100, 0x200
ECHO = """#include <stdio.h>
int main(int argc, char **argv) { for (int i = 1; i < argc; i++) printf("[%s]", argv[i]); }"""


class Caller:
    """A core that only makes calls. A bytes parameter is passed by address."""

    def __init__(self, files=None, stdin=b""):
        self.memory, self.registers = bytearray(0x4000), [0, 0]
        self.stdout, self.stderr = io.BytesIO(), io.BytesIO()
        streams = {"stdin": io.BytesIO(stdin), "stdout": self.stdout, "stderr": self.stderr}
        self.host = Semihosting(b"", FreeMemory(0, 0, 0, 0), files=files, clock_hz=1000, **streams)
        self.register, self.set_register = self.registers.__getitem__, self.registers.__setitem__

    def read(self, address, size):
        return bytes(self.memory[address : address + size])

    def write(self, address, data):
        self.memory[address : address + len(data)] = data

    def call(self, operation, *parameters, r1=BLOCK, cycles=0):
        for number, value in enumerate(parameters):
            if isinstance(value, bytes):
                self.write(0x1000 + 0x800 * number, value + b"\0")
                value = 0x1000 + 0x800 * number
            self.write(BLOCK + 4 * number, struct.pack("<I", value))
        self.registers[:] = operation, r1
        self.host.serve(self, cycles)
        return (self.registers[0] ^ 1 << 31) - (1 << 31)

    def named(self, operation, *names):
        names = [os.fsencode(name) for name in names]
        return self.call(operation, *(value for name in names for value in (name, len(name))))

    def open(self, name, mode=0):
        return self.call(OPEN, os.fsencode(name), mode, len(os.fsencode(name)))


@pytest.fixture
def caller(tmp_path):
    (tmp_path / "files/sub").mkdir(parents=True)
    (tmp_path / "files/data").write_text("0123456789")
    caller = Caller(tmp_path / "files", b"ab\ncd")
    yield caller
    caller.host.close()


def test_transfers_return_what_was_not_moved(caller):
    file = caller.open("sub/../data")
    assert (caller.call(FLEN, file), caller.call(ISTTY, file)) == (10, 0)
    assert caller.call(SEEK, file, 6) == 0
    assert caller.call(READ, file, BUFFER, 10) == 6
    assert caller.read(BUFFER, 5) == b"6789\0"
    assert caller.call(READ, file, BUFFER, 10) == 10
    assert (caller.call(WRITE, file, b"xyz", 3), caller.call(ERRNO)) == (3, errno.EBADF)
    assert [caller.call(CLOSE, file) for _ in range(2)] == [0, -1]
    assert [caller.call(ISERROR, status) for status in (0xFFFF_FFFF, 3)] == [1, 0]


@pytest.mark.parametrize(
    ("mode", "result"),
    [
        (0, "0123456789"),
        (3, "x123456789"),
        (4, "x"),
        (7, "x"),
        (8, "0123456789x"),
        (11, "0123456789x"),
    ],
)
def test_open_modes(caller, tmp_path, mode, result):
    caller.call(WRITE, caller.open("data", mode), b"x", 1)
    assert (tmp_path / "files/data").read_text() == result


def test_the_console(caller):
    stdin, stdout, stderr = (caller.open(":tt", mode) for mode in (0, 4, 8))
    assert caller.call(ISTTY, stdout) == 1
    assert caller.call(READ, stdin, BUFFER, 10) == 7
    assert [caller.call(READC) for _ in range(3)] == [*b"cd", -1]
    caller.call(WRITE, stdout, b"out", 3)
    caller.call(WRITE, stderr, b"err", 3)
    caller.call(WRITEC, r1=BUFFER)
    caller.call(WRITE0, r1=BUFFER)
    assert caller.call(CLOSE, stdout) == 0
    assert (caller.stdout.getvalue(), caller.stderr.getvalue()) == (b"outaab\n", b"err")


def test_the_clock_counts_cycles(caller):
    assert caller.call(TICKFREQ) == 1000
    assert caller.call(CLOCK, cycles=2500) == 250
    assert caller.call(TIME, cycles=2500) - caller.call(TIME) == 2
    assert caller.call(ELAPSED, cycles=5 << 32) == 0
    assert caller.read(BLOCK, 8) == struct.pack("<Q", 5 << 32)


@pytest.mark.parametrize(
    ("call", "status"),
    [
        (lambda c: c.call(EXIT, r1=0x20026), 0),
        (lambda c: c.call(EXIT, r1=0x20023), 1),
        (lambda c: c.call(EXIT_EXTENDED, 0x20026, 0xFFFF_FFFF), 255),
        (lambda c: c.call(EXIT_EXTENDED, 0x20023, 0), 1),
    ],
)
def test_exit_status(caller, call, status):
    call(caller)
    assert caller.host.exit_status == status


def test_names_inside_the_folder_work(caller, tmp_path):
    files = tmp_path / "files"
    (files / "alias").symlink_to("data")
    assert caller.open("alias") > 0
    assert caller.open(files / "data") > 0
    assert caller.named(REMOVE, "alias") == 0
    assert caller.named(RENAME, "data", "sub/moved") == 0
    assert sorted(path.name for path in files.rglob("*")) == ["moved", "sub"]
    assert (caller.open("data"), caller.call(ERRNO)) == (-1, errno.ENOENT)
    assert (caller.open("sub"), caller.call(ERRNO)) == (-1, errno.EISDIR)
    assert caller.call(TMPNAM, BUFFER, 3, 64) == 0
    assert caller.open(caller.read(BUFFER, 64).rstrip(b"\0"), 4) > 0
    assert not caller.host.folder.refusal


@pytest.mark.parametrize(
    "name",
    [
        "../files-2/kept",
        "sub/../../files-2/kept",
        "{}/kept",
        "link",
        "door/kept",
        "door/new",
        "dangling",
    ],
)
def test_nothing_outside_the_folder_is_reached(caller, tmp_path, name):
    outside = tmp_path / "files-2"
    outside.mkdir()
    (outside / "kept").write_text("kept")
    for link, target in {"link": "kept", "door": ".", "dangling": "new"}.items():
        (tmp_path / "files" / link).symlink_to(outside / target)
    name = name.format(outside)
    results = [caller.open(name, mode) for mode in range(12)]
    results += [caller.named(RENAME, name, "taken"), caller.named(RENAME, "data", name)]
    assert {*results, caller.named(REMOVE, name)} == {-1}
    assert caller.call(ERRNO) == errno.EACCES
    assert {path.name: path.read_text() for path in outside.iterdir()} == {"kept": "kept"}
    assert "not inside the folder" in caller.host.folder.refusal


def test_the_folder_itself_cannot_be_moved_and_a_pipe_does_not_block(caller, tmp_path):
    os.mkfifo(tmp_path / "files/pipe")
    assert caller.open("pipe") == caller.named(RENAME, ".", "sub/x") == -1


def test_commands_never_run(caller, tmp_path):
    assert caller.named(SYSTEM, f"touch {tmp_path}/ran") == -1
    assert not (tmp_path / "ran").exists()


def test_open_files_are_limited(caller):
    assert min(caller.open("data") for _ in range(MAX_OPEN_FILES)) == FIRST_FILE
    assert (caller.open("data"), caller.call(ERRNO)) == (-1, errno.EMFILE)


def test_without_a_folder_no_file_opens_and_the_user_is_told(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = '#include <stdio.h>\nint main(void) { return !fopen("log.txt", "w"); }'
    ending = simulate(build_text(text)).ending
    assert ending.exit_status == 1
    assert "'log.txt'. Give it a folder with --files DIR" in ending.message
    assert not list(tmp_path.iterdir())
    with pytest.raises(DaprofError, match="--files needs a folder"):
        Caller(tmp_path / "gone")


def test_newlib_receives_arguments_whole_or_not_at_all():
    words = ["a b", "", "it's", '"quoted"', "é"]
    assert simulate(build_text(ECHO), words).stdout.decode() == "".join(f"[{w}]" for w in words)
    assert "Shorten the arguments" in simulate(build_text(ECHO), ["x" * 300]).ending.message
    with pytest.raises(DaprofError, match="cannot receive"):
        simulate(build_text(ECHO), ["both ' and \""])


def test_picolibc_with_its_own_start_up_code_and_semihosting():
    root, stdio = PICOLIBC.parent, PICOLIBC / "libc/tinystdio"
    calls = "exit exit_extended feature open close read flen get_cmdline putc getc"
    sources = [root / f"semihost/sys_{name}.c" for name in calls.split()]
    sources += [root / "semihost/exit.c", root / "semihost/iob.c", stdio / "puts.c"]
    sources += [
        *(root / "semihost/machine/arm").glob("*.[cS]"),
        root / "picocrt/machine/arm/crt0.c",
    ]
    folders = [RUNTIME / "include", stdio, PICOLIBC / "libc/include", root / "semihost"]
    flags = [*(f"-I{folder}" for folder in folders), "-DCRT0_SEMIHOST", "-DCONSTRUCTORS=0"]
    flags += ["-Wl,--defsym=printf=0"]  # only its fault handlers print
    script = """ENTRY(_start) SECTIONS {
        . = 0x10000000; .text : { *(.text* .rodata*) } .data : { *(.data* .bss*) }
        __data_start = 0; __data_source = 0; __data_size = 0; __bss_start = 0; __bss_size = 0;
        __stack = 0x20008000; }"""
    text = """#include <stdio.h>
        #include <unistd.h>
        int main(int argc, char **argv) { while (*++argv) puts(*argv); _exit(40 + argc); }"""
    path = build_text(text, bare=True, script=script, flags=[*flags, *map(str, sources), "-lc"])
    run = simulate(path, ["one", "two"])
    assert (run.ending.exit_status, run.stdout) == (43, b"one\ntwo\n")

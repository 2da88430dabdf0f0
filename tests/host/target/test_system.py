"""Memory maps: the default one, and those of `--soc` files."""

import pytest

from daprof.errors import DaprofError
from daprof.program.elf import Program
from daprof.target.system import System
from daprof_firmware.build import build_workload
from daprof_hdl.retire import Cause
from daprof_sim.records import column
from daprof_sim.soc import Region, Stub
from tests.support.programs import build_text
from tests.support.simulate import simulate

HELLO = """#include <stdio.h>
#include <stdlib.h>
int main(void) { char *text = malloc(1 << 20); sprintf(text, "%d", 6 * 7); puts(text); }"""

# Runs from flash, and copies its data and one function to RAM.
SCRIPT = """
MEMORY { flash : ORIGIN = 0x08004000, LENGTH = 32K  ram : ORIGIN = 0x20000000, LENGTH = 8K }
_estack = 0x70000000;
SECTIONS {
    .text : { *(.text* .rodata*) } > flash
    .data : { data = .; *(.fast .data*) data_end = .; } > ram AT > flash
    source = LOADADDR(.data);
}"""
ROM = """
extern char data[], data_end[], source[];
volatile int value = 'a';
__attribute__((section(".fast"), noinline)) void in_ram(void) { value++; BODY; }
void _start(void) {
    *(volatile int *)0xf0001000 = '0' + value;
    for (volatile char *to = data, *from = source; to < data_end;) *to++ = *from++;
    in_ram();
    *(volatile int *)0xf0001000 = value;
    for (;;);
}"""
BOARD = """
[[memory]]
name = "flash"
base = 0x0800_0000
size = "64K"
writable = false
cached = false
wait_states = 7

[[memory]]
base = 0x2000_0000
size = 8192
"""
STUB = "[[stub]]\nbase = 0x40000000\nsize = 0x100\nvalues = [0, 0, 0, 0x80]\n"


def rom(body=""):
    return build_text(ROM.replace("BODY", body), bare=True, script=SCRIPT)


@pytest.fixture
def soc(tmp_path):
    def write(text):
        (tmp_path / "soc.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / "soc.toml"

    return write


@pytest.mark.parametrize("address", [0, 0x1230, 0x3FF_F000, 0x8000_0000, 0xF000_0000, 0xFFC0_0000])
def test_any_link_address_gets_a_stack_and_a_heap(address):
    page = address & ~0xFFF
    flags = [f"-Wl,-Ttext-segment={page:#x},--section-start=.init={address:#x}"]
    run = simulate(build_text(HELLO, flags=flags))
    assert (run.ending.exit_status, run.stdout) == (0, b"42\n")
    assert run.pcs.min() == address


def test_segments_load_at_their_load_address_and_are_named_by_where_they_run():
    run = simulate(rom())
    assert run.stdout == b"0b"  # RAM is empty until the program has copied its data
    in_ram = run.pcs[run.pcs >> 28 == 2]
    assert {run.program.symbols.function_at(int(pc)).name for pc in in_ram} == {"in_ram"}


def test_the_default_covers_a_stack_that_only_the_linker_script_names():
    run = simulate(rom('__asm__("ldr r0, =_estack; str r0, [r0, #-4]" ::: "r0")'))
    assert run.ending.reason == "stuck"


def test_the_elf_header_in_the_first_segment_needs_no_memory(soc):
    flags = ["-Wl,-zmax-page-size=0x10000,-Ttext=0x8000"]
    path = build_text("void _start(void) { *(volatile int *)8; }", bare=True, flags=flags)
    assert Program.load(path).segments[0].address == 0
    for board in (None, soc("[[memory]]\nbase = 0x8000\nsize = 0x20000")):
        assert "null pointer" in simulate(path, soc=board).ending.message


def test_a_workload_runs_in_256_kb(soc):
    run = simulate(build_workload("jpeg"), [1], soc=soc('[[memory]]\nbase = 0\nsize = "256 KB"'))
    assert run.ending.exit_status == 0


def test_wait_states_cost_cycles(soc):
    fetch_stalls = [
        (column(simulate(rom(), soc=soc(text)).cycles, "cause") == Cause.FETCH.value).sum()
        for text in (BOARD.replace("= 7", "= 0"), BOARD)
    ]
    assert fetch_stalls[1] > 3 * fetch_stalls[0]


@pytest.mark.parametrize("memory", ["", BOARD], ids=["default memory", "given memory"])
def test_firmware_polls_a_stub(soc, memory):
    path = rom("while (!(*(volatile int *)0x40000010 & 0x80)) value++")
    assert "accesses 0x40000010" in simulate(path).ending.message
    run = simulate(path, soc=soc(memory + STUB))
    assert (run.ending.reason, run.stdout) == ("stuck", b"0e")


def test_a_write_to_flash_is_named(soc):
    run = simulate(rom("*(volatile int *)0x08000010 = 1"), soc=soc(BOARD))
    assert "in in_ram, the program writes to 0x8000010, which is read-only" in run.ending.message


def test_every_setting_arrives_however_the_file_is_saved(soc):
    text = 'instruction_cache = "4 KiB"\ndata_cache = 512\nperipheral_base = "0xE0000000"\n'
    text += BOARD + "burst_wait_states = 1\n" + STUB + "wait_states = 2\n"
    expected = System(
        regions=[
            Region(0x0800_0000, 65536, wait_states=7, cached=False, writable=False),
            Region(0x2000_0000, 8192, burst_wait_states=1),
        ],
        stubs=[Stub(0x4000_0000, 256, (0, 0, 0, 128), wait_states=2)],
        instruction_cache=4096,
        data_cache=512,
        peripheral_base=0xE000_0000,
    )
    for saved in (text, text.replace("\n", "\r\n").encode("utf-8-sig")):
        assert System.load(soc(saved), Program.load(rom())) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[memory]]\nbase = 0\nsize = 64K", r"not valid TOML.*line 3"),
        ("[[memory]]\nbase = 0", r"\[\[memory\]\] 1: size is missing"),
        (BOARD.replace("wait_states", "waitstates"), r"'flash'.*Did you mean wait_states\?"),
        (BOARD + "data_cache = 512", "Move it above the first table"),
        (BOARD.replace("memory", "memories"), r"Did you mean memory\?"),
        (BOARD.replace("8192", "8191"), "size is 8191. It must be a multiple of 4"),
        (BOARD.replace("= 7", "= -1"), "wait_states is -1"),
        (BOARD.replace("= 7", "= true"), "wait_states is True"),
        (BOARD.replace("false", '"no"'), "true or false"),
        (BOARD.replace("8192", '"4G"'), "ends past 0xffffffff"),
        (BOARD.replace("0x2000_0000", "0x0800_1000"), r"overlaps \[\[memory\]\] 2 at 0x8001000"),
        (BOARD.replace("0x2000_0000", "0x3000_0000"), "needs memory from 0x20000000"),
        ("peripheral_base = 0x20000000\n" + BOARD, "overlaps"),
        ("peripheral_base = 0x20000000", "needs memory from 0x20000000"),
        (STUB + STUB, r"\[\[stub\]\] 1 overlaps \[\[stub\]\] 2"),
        (STUB.replace("0, 0, 0, 0x80", ""), r"values is \[\]"),
        ("data_cache = 3000", "power of two"),
        ("# later", "sets nothing"),
        ("memory = 5", "must be a table"),
        ("a = " + "[" * 5000, "nests too deeply"),
        (BOARD.encode("utf-16"), "Save it as UTF-8"),
        ("#" * (2 << 20), "over 1 MB"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_a_bad_file_gets_a_short_message(soc, text, message):
    with pytest.raises(DaprofError, match=message) as caught:
        System.load(soc(text), Program.load(rom()))
    assert "soc.toml" in str(caught.value)
    assert len(str(caught.value).splitlines()) <= 2


def test_a_missing_file(tmp_path):
    with pytest.raises(DaprofError, match="No such file"):
        System.load(tmp_path / "gone.toml", Program.load(rom()))

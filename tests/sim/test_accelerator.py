"""Accelerators on the simulated system's bus: the tutorial's, and one that writes."""

import io
import zlib

import pytest
from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from daprof.api import run
from daprof.errors import DaprofError
from daprof_hdl.soc.bus import SystemBus
from daprof_sim.errors import SimulatorError
from tests.support.programs import build_text

CRC = """[[accelerator]]
design = "daprof_hdl.example.crc:CrcAccelerator"
base = 0x3000000
size = 12
"""
PRELUDE = """#include <stdio.h>
volatile unsigned *const unit = (unsigned *)0x3000000, *const timer = (unsigned *)0xf0000000;
__attribute__((noipa)) unsigned crc(const void *data, int length) {
    unit[0] = ~0u, unit[1] = (unsigned)data, unit[2] = length;
    return ~unit[0];
}
"""


class Stamper(wiring.Component):
    """Stores its count of cycles at the address written to it. A read tells if that failed."""

    registers: In(SystemBus)
    memory: Out(SystemBus)

    def elaborate(self, platform):
        m, registers, memory, failed = Module(), self.registers, self.memory, Signal()
        m.d.sync += memory.write_data.eq(memory.write_data + 1)
        m.d.comb += [memory.lanes.eq(15), registers.read_data.eq(failed)]
        m.d.comb += registers.ack.eq(registers.valid & ~memory.valid)
        with m.If(registers.ack & registers.lanes.any()):
            m.d.sync += [memory.valid.eq(1), memory.address.eq(registers.write_data)]
        with m.If(memory.ack):
            m.d.sync += [memory.valid.eq(0), failed.eq(memory.error)]
        return m


@pytest.fixture
def printed(tmp_path):
    def printed(body, soc=CRC):
        (tmp_path / "soc.toml").write_text(soc)
        elf, out = build_text(f"{PRELUDE}int main(void) {{ {body} return 0; }}"), io.BytesIO()
        run(elf, soc=tmp_path / "soc.toml", collect="loops", stdout=out)
        return [int(word) for word in out.getvalue().split()]

    return printed


def test_the_crc_is_zlibs_at_every_alignment_and_length(printed):
    body = """static unsigned char data[16];
        for (int i = 0; i < 16; i++) data[i] = 201 * i + 7;
        for (int at = 0; at < 4; at++)
            for (int n = 0; n < 10; n++) printf("%u ", crc(data + at, n));"""
    data = bytes((201 * i + 7) % 256 for i in range(16))
    assert printed(body) == [zlib.crc32(data[at : at + n]) for at in range(4) for n in range(10)]


def test_a_word_takes_its_fetch_and_four_cycles(printed):
    body = """static int data[200]; unsigned took[3];
        timer[0] = ~0u, timer[2] = 1;
        for (volatile int i = 0; i < 3; i++) {
            unsigned start = timer[1];
            crc(data, 400 * i);
            took[i] = start - timer[1];
        }
        printf("%u", took[2] - took[1]);"""
    assert printed(body) == [100 * (5 + 4)]


def test_a_fetch_from_nowhere_faults(printed):
    with pytest.raises(DaprofError, match="0x3000000"):
        printed("crc((void *)0x70000000, 4);")


def test_two_units_work_together_and_one_writes_memory(printed):
    soc = f"""{CRC}
        [[accelerator]]
        design = "tests.sim.test_accelerator:Stamper"
        base = 0x3000100
        size = 4
        [[memory]]
        base = 0
        size = "1M"
        [[memory]]
        base = 0x200000
        size = 8
        cached = false
        [[memory]]
        base = 0x300000
        size = 4
        writable = false"""
    body = """volatile unsigned *stamps = (unsigned *)0x200000, times[2], failed[3];
        timer[0] = ~0u, timer[2] = 1;
        for (volatile int i = 0; i < 4; i++) {
            times[i & 1] = timer[1], unit[64] = (unsigned)(stamps + (i & 1));
            failed[0] = unit[64];
            puts("0");
        }
        unit[64] = 0x300000, failed[1] = unit[64];
        printf("%u %u %u ", failed[0], failed[1], crc("123456789", 9));
        printf("%u %u", stamps[1] - stamps[0], times[0] - times[1]);"""
    *_, good, read_only, crc, counted, timed = printed(body, soc)
    assert (good, read_only, crc) == (0, 1, zlib.crc32(b"123456789"))
    assert counted == timed > 0  # neither ran while the host served `puts`


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("CrcAccelerator", "Missing", "has no attribute"),
        ("CrcAccelerator", "POLYNOMIAL", "wiring.Component"),
        ("example.crc:CrcAccelerator", "soc.write_buffer:WriteBuffer", "ports"),
        ("example.crc:CrcAccelerator", "soc.bus:Arbiter", "Cannot elaborate"),
        ("design", "# design", "design is missing"),
        ("size = 12", "size = 12\n[[stub]]\nbase = 0x3000008\nsize = 4", "overlaps"),
    ],
)
def test_a_bad_description_is_refused(printed, old, new, cause):
    with pytest.raises((DaprofError, SimulatorError), match=cause):
        printed("", CRC.replace(old, new))

from dataclasses import replace

from daprof.capture.packets import read_packets
from daprof_hdl.config import PRESETS
from daprof_hdl.packets import PacketKind
from daprof_hdl.registers import Control
from daprof_hdl.retire import Retire
from tests.support.bare_metal import assemble
from tests.support.streams import pack
from tests.support.watched_system import WatchedSystem, watch

PROGRAM = """
    mov sp, #0x1000
again:
    .rept 6
    mov r0, #3
1:  bl leaf; subs r0, #1; bne 1b
    .endr
    b again
leaf:
    push {r4, lr}; mul r4, r0, r0; pop {r4, pc}
"""


def test_retirement_is_the_same_in_every_cycle_with_and_without_the_profiler(tmp_path):
    config = replace(PRESETS["small"], table_sets=1, table_ways=2)
    control = pack(Control, dict.fromkeys(("loops", "samples", "flow", "timing", "discover"), 1))

    def run(config, name):
        design = WatchedSystem(assemble(PROGRAM), config, instruction_cache=64, data_cache=64)
        return watch(design, "icarus", tmp_path / name, control=control, cycles=1000)

    watched, sent, _ = run(config, "watched")
    alone, _, _ = run(None, "alone")
    assert watched == alone
    assert sum(Retire.from_bits(cycle).valid for cycle in alone) > 100
    assert PacketKind.LOOP in {packet.kind for packet in read_packets([sent])}

"""What Unicorn cannot check: it does not model ARMv5's unaligned accesses."""

import pytest

from tests.support.bare_metal import HALT, run


@pytest.mark.parametrize(
    ("code", "loaded", "memory"),
    [
        ("ldr r0, [r1, #1]", 0x11443322, 0x44332211),
        ("ldr r0, [r1, #3]", 0x33221144, 0x44332211),
        ("ldrh r0, [r1, #3]", 0x4433, 0x44332211),
        ("add r1, #2; ldm r1, {r0, r2}", 0x44332211, 0x44332211),
        ("str r0, [r1, #2]", 0xAB, 0xAB),
        ("strh r0, [r1, #3]", 0xAB, 0x00AB2211),
        ("add r1, #2; swp r0, r0, [r1]", 0x22114433, 0xAB),
    ],
)
def test_unaligned(code, loaded, memory):
    soc, _, _ = run(f".word 0x44332211; _start: mov r0, #0xAB; {code}; mov r0, r0; {HALT}")
    assert (soc.register(0), soc.read(0, 4)) == (loaded, memory.to_bytes(4, "little"))

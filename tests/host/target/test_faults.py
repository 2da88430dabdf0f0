import re

import pytest

from tests.support.programs import build_text
from tests.support.simulate import simulate

EXIT = "mov r0, #0x18; ldr r1, =0x20026; svc 0x123456"
START_TIMER = """ldr r0, =0xf0000000; mov r1, #50; str r1, [r0]; mov r1, #3; str r1, [r0, #8]
    msr cpsr_c, #0x53"""


def firmware(body, *, thumb=False, vectors="", address=0x8000):
    """A program whose function `broken` holds `body`, with the label `here` in it."""
    text = f"""
        .syntax unified; .global _start; .arm
        {vectors}
        _start: ldr r0, =broken; blx r0; {EXIT}; .ltorg
        {".thumb" if thumb else ""}
        .type broken, %function
        broken: nop; {body}; .ltorg
        .size broken, . - broken
    """
    return build_text(text, "S", bare=True, flags=[f"-Wl,-Ttext={address:#x}"])


def assert_fault(run, pattern):
    here = run.program.symbols.address_of("here")
    assert (run.ending.reason, run.ending.exit_status) == ("fault", None)
    assert run.ending.message.startswith(f"At {here:#x} in broken")
    assert re.search(pattern, run.ending.message, re.DOTALL)
    assert len(run.ending.message.splitlines()) <= 2


ARM_FAULTS = {
    "ldr r0, =0x40001234; here: ldr r0, [r0]": "accesses 0x40001234, where .* no memory.*--soc",
    "ldr r0, =0x40001235; here: strb r0, [r0]": "accesses 0x40001235",
    "mov r0, #0; here: ldr r0, [r0, #8]": "accesses 0x8.*null pointer",
    "ldr sp, =0x1008; here: push {r0-r7}": "stack has overflowed",
    "mov r0, #0; here: blx r0": "jumps to 0x0, where there is no memory",
    "ldr r0, =0xdeadbee1; here: bx r0": "jumps to 0xdeadbee0, where there is no memory",
    "ldr r0, =0x2000; here: bx r0": "jumps to 0x2000, which holds no code",
    "ldr r0, =0x100001; here: bx r0": "jumps to 0x100000, which holds no code",
    "push {r0}; mvn r0, #0; push {r0}; here: bx sp": "jumps to .*outside its code",
    "here: nop": "runs off the end of its code",
    "here: .inst 0xe7f000f0": "0xe7f000f0 is a deliberately undefined",
    "here: mrc p7, 0, r0, c0, c0, 0": "is an undefined instruction",
    "here: .inst 0xee300a20": "hard-float.*-mfloat-abi=soft",  # vadd.f32
    "here: .inst 0xed900b00": "hard-float",  # vldr
    "here: .inst 0xe3010234": "ARMv6 or later",  # movw
    "here: .inst 0xe6ef0070": "ARMv6 or later",  # uxtb
    "here: bkpt 1": "breakpoint",
    "here: svc 0": r"system call \(SVC\), and has no handler.*rdimon",
    f"{START_TIMER}; here: b .": "takes an interrupt, and has no handler at 0x18",
    "mov r0, #0x77; here: svc 0x123456": "no operation 0x77",
    "mov r0, #4; mov r1, #0x50000000; here: svc 0x123456": "address with no memory",
}
THUMB_FAULTS = {
    "here: .inst.w 0xf04f0001": "0xf04f0001 is a Thumb-2.*arm926ej-s",  # mov.w
    "here: .inst.w 0xe92d4ff0": "Thumb-2",  # push.w
    "here: .inst.w 0xf8d00004": "Thumb-2",  # ldr.w
    "here: .inst.n 0xb108": "0xb108 is a Thumb-2",  # cbz
    "here: .inst.n 0xbf08": "Thumb-2",  # it
    "here: .inst.w 0xee300a20": "hard-float",
    "here: .inst.n 0xb2c0": "ARMv6 or later",  # uxtb
    "here: .inst.n 0xdeff": "deliberately undefined",
    "here: bkpt 0xab": "semihosting is called by SVC",
    "here: svc 1": "system call",
}


@pytest.mark.parametrize("body", [*ARM_FAULTS, *THUMB_FAULTS])
def test_a_fault_is_named_with_its_pc_and_function(body):
    run = simulate(firmware(body, thumb=body in THUMB_FAULTS))
    assert_fault(run, (ARM_FAULTS | THUMB_FAULTS)[body])
    assert len(run.cycles) < 1000


def with_handler(body, handler, address=0):
    table = "b _start; .rept 7; b handler; .endr"
    return simulate(firmware(body, vectors=f"{table}; handler: {handler}", address=address))


def test_firmware_with_vectors_serves_its_system_calls():
    run = with_handler("mov r4, lr; svc 0; svc 1; bx r4", "movs pc, lr")
    assert (run.ending.reason, run.ending.exit_status, run.ending.message) == ("exit", 0, "")
    assert run.pcs.tolist().count(8) == 2


def test_high_vectors_count():
    select = "mrc p15, 0, r0, c1, c0, 0; orr r0, r0, #0x2000; mcr p15, 0, r0, c1, c0, 0"
    run = with_handler(f"mov r4, lr; {select}; svc 0; bx r4", "movs pc, lr", 0xFFFF_0000)
    assert run.ending.exit_status == 0
    assert 0xFFFF_0008 in run.pcs


def test_high_vectors_that_are_not_selected_do_not():
    assert_fault(with_handler("here: .inst 0xe7f000f0", "movs pc, lr", 0xFFFF_0000), "undefined")


def test_a_fault_that_the_firmware_survives_is_only_remarked():
    run = with_handler("mov r0, #0x40000000; ldr r0, [r0]; b .", "subs pc, lr, #4")
    assert run.ending.reason == "stuck"
    assert re.search("accesses 0x40000000.*own handler took", run.ending.message)


def test_a_handler_that_only_spins_does_not_hide_the_fault():
    run = with_handler("mov r0, #0x40000000; here: ldr r0, [r0]", "b .")
    assert_fault(run, "accesses 0x40000000")


def test_code_at_zero_is_not_taken_for_vectors():
    assert_fault(simulate(firmware("here: svc 0", address=0)), "no handler")


def test_zeros_inside_the_code_may_run():
    assert simulate(firmware(".space 400; bx lr")).ending.exit_status == 0

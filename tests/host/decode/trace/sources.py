"""Programs that take the trace off its usual way."""

from functools import cache

from tests.support.programs import build_text
from tests.support.traced import Retired

# Soft float, a jump table, calls through pointers, longjmp, and recursion past the stored frames.
MIXED = r"""
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
static jmp_buf out;
volatile int sink;
__attribute__((noinline)) int dive(int n, int leap) {
    if (!n && leap) longjmp(out, 1);
    switch (n % 7) {
    case 0: sink += 3; break;   case 1: sink ^= 5; break;  case 2: sink *= 3; break;
    case 3: sink -= n; break;   case 4: sink >>= 1; break; case 5: sink |= n; break;
    }
    if (n) sink += dive(n - 1, leap);
    return sink;
}
static int compare(const void *a, const void *b) { return *(int *)a - *(int *)b; }
__attribute__((noinline)) void frame(int n) {
    int keys[24];
    for (int i = 0; i < 24; i++) keys[i] = rand() % 100;
    qsort(keys, 24, sizeof *keys, compare);
    printf("%d %g\n", keys[3], n * 1.37);
}
int main(int argc, char **argv) {
    dive(300, 0);
    if (!setjmp(out)) dive(200, 1);
    for (int n = 0; n < atoi(argv[1]); n++) frame(n);
    return 0;
}
"""

# Two tasks under a timer, which a system call starts. One waits for interrupts.
TASKS = """
    .syntax unified
    .global _start
    b _start; b .; b start_timer; b .; b .; b .; b switch; b .
_start:
    ldr sp, =0x80000
    ldr r0, =sleeper; mov r1, #0x1f
    ldr r2, =0x90000; stmdb r2!, {r0}; sub r2, r2, #24; stmdb r2!, {r1}
    ldr r0, =other; str r2, [r0]
    msr cpsr_c, #0x1f
    ldr sp, =0xa0000
    svc 1
    bl busy
    mov r0, #0x18; ldr r1, =0x20026; svc 0x123456
busy:
    push {r4, lr}; ldr r4, =1500
1:  bl work
    subs r4, r4, #1; bne 1b
    pop {r4, pc}
work:
    push {r4, lr}; tst r4, #3; blne leaf; pop {r4, pc}
leaf:
    mul r0, r4, r4; bx lr
sleeper:
    bl work; mcr p15, 0, r0, c7, c0, 4; b sleeper
start_timer:
    ldr r0, =0xf0000000; ldr r1, =2503; str r1, [r0]; mov r1, #3; str r1, [r0, #8]
    movs pc, lr
switch:
    sub lr, lr, #4; ldr sp, =scratch; str lr, [sp]
    msr cpsr_c, #0x9f; sub sp, sp, #4; push {r0-r4, lr}; mov r0, sp
    msr cpsr_c, #0x92; ldr lr, [sp]; str lr, [r0, #24]; mrs r1, spsr; stmdb r0!, {r1}
    ldr r1, =0xf0000000; str r1, [r1, #12]
    ldr r1, =other; swp r0, r0, [r1]
    ldmia r0!, {r1}; msr spsr, r1; ldr lr, [r0, #24]
    msr cpsr_c, #0x9f; mov sp, r0; pop {r0-r4, lr}; add sp, sp, #4
    msr cpsr_c, #0x92; movs pc, lr
    .data
other: .word 0
scratch: .word 0
"""

# Code on the heap that calls back: push {lr}; blx r0; pop {pc}.
GENERATED = r"""
#include <stdlib.h>
volatile int sink;
void callee(void) { sink++; }
int main(void) {
    volatile unsigned *code = malloc(12);
    code[0] = 0xe52de004, code[1] = 0xe12fff30, code[2] = 0xe49df004;
    for (int n = 0; n < 10; n++) ((void (*)(void (*)(void)))code)(callee);
    return sink != 10;
}
"""

# Changes `mov r0, #1` to `mov r0, #2` after ROUNDS calls, and back after as many more.
PATCHED = r"""
__attribute__((noinline, noipa, section(SECTION))) int answer(void) { return 1; }
static int ask(int change) {
    int sum = 0;
    if (change) *(volatile unsigned *)answer ^= 3;
    __asm__ volatile("mcr p15, 0, %0, c7, c5, 0" : : "r"(0) : "memory");
    for (int n = 0; n < ROUNDS; n++) sum += answer();
    return sum / ROUNDS;
}
int main(void) { return ask(0) != 1 || ask(1) != 2 || ask(1) != 1; }
"""


@cache
def mixed(frames=6, *, thumb=False):
    return Retired(build_text(MIXED, thumb=thumb), frames)


@cache
def tasks():
    return Retired(build_text(TASKS, "S", bare=True, flags=["-Wl,-Ttext=0"]))

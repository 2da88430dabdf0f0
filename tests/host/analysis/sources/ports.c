/* Bare-metal firmware with tasks and handlers in the styles of several RTOS ports.
   Define NESTED, PREEMPTIVE or COOPERATIVE. */
#define APART __attribute__((noipa))
#define TIMER ((volatile unsigned *)0xF0000000)
enum { LOAD, VALUE, CONTROL, STATUS };
enum { IRQ = 3, FIQ = 5 };

volatile int sink, ticks;
unsigned *saved_sp[2], **current, second_stack[256];
void yield(void);

__asm__(
    ".global _start; _start: b reset; b .; b .; b .; b .; b .; b irq; b fiq\n"
    "reset: msr cpsr_c, #0xd2; mov sp, #0x80000; msr cpsr_c, #0xd1; mov sp, #0x70000\n"
    "       msr cpsr_c, #0xdf; mov sp, #0x60000; msr cpsr_c, #0x13; mov sp, #0x50000\n"
    "       bl main; msr cpsr_c, #0xd3; b .\n"
    ".type fiq, %function\n"
    "fiq:   push {r0-r3, r12, lr}; bl fast; pop {r0-r3, r12, lr}; subs pc, lr, #4\n"
    ".type irq, %function\n"
#ifdef NESTED /* The handler goes on in system mode, with interrupts allowed. */
    "irq:   sub lr, lr, #4; push {r0-r3, r12, lr}; mrs r0, spsr; push {r0, r1}\n"
    "       mov r0, #0xF0000000; str r0, [r0, #12]\n"
    "       msr cpsr_c, #0x1f; push {r0, lr}; bl slow; pop {r0, lr}; msr cpsr_c, #0x92\n"
    "       pop {r0, r1}; msr spsr_cxsf, r0; ldm sp!, {r0-r3, r12, pc}^\n"
#else /* It moves to supervisor mode, and saves the task on the task's own stack. */
    "irq:   stmdb sp, {r0-r2}; sub r0, lr, #4; mrs r1, spsr; mov r2, sp; msr cpsr_c, #0xd3\n"
    "       push {r0}; push {r3-r12, lr}; ldmdb r2, {r3-r5}; push {r3-r5}; push {r1}\n"
    "       mov r0, #0xF0000000; str r0, [r0, #12]\n"
    "       ldr r4, =current; ldr r0, [r4]; str sp, [r0]; bl pick; ldr r0, [r4]; ldr sp, [r0]\n"
    "       pop {r0}; msr spsr_cxsf, r0; ldm sp!, {r0-r12, lr, pc}^\n"
#endif
    ".type yield, %function\n"
    "yield: push {r4-r11, lr}\n"
    "       ldr r4, =current; ldr r0, [r4]; str sp, [r0]; bl pick; ldr r0, [r4]; ldr sp, [r0]\n"
    "       pop {r4-r11, pc}; .ltorg");

#ifndef COOPERATIVE
#define yield()
#endif

APART void pick(void) { current = &saved_sp[current == &saved_sp[0]]; }

APART void fast(void) {
    TIMER[STATUS] = 1;
    for (int i = 0; i < 9; i++) sink = i;
}

/* Some calls outlast the timer's period, and some of those are interrupted by a FIQ. */
APART void slow(void) {
    int tick = ++ticks, passes = tick % 5 == 1 ? 700 : 10;
    if (tick % 3 == 0) TIMER[CONTROL] = FIQ;
    for (int i = 0; i < passes; i++) sink = i;
    TIMER[CONTROL] = IRQ;
}

APART void first_work(int passes) { for (int i = 0; i < passes; i++) sink = i; }
APART void second_work(int passes) { for (int i = 0; i < passes; i++) sink = -i; }

APART void first(void) {
    for (int round = 0; round < 30; round++) { first_work(200); yield(); }
}

APART void second(void) {
    for (int round = 0; round < 20; round++) { second_work(100); yield(); }
    for (;;) { sink = 0; yield(); }
}

int main(void) {
    unsigned *sp = second_stack + 256;
    *--sp = (unsigned)second;
    current = &saved_sp[0];
#ifdef COOPERATIVE
    saved_sp[1] = sp - 8;
#else
    sp -= 15;
    *sp = 0x13;
    saved_sp[1] = sp;
    TIMER[LOAD] = 1500;
    TIMER[CONTROL] = IRQ;
#endif
    first();
    return 0;
}

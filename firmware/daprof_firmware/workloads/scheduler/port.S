/* Vectors and context switch. A task's registers are saved on its own stack, from the lowest
   address: CPSR, r0 to r14, pc. */
    .syntax unified
    .arm

#define MASKED 0xc0
#define IRQ_MODE 0x12
#define SUPERVISOR_MODE 0x13

.macro function name
    .balign 4
    .global \name
    .type \name, %function
\name:
.endm

/* With lr at the instruction to go on from. */
.macro save_context
    push {r0}
    stmdb sp, {sp}^
    nop
    ldr r0, [sp, #-4]
    stmdb r0!, {lr}
    mov lr, r0
    pop {r0}
    stmdb lr, {r0-r14}^
    nop
    sub lr, lr, #60
    mrs r0, spsr
    stmdb lr!, {r0}
    ldr r0, =pxCurrentTCB
    ldr r0, [r0]
    str lr, [r0]
.endm

.macro restore_context
    ldr r0, =pxCurrentTCB
    ldr r0, [r0]
    ldr lr, [r0]
    ldmia lr!, {r0}
    msr spsr_fsxc, r0
    ldmia lr, {r0-r14}^
    nop
    ldr lr, [lr, #60]
    movs pc, lr
.endm

    .section .vectors, "ax"
function vectors
    b _start
    b .
    b yield_handler
    b .
    b .
    b .
    b irq_handler
    b .

    .text
function yield_handler
    save_context
    bl choose_task
    restore_context

function irq_handler
    sub lr, lr, #4
    save_context
    bl tick
    restore_context

function start_first_task
    msr cpsr_c, #MASKED | IRQ_MODE
    ldr sp, =irq_stack_top
    msr cpsr_c, #MASKED | SUPERVISOR_MODE
    restore_context

function yield
    svc 0
    bx lr

function wait_for_interrupt
    mov r0, #0
    mcr p15, 0, r0, c7, c0, 4
    bx lr

function disable_interrupts
    mrs r0, cpsr
    orr r0, r0, #0x80
    msr cpsr_c, r0
    bx lr

function enable_interrupts
    mrs r0, cpsr
    bic r0, r0, #0x80
    msr cpsr_c, r0
    bx lr

    .bss
    .balign 8
    .space 512
irq_stack_top:

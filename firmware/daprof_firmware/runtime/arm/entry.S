/* Asks the host where heap and stack are, and goes on in C. */
    .syntax unified
    .arm
    .section .text._start, "ax"
    .balign 4
    .global _start
    .type _start, %function
_start:
    mov r0, #0x16 /* SYS_HEAPINFO */
    adr r1, 1f
    svc 0x123456
    ldr r0, 1f
    ldr sp, [r0, #8]
    bl __start_program
    b .
1:  .word __free_memory
    .size _start, . - _start

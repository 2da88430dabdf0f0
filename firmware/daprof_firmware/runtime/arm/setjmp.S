/* picolibc's own returns by an instruction that it marks as data, which hides it from analysis. */
    .syntax unified
    .arm
    .section .text.setjmp, "ax"
    .balign 4

    .global setjmp
    .type setjmp, %function
setjmp:
    stm r0, {r4-r11, lr}
    str sp, [r0, #36]
    mov r0, #0
    bx lr
    .size setjmp, . - setjmp

    .global longjmp
    .type longjmp, %function
longjmp:
    ldm r0, {r4-r11, lr}
    ldr sp, [r0, #36]
    movs r0, r1
    moveq r0, #1
    bx lr
    .size longjmp, . - longjmp

/* Compiler output and newlib's own code: formatting, sorting, soft float, division, longjmp. */
#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static jmp_buf escape;
char text[160];

static int by_value(const void *a, const void *b) { return *(const short *)a - *(const short *)b; }

static void descend(int depth) {
    if (depth == 0) longjmp(escape, 1);
    descend(depth - 1);
}

static long long step(int kind, long long x) {
    switch (kind) {
    case 0: return x * 6364136223846793005ull + 1;
    case 1: return x / 1000003;
    case 2: return x ^ x >> 17;
    case 3: return x + (signed char)x;
    case 4: return x - __builtin_clz((unsigned)x | 1);
    default: return ~x;
    }
}

void work(void) {
    short numbers[24];
    long long x = 1;
    for (int i = 0; i < 24; i++) numbers[i] = x = step(i % 6, x);
    qsort(numbers, 24, sizeof *numbers, by_value);
    if (!setjmp(escape)) descend(5);
    double root = sqrt(abs(numbers[0]));
    snprintf(text, sizeof text, "%d %.6f %g", numbers[23], root, sin(root));
    memmove(text + 3, text, strlen(text) + 1);
}

__attribute__((naked, target("arm"))) void _start(void) {
    __asm__("mov sp, #0x100000; bl work; svc 0x123456");
}

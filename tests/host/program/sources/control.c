/* The control flow that is hard to read from machine code. Needs no library but setjmp. */
#define APART __attribute__((noinline))
#define TIMES4(x) x x x x

#if __STDC_HOSTED__
#include <setjmp.h>
#include <stdlib.h>
static jmp_buf escape;
#endif

volatile int sink;
volatile double tiny = 1e-310, zero = 0;

APART int leaf(int x) { return sink += x; }
APART int other_leaf(int x) { return sink ^= x; }
int (*volatile pointer)(int) = other_leaf;

APART int two_switches(int n) {
    int s = 0;
    for (int i = 0; i < n; i++) {
        switch (i % 8) {
        case 0: s += sink; break;
        case 1: s *= 3; sink = 1; break;
        case 2: s -= leaf(7); break;
        case 3: s ^= sink; continue;
        case 4: s <<= 2; break;
        case 6: sink = s; break;
        default: s++;
        }
        for (int j = 0; j < 12; j++)
            switch (j + 40 + (sink & 1)) {
            case 40: sink += 2; break;
            case 41: s += leaf(j); break;
            case 42: s -= sink; break;
            case 43: sink = s; /* falls through */
            case 44: s ^= 5; break;
            case 46: s += 9; sink = 4; break;
            case 47: sink = j; break;
            case 49: if (i & 1) goto next; break;
            }
    next:;
    }
    return s;
}

APART int threaded(const unsigned char *code) {
    static const void *const handlers[] = {&&add, &&twice, &&call, &&halt};
    int s = 0;
    goto *handlers[*code++];
add: s += sink; goto *handlers[*code++];
twice: s *= 2; goto *handlers[*code++];
call: s += leaf(s); goto *handlers[*code++];
halt: return s;
}

APART void duff(int count) {
    int n = (count + 3) / 4;
    switch (count % 4) {
    case 0: do { sink = 1;
    case 3: sink = 2;
    case 2: sink = 3;
    case 1: sink = 4;
            } while (--n > 0);
    }
}

APART int tail_calls(int n) {
    for (int i = 0; i < n; i++) {
        if (sink++ % 5 == 0) return leaf(i);
        if (sink % 7 == 0) return pointer(i);
    }
    return 0;
}

APART int recursive(int depth) {
    int s = 0;
    for (int i = 0; i < depth; i++) s += recursive(i) + sink;
    return s;
}

APART int long_body(int n) {
    for (int i = 0; i < n; i++)
        if (i & 1) { TIMES4(TIMES4(TIMES4(TIMES4(sink += i; sink ^= n;)))) }
    return leaf(n);
}

APART void fill(volatile char *bytes, int n) { while (n--) bytes[n] = 1; }
APART int large_frame(int n) { char bytes[5000]; fill(bytes, n); return bytes[1]; }
APART int variable_frame(int n) { char *bytes = __builtin_alloca(n); fill(bytes, n); return *bytes; }
APART void wait_for_device(void) { while (!(sink & 1)) {} }

#if __STDC_HOSTED__
APART void leave(int i) { if (i == 3) longjmp(escape, 1); }
APART void jumps_out(void) {
    for (volatile int pass = 0; pass < 3; pass++)
        if (!setjmp(escape))
            for (int i = 0; i < sink + 1000; i++) leave(i);
}
APART void fail(void) { sink = 0; abort(); }
#endif

int main(int argc, char **argv) {
    static const unsigned char code[] = {0, 1, 1, 2, 0, 2, 1, 0, 3};
    two_switches(20 + argc);
    threaded(code);
    for (int i = 1; i < 10; i++) {
        duff(i + argc);
        tail_calls(i);
        sink = 1000003 / (i * i + argc);
    }
    recursive(4 + argc);
    long_body(4 + argc);
    large_frame(8 + argc);
    variable_frame(8 + argc);
    sink = tiny * 3 + zero * 2 + tiny / 7 + zero / 3 + 1 / (tiny * 1e300) > 0;
    wait_for_device();
#if __STDC_HOSTED__
    jumps_out();
    if (argc > 9) fail();
#endif
    return 0;
}

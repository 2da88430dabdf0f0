/* Firmware that finds its own hottest loops, as a system that moves them to hardware must.

   daprof generate --preset small --tap arm9 -o daprof.v
   ... compile and link this file into firmware.elf ...
   daprof ip fill firmware.elf */
#include "daprof.h"

#ifndef PROFILER
#define PROFILER 0x80000000u
#endif
#ifndef CONSOLE
#define CONSOLE 0xF0001000u
#endif
#define SAMPLES 40
#define TAPS 6
#define HOTTEST 3

DAPROF_DEFINE_SETUP;

int16_t input[SAMPLES + TAPS], taps[TAPS];
int32_t output[SAMPLES];

__attribute__((noinline)) static void make_input(void)
{
    for (int n = 0; n < SAMPLES + TAPS; n++)
        input[n] = (int16_t)(n * n);
}

__attribute__((noinline)) static void filter(void)
{
    for (int n = 0; n < SAMPLES; n++) {
        int32_t sum = 0;
        for (int k = 0; k < TAPS; k++)
            sum += input[n + k] * taps[k];
        output[n] = sum;
    }
}

static void print_hex(uint32_t value, char end)
{
    volatile uint32_t *console = (volatile uint32_t *)CONSOLE;
    for (int shift = 28; shift >= 0; shift -= 4)
        *console = (uint32_t) "0123456789abcdef"[value >> shift & 15];
    *console = (uint32_t)end;
}

int main(void)
{
    enum daprof_error error = daprof_start(PROFILER, DAPROF_ROUTE_REGISTER);
    if (error)
        return (int)error;
    make_input();
    filter();

    struct daprof_loop loops[HOTTEST];
    unsigned count = daprof_hot_loops(PROFILER, loops, HOTTEST);
    for (unsigned n = 0; n < count; n++) {
        print_hex(loops[n].header, ' ');
        print_hex((uint32_t)loops[n].executions, ' ');
        print_hex((uint32_t)loops[n].iterations, ' ');
        print_hex((uint32_t)loops[n].cycles, ' ');
        print_hex(loops[n].exact, '\n');
    }
    return 0;
}

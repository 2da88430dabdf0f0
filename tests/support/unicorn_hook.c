/* Unicorn's code hook, in C because a Python one is a hundred times slower. */
#include <stdint.h>

struct trace {
    int (*read_register)(void *engine, int number, void *value);
    int (*stop)(void *engine);
    uint32_t *pcs, *sps; /* sps may be null */
    uint64_t count, limit;
    int cpsr, sp; /* Unicorn's register numbers */
};

void record(void *engine, uint64_t address, uint32_t size, struct trace *trace)
{
    uint32_t cpsr;
    if (trace->count == trace->limit) {
        trace->stop(engine);
        return;
    }
    trace->read_register(engine, trace->cpsr, &cpsr);
    if (trace->sps)
        trace->read_register(engine, trace->sp, &trace->sps[trace->count]);
    trace->pcs[trace->count++] = address | (cpsr >> 5 & 1);
}

/* A small pre-emptive kernel: fixed priorities, with time slices among equals. */
#pragma once
#include <stdint.h>

#define STACK_WORDS 2048

struct task {
    uint32_t *saved_sp; /* first, for port.S */
    struct task *next;  /* in a ring of all tasks */
    int priority;
    uint32_t wake_tick;
    struct queue *awaited;
    _Alignas(8) uint32_t stack[STACK_WORDS];
};

struct queue {
    uint32_t items[8];
    volatile unsigned written, read;
};

extern volatile uint32_t ticks, preemptions;

/* Tasks run in system mode and never return. Priority 0 is the idle task's. */
void create_task(struct task *task, void (*entry)(void), int priority);
_Noreturn void start_scheduler(uint32_t cycles_per_tick);
void delay(uint32_t duration);
/* One task sends to a queue and one receives. Each waits while it cannot. */
void send(struct queue *queue, uint32_t item);
uint32_t receive(struct queue *queue);

#include "kernel.h"

#include <stdbool.h>
#include <stddef.h>

#define SYSTEM_MODE 0x1f
#define THUMB_STATE 0x20
#define TIMER_RUN 1
#define TIMER_IRQ 2
#define CAPACITY (sizeof((struct queue *)0)->items / sizeof(uint32_t))

static volatile struct {
    uint32_t load, value, control, status;
} *const timer = (void *)0xf0000000;

/* In port.S. */
_Noreturn void start_first_task(void);
void yield(void), wait_for_interrupt(void), disable_interrupts(void), enable_interrupts(void);

struct task *volatile pxCurrentTCB;
volatile uint32_t ticks, preemptions;

void create_task(struct task *task, void (*entry)(void), int priority)
{
    uint32_t *top = task->stack + STACK_WORDS, *frame = top - 17;
    frame[0] = SYSTEM_MODE | ((uintptr_t)entry & 1 ? THUMB_STATE : 0);
    frame[1 + 13] = (uintptr_t)top;
    frame[1 + 15] = (uintptr_t)entry & ~1;
    task->saved_sp = frame;
    task->priority = priority;
    if (!pxCurrentTCB)
        pxCurrentTCB = task->next = task;
    task->next = pxCurrentTCB->next;
    pxCurrentTCB->next = task;
}

/* Goes once round the ring, the running task last, so that equals take turns. */
void choose_task(void)
{
    struct task *task = pxCurrentTCB, *best = NULL;
    do {
        task = task->next;
        bool ready = !task->awaited && task->wake_tick <= ticks;
        if (ready && (!best || task->priority > best->priority))
            best = task;
    } while (task != pxCurrentTCB);
    pxCurrentTCB = best;
}

void tick(void)
{
    struct task *interrupted = pxCurrentTCB;
    timer->status = 0;
    ticks++;
    choose_task();
    preemptions += interrupted->priority && pxCurrentTCB != interrupted;
}

static void idle_task(void)
{
    for (;;)
        wait_for_interrupt();
}

void start_scheduler(uint32_t cycles_per_tick)
{
    static struct task idle;
    create_task(&idle, idle_task, 0);
    choose_task();
    timer->load = cycles_per_tick;
    timer->control = TIMER_RUN | TIMER_IRQ;
    start_first_task();
}

void delay(uint32_t duration)
{
    pxCurrentTCB->wake_tick = ticks + duration;
    yield();
}

/* Returns with interrupts off, once the queue holds some other number of items than `level`. */
static void wait_while(struct queue *queue, unsigned level)
{
    disable_interrupts();
    while (queue->written - queue->read == level) {
        pxCurrentTCB->awaited = queue;
        yield();
    }
}

static void wake_waiters(struct queue *queue)
{
    for (struct task *task = pxCurrentTCB->next; task != pxCurrentTCB; task = task->next)
        if (task->awaited == queue)
            task->awaited = NULL;
    enable_interrupts();
}

void send(struct queue *queue, uint32_t item)
{
    wait_while(queue, CAPACITY);
    queue->items[queue->written++ % CAPACITY] = item;
    wake_waiters(queue);
}

uint32_t receive(struct queue *queue)
{
    wait_while(queue, 0);
    uint32_t item = queue->items[queue->read++ % CAPACITY];
    wake_waiters(queue);
    return item;
}

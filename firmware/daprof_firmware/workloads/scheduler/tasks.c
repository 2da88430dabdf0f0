/* A sensor wakes on a timer and feeds a filter, while a scrubber checks memory at the filter's
   priority. Both call `checksum`. Every result must survive being pre-empted. */
#include "../workload.h"
#include "kernel.h"

#define CYCLES_PER_TICK 4000
#define TICKS_PER_BLOCK 18
#define BLOCK 96
#define TAPS 16
#define BUFFERS 16 /* more than the queue, the sensor and the filter can hold */

static const int8_t WEIGHTS[TAPS] = {-1, -2, 0, 5, 12, 21, 29, 33, 33, 29, 21, 12, 5, 0, -2, -1};

static struct block {
    int16_t samples[BLOCK];
    uint32_t checksum;
} blocks[BUFFERS];
static struct queue measured, filtered;
static uint8_t flash[768];
static uint32_t flash_checksum;
static volatile int scrubs;
static int block_count;

STAGE uint32_t checksum(const void *data, int size)
{
    uint32_t low = 1, high = 0;
    for (const uint8_t *byte = data; size--; high += low)
        low += *byte++;
    return high << 16 ^ low;
}

STAGE void sensor_task(void)
{
    for (int number = 0; number < block_count; number++) {
        struct block *block = &blocks[number % BUFFERS];
        for (int i = 0; i < BLOCK; i++)
            block->samples[i] = random_below(4096) - 2048;
        block->checksum = checksum(block->samples, sizeof block->samples);
        send(&measured, number);
        delay(TICKS_PER_BLOCK);
    }
    for (;;)
        delay(1000);
}

/* A circular convolution, so the outputs sum to the inputs' sum times the weights' sum. */
STAGE int convolve(const int16_t *samples)
{
    int inputs = 0, outputs = 0, gain = 0, peak = 0;
    for (int i = 0; i < BLOCK; i++) {
        int sum = 0;
        for (int tap = 0, at = i; tap < TAPS; tap++, at = at ? at - 1 : BLOCK - 1)
            sum += WEIGHTS[tap] * samples[at];
        inputs += samples[i];
        outputs += sum;
        peak = sum > peak ? sum : peak;
    }
    for (int tap = 0; tap < TAPS; tap++)
        gain += WEIGHTS[tap];
    CHECK(outputs == inputs * gain);
    return peak;
}

STAGE void filter_task(void)
{
    for (uint32_t expected = 0;; expected++) {
        CHECK(receive(&measured) == expected);
        struct block *block = &blocks[expected % BUFFERS];
        CHECK(checksum(block->samples, sizeof block->samples) == block->checksum);
        send(&filtered, convolve(block->samples));
    }
}

STAGE void scrubber_task(void)
{
    for (;; delay(5)) {
        CHECK(checksum(flash, sizeof flash) == flash_checksum);
        scrubs++;
    }
}

STAGE void report_task(void)
{
    for (int left = block_count; left--;)
        record(receive(&filtered));
    while (!scrubs)
        delay(1);
    CHECK(preemptions > 0);
    exit(finish("scheduler"));
}

int main(int argc, char **argv)
{
    static struct task sensor, filter, scrubber, report;
    block_count = 2 * begin(argc, argv, 36);
    for (int i = 0; i < COUNT(flash); i++)
        flash[i] = random32();
    flash_checksum = checksum(flash, sizeof flash);
    create_task(&filter, filter_task, 1);
    create_task(&scrubber, scrubber_task, 1);
    create_task(&sensor, sensor_task, 2);
    create_task(&report, report_task, 3);
    start_scheduler(CYCLES_PER_TICK);
}

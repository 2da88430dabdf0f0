/* Time, from the host's count of the core's cycles. */
#include <sys/time.h>
#include <time.h>

#include "host.h"

#define WEAK __attribute__((weak))
#define NANOSECONDS 1000000000

static struct timespec since_start(void)
{
    uint64_t ticks;
    semihosting(SYS_ELAPSED, &ticks);
    uint32_t rate = semihosting(SYS_TICKFREQ, NULL);
    return (struct timespec){ticks / rate, ticks % rate * NANOSECONDS / rate};
}

WEAK int clock_gettime(clockid_t clock, struct timespec *now)
{
    static time_t start;
    *now = since_start();
    if (!start)
        start = (uint32_t)semihosting(SYS_TIME, NULL) - now->tv_sec;
    if (clock == CLOCK_REALTIME)
        now->tv_sec += start;
    return 0;
}

WEAK int gettimeofday(struct timeval *restrict now, void *restrict zone)
{
    struct timespec exact;
    clock_gettime(CLOCK_REALTIME, &exact);
    *now = (struct timeval){exact.tv_sec, exact.tv_nsec / 1000};
    return 0;
}

WEAK clock_t clock(void)
{
    struct timespec now = since_start();
    return now.tv_sec * CLOCKS_PER_SEC + now.tv_nsec / (NANOSECONDS / CLOCKS_PER_SEC);
}

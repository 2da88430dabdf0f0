/* What the workloads share. A workload repeats its job `size` times on fresh, made-up input, so its
   memory does not grow with the size. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Stays a function of its own, as it would in a program of several files. */
#define STAGE static __attribute__((noinline))
#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))
#define CHECK(condition) ((condition) ? (void)0 : check_failed(#condition, __LINE__))

static uint32_t random_state, digest;

STAGE _Noreturn void check_failed(const char *condition, int line)
{
    fprintf(stderr, "check failed at line %d: %s\n", line, condition);
    exit(1);
}

static inline long whole_number(const char *text, long least)
{
    char *end;
    long value = strtol(text, &end, 10);
    if (end == text || *end || value < least) {
        fprintf(stderr, "'%s' is not a whole number from %ld. Arguments: [SIZE [SEED]]\n", text, least);
        exit(2);
    }
    return value;
}

/* Seeds the input from argv[2], and returns the size in argv[1], where "-" is the default. */
static inline int begin(int argc, char **argv, int default_size)
{
    random_state = (argc > 2 ? whole_number(argv[2], 0) : 1) * 0x9e3779b9u | 1u << 31;
    return argc > 1 && strcmp(argv[1], "-") ? whole_number(argv[1], 1) : default_size;
}

static inline uint32_t random32(void)
{
    random_state ^= random_state << 13;
    random_state ^= random_state >> 17;
    return random_state ^= random_state << 5;
}

/* For a limit up to 65536. The core has no divider. */
static inline int random_below(int limit)
{
    return (random32() >> 16) * limit >> 16;
}

/* Adds a result to the digest that `finish` prints. */
static inline void record(uint32_t result)
{
    digest = (digest ^ result) * 16777619 + 1;
}

static inline int finish(const char *name)
{
    printf("%s: ok, digest %08lx\n", name, (unsigned long)digest);
    return 0;
}

static inline int clamp(int value, int low, int high)
{
    return value < low ? low : value > high ? high : value;
}

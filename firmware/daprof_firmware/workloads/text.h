/* Made-up prose, in which a few words are far more common than the rest. */
#pragma once
#include "workload.h"

static const char *const WORDS[] = {
    "the",    "a",        "of",      "loop",     "and",      "cache",   "branch",    "in",
    "stalls", "core",     "when",    "line",     "fetches",  "every",   "pipeline",  "returns",
    "misses", "counter",  "until",   "register", "timer",    "handler", "interrupt", "stack",
    "nested", "overflow", "profile", "sample",   "hardware", "latency", "iteration", "firmware",
};

STAGE void write_prose(char *text, int length)
{
    for (int at = 0; at < length;) {
        const char *word = WORDS[random_below(1 + random_below(COUNT(WORDS)))];
        while (*word && at < length)
            text[at++] = *word++;
        if (at < length)
            text[at++] = random_below(9) ? ' ' : '\n';
    }
}

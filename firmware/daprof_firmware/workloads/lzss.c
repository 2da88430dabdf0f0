/* LZSS with hash chains and lazy matching. Text must shrink, and come back unchanged. */
#include "text.h"

#define BLOCK 1024
#define HASHES 256
#define MIN_MATCH 3
#define MAX_MATCH (MIN_MATCH + 15)
#define MAX_CHAIN 16
#define NONE (-1)

struct match {
    int length, distance;
};

static int16_t newest[HASHES], older[BLOCK];

static int hash(const uint8_t *text)
{
    return (text[0] * 33 * 33 + text[1] * 33 + text[2]) % HASHES;
}

static void remember(const uint8_t *text, int at)
{
    if (at + MIN_MATCH <= BLOCK) {
        older[at] = newest[hash(text + at)];
        newest[hash(text + at)] = at;
    }
}

STAGE struct match longest_match(const uint8_t *text, int at)
{
    struct match best = {0, 0};
    int most = clamp(BLOCK - at, 0, MAX_MATCH), tries = MAX_CHAIN;
    if (most < MIN_MATCH)
        return best;
    for (int from = newest[hash(text + at)]; from != NONE && tries--; from = older[from]) {
        if (text[from + best.length] != text[at + best.length])
            continue;
        int length = 0;
        while (length < most && text[from + length] == text[at + length])
            length++;
        if (length > best.length)
            best = (struct match){length, at - from};
        if (length == most)
            break;
    }
    return best;
}

/* A byte of flags leads each eight items: a literal, or 12 bits of distance and 4 of length. */
STAGE int compress(const uint8_t *text, uint8_t *packed)
{
    uint8_t *out = packed, *flags = NULL;
    memset(newest, NONE, sizeof newest);
    for (int at = 0, item = 0; at < BLOCK; item = (item + 1) % 8) {
        if (!item)
            *(flags = out++) = 0;
        struct match match = longest_match(text, at);
        remember(text, at++);
        if (match.length < MIN_MATCH || longest_match(text, at).length > match.length) {
            *out++ = text[at - 1];
            continue;
        }
        *flags |= 1 << item;
        *out++ = match.distance;
        *out++ = match.distance >> 8 << 4 | (match.length - MIN_MATCH);
        while (--match.length)
            remember(text, at++);
    }
    return out - packed;
}

STAGE int expand(const uint8_t *packed, int size, uint8_t *text)
{
    uint8_t *out = text;
    unsigned flags = 1;
    for (const uint8_t *end = packed + size; packed < end; flags >>= 1) {
        if (flags == 1)
            flags = *packed++ | 0x100;
        if (flags & 1) {
            const uint8_t *from = out - (packed[0] | packed[1] >> 4 << 8);
            for (int length = MIN_MATCH + (packed[1] & 15); length--;)
                *out++ = *from++;
            packed += 2;
        } else {
            *out++ = *packed++;
        }
    }
    return out - text;
}

int main(int argc, char **argv)
{
    static uint8_t text[BLOCK], packed[BLOCK + BLOCK / 8], back[BLOCK];
    for (int blocks = begin(argc, argv, 36); blocks--;) {
        write_prose((char *)text, BLOCK);
        int size = compress(text, packed);
        CHECK(size < BLOCK * 3 / 4);
        CHECK(expand(packed, size, back) == BLOCK && !memcmp(text, back, BLOCK));
        record(size);
    }
    return finish("lzss");
}

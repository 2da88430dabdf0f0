/* The driver. `base` is the block's address, which must not be cached. */
#include <stdint.h>

#ifndef DAPROF_SETUP_WRITES
#define DAPROF_SETUP_WRITES DAPROF_MOST_WRITES
#endif

/* `daprof ip fill` puts the writes here after linking, so that they move no code. */
struct daprof_setup_table {
    uint32_t hardware, count;
    struct {
        uint32_t offset, value;
        uint32_t header; /* of the loop, if the write puts one in the map */
    } writes[DAPROF_SETUP_WRITES];
};
extern const volatile struct daprof_setup_table daprof_setup;
#define DAPROF_DEFINE_SETUP \
    const volatile struct daprof_setup_table daprof_setup = {DAPROF_HARDWARE_VALUE, 0, {{0, 0, 0}}}

/* Define these two first if the block is not in the processor's address space. */
#ifndef DAPROF_READ
#define DAPROF_READ(base, offset) (*(volatile uint32_t *)((base) + (offset)))
#define DAPROF_WRITE(base, offset, value) (DAPROF_READ(base, offset) = (value))
#endif
#define DAPROF_FIELD(word, name) \
    ((word) >> DAPROF_##name##_SHIFT & ((1u << DAPROF_##name##_BITS) - 1))

enum daprof_error {
    DAPROF_OK,
    DAPROF_ABSENT,         /* no block answers at `base` */
    DAPROF_OTHER_HARDWARE, /* this header is of another preset or version */
    DAPROF_UNFILLED,       /* `daprof ip fill` has not seen this program */
    DAPROF_REFUSED         /* a write had no effect: does the bus carry whole words? */
};

/* Drops whatever was being recorded, and starts anew. `route` is a DAPROF_ROUTE_ value. */
static inline enum daprof_error daprof_start(uintptr_t base, uint32_t route)
{
    if (DAPROF_READ(base, DAPROF_IDENTITY) != DAPROF_IDENTITY_VALUE)
        return DAPROF_ABSENT;
    if (DAPROF_READ(base, DAPROF_HARDWARE) != daprof_setup.hardware)
        return DAPROF_OTHER_HARDWARE;
    uint32_t count = daprof_setup.count;
    if (!count)
        return DAPROF_UNFILLED;
    DAPROF_WRITE(base, DAPROF_RESTART, 0);
    while (DAPROF_FIELD(DAPROF_READ(base, DAPROF_STATUS), STATUS_STATE) !=
           DAPROF_STATUS_STATE_READY) {
    }
    for (uint32_t n = 0; n < count; n++)
        DAPROF_WRITE(base, daprof_setup.writes[n].offset, daprof_setup.writes[n].value);
    DAPROF_WRITE(base, DAPROF_ROUTE, route);
    DAPROF_WRITE(base, DAPROF_COMMAND, DAPROF_COMMAND_ARM);
    uint32_t status = DAPROF_READ(base, DAPROF_STATUS);
    return DAPROF_FIELD(status, STATUS_REFUSED) ? DAPROF_REFUSED : DAPROF_OK;
}

/* Ends the recording. The rest of its bytes then leave by the route. */
static inline void daprof_finish(uintptr_t base)
{
    DAPROF_WRITE(base, DAPROF_COMMAND, DAPROF_COMMAND_FINISH);
}

/* After daprof_finish, under DAPROF_ROUTE_REGISTER: the next byte, or -1 after the last. */
static inline int daprof_next_byte(uintptr_t base)
{
    for (;;) {
        uint32_t data = DAPROF_READ(base, DAPROF_DATA);
        if (DAPROF_FIELD(data, DATA_VALID))
            return (int)DAPROF_FIELD(data, DATA_BYTE);
        if (DAPROF_FIELD(data, DATA_ENDED))
            return -1;
    }
}

struct daprof_loop {
    uint32_t header; /* its address; for a loop outside the map, the low bits of it */
    uint32_t exact;  /* 0 if it is outside the map, evicted a row or was cut, or steps were lost */
    uint64_t executions, iterations, cycles;
};

/* Reads a field of up to 56 bits. */
static inline uint64_t daprof_bits(const uint8_t *bytes, unsigned shift, unsigned bits)
{
    uint64_t value = 0;
    for (unsigned n = (shift + bits + 7) / 8; n > shift / 8; n--)
        value = value << 8 | bytes[n - 1];
    return value >> shift % 8 & (((uint64_t)1 << bits) - 1);
}
#define DAPROF_GET(bytes, name) daprof_bits(bytes, DAPROF_##name##_SHIFT, DAPROF_##name##_BITS)
#define DAPROF_ROW(row, word, field) \
    DAPROF_GET((row) + DAPROF_ROW_##word * DAPROF_WORD_BYTES, WORD_##field)

/* Reads a packet, and keeps its first `room` bytes. Returns 0 after the last. */
static inline int daprof_next_packet(uintptr_t base, uint8_t *packet, unsigned room)
{
    unsigned size = 0;
    for (int byte; (byte = daprof_next_byte(base)) >= 0;) {
        if (byte == DAPROF_FLAG) {
            if (size)
                return 1;
            continue;
        }
        if (byte == DAPROF_ESCAPE)
            byte = daprof_next_byte(base) ^ (int)DAPROF_TOGGLE;
        if (size < room)
            packet[size++] = (uint8_t)byte;
    }
    return 0;
}

static inline void daprof_read_row(const uint8_t *row, struct daprof_loop *loop)
{
    uint32_t index = (uint32_t)DAPROF_GET(row, KEY_INDEX);
    int discovered = (int)DAPROF_GET(row, KEY_DISCOVERED);
    loop->header = 2 * index;
    for (uint32_t n = 0, count = daprof_setup.count; !discovered && n < count; n++) {
        if (daprof_setup.writes[n].offset == DAPROF_MAP + 4 * index) {
            loop->header = daprof_setup.writes[n].header;
            break;
        }
    }
    loop->exact = !(discovered || DAPROF_ROW(row, INHERITED, FLAG) ||
                    DAPROF_ROW(row, EXECUTIONS, FLAG) || DAPROF_ROW(row, ITERATIONS, FLAG));
    loop->executions = DAPROF_ROW(row, EXECUTIONS, COUNT);
    loop->iterations = DAPROF_ROW(row, ITERATIONS, COUNT);
    loop->cycles = DAPROF_ROW(row, WEIGHT, COUNT) - DAPROF_ROW(row, INHERITED, COUNT);
}

/* Ends a recording under DAPROF_ROUTE_REGISTER. Fills `loops` with up to `most` of those in the
   table, with the most cycles first, and returns how many. */
static inline unsigned daprof_hot_loops(uintptr_t base, struct daprof_loop *loops, unsigned most)
{
    enum { ROW_BYTES = DAPROF_ROW_WORDS * DAPROF_WORD_BYTES };
    uint8_t packet[DAPROF_HEADER_BYTES + ROW_BYTES + DAPROF_SUMMARY_BYTES]; /* room for either */
    const uint8_t *body = packet + DAPROF_HEADER_BYTES;
    unsigned count = 0;
    daprof_finish(base);
    while (daprof_next_packet(base, packet, sizeof packet)) {
        uint64_t kind = DAPROF_GET(packet, HEADER_KIND);
        if (kind == DAPROF_HEADER_KIND_SUMMARY && DAPROF_GET(body, SUMMARY_LOST_STEPS)) {
            for (unsigned n = 0; n < count; n++)
                loops[n].exact = 0;
        }
        if (kind != DAPROF_HEADER_KIND_LOOP || DAPROF_ROW(body, KEY, FLAG)) /* evicted */
            continue;
        uint64_t cycles = DAPROF_ROW(body, WEIGHT, COUNT) - DAPROF_ROW(body, INHERITED, COUNT);
        if (!cycles)
            continue;
        unsigned place = count;
        for (; place && loops[place - 1].cycles < cycles; place--) {
            if (place < most)
                loops[place] = loops[place - 1];
        }
        if (place < most)
            daprof_read_row(body, &loops[place]);
        count += count < most;
    }
    return count;
}

/* Sends and receives Ethernet frames. Its CRC has no table, as where memory is short. */
#include "../workloads/workload.h"

#define RESIDUE 0x2144df1cu /* the CRC of any frame that ends in its own */
#define MAX_FRAME 1518

#ifdef ACCELERATOR
STAGE uint32_t crc32(const uint8_t *data, int length)
{
    volatile struct { uint32_t crc, address, length; } *unit = (void *)ACCELERATOR;
    __asm__ volatile("" ::: "memory"); /* it reads what the program has stored */
    unit->crc = ~0u;
    unit->address = (uint32_t)data;
    unit->length = length;
    return ~unit->crc; /* waits for the result */
}
#else
STAGE uint32_t crc32(const uint8_t *data, int length)
{
    uint32_t crc = ~0u;
    while (length--) {
        crc ^= *data++;
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xedb88320u : 0);
    }
    return ~crc;
}
#endif

/* Most frames are short. Returns the length, with the CRC. */
STAGE int send(uint8_t *frame)
{
    int length = 60 + random_below(random_below(4) ? 100 : MAX_FRAME - 63);
    for (int i = 0; i < length; i++)
        frame[i] = random32();
    uint32_t crc = crc32(frame, length);
    memcpy(frame + length, &crc, sizeof crc);
    record(crc);
    return length + sizeof crc;
}

int main(int argc, char **argv)
{
    static uint8_t frame[MAX_FRAME];
    int frames = begin(argc, argv, 100);
    CHECK(crc32((const uint8_t *)"123456789", 9) == 0xcbf43926);
    while (frames--) {
        int length = send(frame);
        bool damaged = random_below(8) == 0;
        if (damaged)
            frame[random_below(length)] ^= 1 << random_below(8);
        CHECK((crc32(frame, length) != RESIDUE) == damaged);
    }
    return finish("frames");
}

/* Ethernet's CRC-32 on frames of mixed lengths. Three methods must agree, and an error must show. */
#include "workload.h"

#define POLYNOMIAL 0xedb88320u
#define RESIDUE 0x2144df1cu /* the CRC of any frame that ends in its own */
#define HEADER 14
#define MAX_FRAME 1518

static uint32_t tables[4][256];

static uint32_t shift_byte(uint32_t crc)
{
    for (int bit = 0; bit < 8; bit++)
        crc = crc >> 1 ^ (crc & 1 ? POLYNOMIAL : 0);
    return crc;
}

STAGE void make_tables(void)
{
    for (int byte = 0; byte < 256; byte++)
        tables[0][byte] = shift_byte(byte);
    for (int slice = 1; slice < 4; slice++)
        for (int byte = 0; byte < 256; byte++) {
            uint32_t before = tables[slice - 1][byte];
            tables[slice][byte] = before >> 8 ^ tables[0][before & 0xff];
        }
}

STAGE uint32_t crc_by_bits(const uint8_t *data, int length)
{
    uint32_t crc = ~0u;
    while (length--)
        crc = shift_byte(crc ^ *data++);
    return ~crc;
}

STAGE uint32_t crc_by_bytes(uint32_t crc, const uint8_t *data, int length)
{
    for (crc = ~crc; length--;)
        crc = crc >> 8 ^ tables[0][(crc ^ *data++) & 0xff];
    return ~crc;
}

STAGE uint32_t crc_by_words(const uint8_t *data, int length)
{
    uint32_t crc = ~0u;
    for (; length >= 4; length -= 4, data += 4) {
        crc ^= data[0] | data[1] << 8 | data[2] << 16 | (uint32_t)data[3] << 24;
        crc = tables[3][crc & 0xff] ^ tables[2][crc >> 8 & 0xff] ^ tables[1][crc >> 16 & 0xff] ^
              tables[0][crc >> 24];
    }
    return crc_by_bytes(~crc, data, length);
}

/* Fills a frame and appends its CRC. Most frames are short. Returns the whole length. */
STAGE int send_frame(uint8_t *frame)
{
    int length = 60 + random_below(random_below(4) ? 100 : MAX_FRAME - 63);
    for (int i = 0; i < length; i++)
        frame[i] = random32();
    uint32_t crc = crc_by_bytes(0, frame, length);
    for (int i = 0; i < 4; i++)
        frame[length++] = crc >> 8 * i;
    record(crc);
    return length;
}

int main(int argc, char **argv)
{
    static uint8_t frame[MAX_FRAME];
    int frames = 4 * begin(argc, argv, 100);
    make_tables();
    CHECK(crc_by_bytes(0, (const uint8_t *)"123456789", 9) == 0xcbf43926);
    while (frames--) {
        int length = send_frame(frame);
        CHECK(crc_by_bits(frame, HEADER) == crc_by_words(frame, HEADER));
        bool damaged = random_below(8) == 0;
        if (damaged)
            frame[random_below(length)] ^= 1 << random_below(8);
        CHECK((crc_by_words(frame, length) != RESIDUE) == damaged);
    }
    return finish("crc");
}

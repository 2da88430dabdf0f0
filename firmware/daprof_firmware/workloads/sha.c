/* SHA-256 and HMAC. A published digest must come out, and a message fed in pieces must hash as it
   does whole. */
#include "workload.h"

#define BLOCK 64
#define DIGEST 32

/* From FIPS 180-4: the fractions of the cube roots of the first 64 primes. */
static const uint32_t ROUND_CONSTANTS[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

struct sha256 {
    uint32_t state[8], length;
    uint8_t pending[BLOCK];
};

static uint32_t rotate(uint32_t x, int by)
{
    return x >> by | x << (32 - by);
}

STAGE void compress(uint32_t *state, const uint8_t *block)
{
    uint32_t w[64];
    for (int i = 0; i < 16; i++, block += 4)
        w[i] = (uint32_t)block[0] << 24 | block[1] << 16 | block[2] << 8 | block[3];
    for (int i = 16; i < 64; i++) {
        uint32_t far = w[i - 15], near = w[i - 2];
        w[i] = w[i - 16] + (rotate(far, 7) ^ rotate(far, 18) ^ far >> 3) + w[i - 7] +
               (rotate(near, 17) ^ rotate(near, 19) ^ near >> 10);
    }
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
    uint32_t e = state[4], f = state[5], g = state[6], h = state[7];
    for (int i = 0; i < 64; i++) {
        uint32_t choice = g ^ (e & (f ^ g)), majority = (a & b) | (c & (a | b));
        uint32_t mix = h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + choice +
                       ROUND_CONSTANTS[i] + w[i];
        h = g, g = f, f = e, e = d + mix, d = c, c = b, b = a;
        a = mix + (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + majority;
    }
    state[0] += a, state[1] += b, state[2] += c, state[3] += d;
    state[4] += e, state[5] += f, state[6] += g, state[7] += h;
}

static void start(struct sha256 *hash)
{
    *hash = (struct sha256){{0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c,
                             0x1f83d9ab, 0x5be0cd19}};
}

STAGE void update(struct sha256 *hash, const void *data, int length)
{
    for (const uint8_t *next = data; length;) {
        int held = hash->length % BLOCK, taken = clamp(length, 0, BLOCK - held);
        if (taken < BLOCK)
            memcpy(hash->pending + held, next, taken);
        if (held + taken == BLOCK)
            compress(hash->state, held ? hash->pending : next);
        hash->length += taken;
        next += taken;
        length -= taken;
    }
}

STAGE void conclude(struct sha256 *hash, uint8_t *result)
{
    static const uint8_t PADDING[BLOCK] = {0x80};
    uint8_t bits[8];
    for (int i = 0; i < 8; i++)
        bits[i] = (uint64_t)hash->length * 8 >> (56 - 8 * i);
    update(hash, PADDING, 1 + (BLOCK - 9 - hash->length) % BLOCK);
    update(hash, bits, sizeof bits);
    for (int i = 0; i < DIGEST; i++)
        result[i] = hash->state[i / 4] >> (24 - 8 * (i % 4));
}

static void start_keyed(struct sha256 *hash, const char *key, uint8_t mask)
{
    uint8_t block[BLOCK];
    for (int i = 0; i < BLOCK; i++)
        block[i] = (*key ? *key++ : 0) ^ mask;
    start(hash);
    update(hash, block, BLOCK);
}

/* The message arrives in pieces of up to `piece` bytes. */
STAGE void hmac(const char *key, const uint8_t *message, int length, int piece, uint8_t *result)
{
    struct sha256 hash;
    start_keyed(&hash, key, 0x36);
    for (int at = 0; at < length; at += piece)
        update(&hash, message + at, clamp(length - at, 0, piece));
    conclude(&hash, result);
    start_keyed(&hash, key, 0x5c);
    update(&hash, result, DIGEST);
    conclude(&hash, result);
}

int main(int argc, char **argv)
{
    static uint8_t message[1024], whole[DIGEST], pieced[DIGEST];
    int messages = begin(argc, argv, 36);
    hmac("Jefe", (const uint8_t *)"what do ya want for nothing?", 28, 28, whole);
    CHECK(!memcmp(whole, "\x5b\xdc\xc1\x46\xbf\x60\x75\x4e", 8)); /* RFC 4231, case 2 */
    while (messages--) {
        int length = 1 + random_below(sizeof message);
        for (int i = 0; i < length; i++)
            message[i] = random32();
        hmac("firmware key", message, length, length, whole);
        hmac("firmware key", message, length, 5 + random_below(90), pieced);
        CHECK(!memcmp(whole, pieced, DIGEST));
        record(whole[0] << 8 | whole[1]);
    }
    return finish("sha");
}

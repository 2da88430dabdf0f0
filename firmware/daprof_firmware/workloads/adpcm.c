/* IMA ADPCM: four bits a sample. The decoded sound must follow the original. */
#include "workload.h"

#define FRAME 400

static const int8_t INDEX_CHANGE[8] = {-1, -1, -1, -1, 2, 4, 6, 8};
static const int16_t STEPS[89] = {
    7,     8,     9,     10,    11,    12,    13,    14,    16,    17,    19,   21,    23,
    25,    28,    31,    34,    37,    41,    45,    50,    55,    60,    66,   73,    80,
    88,    97,    107,   118,   130,   143,   157,   173,   190,   209,   230,  253,   279,
    307,   337,   371,   408,   449,   494,   544,   598,   658,   724,   796,  876,   963,
    1060,  1166,  1282,  1411,  1552,  1707,  1878,  2066,  2272,  2499,  2749, 3024,  3327,
    3660,  4026,  4428,  4871,  5358,  5894,  6484,  7132,  7845,  8630,  9493, 10442, 11487,
    12635, 13899, 15289, 16818, 18500, 20350, 22385, 24623, 27086, 29794, 32767,
};

struct codec {
    int predicted, index;
};

/* Pulses from the glottis ring in one resonance, as in a vowel. */
STAGE void synthesize(int16_t *samples)
{
    static int previous, earlier;
    int pitch = 60 + random_below(60), feedback = 7700 + random_below(300);
    for (int i = 0, phase = 0; i < FRAME; i++) {
        int drive = random_below(65) - 32 + (phase < 8 ? 200 : 0);
        int sample = drive + ((previous * feedback - earlier * 3960) >> 12);
        earlier = previous;
        samples[i] = previous = clamp(sample, INT16_MIN, INT16_MAX);
        if (++phase == pitch)
            phase = 0;
    }
}

static int advance(struct codec *codec, int code)
{
    int step = STEPS[codec->index], change = step >> 3;
    if (code & 4)
        change += step;
    if (code & 2)
        change += step >> 1;
    if (code & 1)
        change += step >> 2;
    codec->predicted = clamp(codec->predicted + (code & 8 ? -change : change), INT16_MIN, INT16_MAX);
    codec->index = clamp(codec->index + INDEX_CHANGE[code & 7], 0, COUNT(STEPS) - 1);
    return codec->predicted;
}

STAGE void encode(struct codec *codec, const int16_t *samples, uint8_t *packed)
{
    for (int i = 0; i < FRAME; i++) {
        int error = samples[i] - codec->predicted, code = error < 0 ? 8 : 0;
        error = abs(error);
        for (int bit = 4, step = STEPS[codec->index]; bit; bit >>= 1, step >>= 1)
            if (error >= step) {
                code |= bit;
                error -= step;
            }
        advance(codec, code);
        packed[i / 2] = i & 1 ? packed[i / 2] | code << 4 : code;
    }
}

STAGE void decode(struct codec *codec, const uint8_t *packed, int16_t *samples)
{
    for (int i = 0; i < FRAME; i++)
        samples[i] = advance(codec, packed[i / 2] >> 4 * (i & 1) & 15);
}

STAGE bool within_15_db(const int16_t *original, const int16_t *decoded)
{
    int64_t signal = 0, noise = 0;
    for (int i = 0; i < FRAME; i++) {
        int error = original[i] - decoded[i];
        signal += original[i] * original[i];
        noise += (int64_t)error * error;
    }
    return signal > 32 * noise;
}

int main(int argc, char **argv)
{
    static int16_t original[FRAME], decoded[FRAME];
    static uint8_t packed[FRAME / 2];
    struct codec encoder = {0, 30}, decoder = encoder;
    for (int frames = begin(argc, argv, 60); frames--;) {
        synthesize(original);
        encode(&encoder, original, packed);
        decode(&decoder, packed, decoded);
        CHECK(within_15_db(original, decoded));
        CHECK(decoder.predicted == encoder.predicted);
        record(decoder.predicted);
    }
    return finish("adpcm");
}

/* What the drivers share: their arguments, made-up input and a digest of their output. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint32_t random_state, digest = 2166136261u;

/* Seeds the input from argv[2] and returns the size in argv[1]. */
static inline int begin(int argc, char **argv, int default_size)
{
    random_state = argc > 2 ? atoi(argv[2]) : 1;
    return argc > 1 && strcmp(argv[1], "-") ? atoi(argv[1]) : default_size;
}

static inline unsigned random16(void)
{
    random_state = random_state * 1664525 + 1013904223;
    return random_state >> 16;
}

static inline void absorb(const void *data, size_t size)
{
    for (const uint8_t *byte = (const uint8_t *)data; size--;)
        digest = (digest ^ *byte++) * 16777619;
}

static inline int finish(int failed)
{
    printf("%08lx\n", (unsigned long)digest);
    return failed != 0;
}

/* Gradients, tiles and a little noise. */
static inline uint8_t *make_image(int width, int height, int channels)
{
    uint8_t *image = (uint8_t *)malloc(width * height * channels), *pixel = image;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            for (int c = 0; c < channels; c++)
                *pixel++ = (x * (c + 1) + y * 2) % 160 + ((x ^ y) & 8) * 8 + (random16() % 8 == 0);
    return image;
}

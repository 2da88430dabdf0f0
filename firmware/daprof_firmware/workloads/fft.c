/* A spectrum analyser in fixed point. It must find a tone among noise and a weaker tone, and the
   inverse transform must give the samples back. */
#include "workload.h"

#define BITS 8
#define POINTS (1 << BITS)
#define ONE (1 << 30)
#define COS_STEP 1073418433 /* cos and sin of 2 pi / POINTS, times ONE */
#define SIN_STEP 26350943

struct complex {
    int32_t re, im;
};

static struct complex roots[POINTS];

static struct complex multiply(struct complex a, struct complex unit)
{
    return (struct complex){((int64_t)a.re * unit.re - (int64_t)a.im * unit.im) >> 30,
                            ((int64_t)a.re * unit.im + (int64_t)a.im * unit.re) >> 30};
}

STAGE void make_roots(void)
{
    roots[0] = (struct complex){ONE, 0};
    for (int i = 1; i < POINTS; i++)
        roots[i] = multiply(roots[i - 1], (struct complex){COS_STEP, SIN_STEP});
}

STAGE void sample_tones(int32_t *samples, int loud, int quiet)
{
    int phase = random_below(POINTS);
    for (int i = 0; i < POINTS; i++)
        samples[i] = (roots[(loud * i + phase) % POINTS].re >> 16) +
                     (roots[quiet * i % POINTS].im >> 18) + random_below(2048) - 1024;
}

STAGE void apply_hann_window(int32_t *samples)
{
    for (int i = 0; i < POINTS; i++)
        samples[i] = samples[i] * (ONE / 2 - roots[i].re / 2 >> 15) >> 15;
}

STAGE void reverse_bits(struct complex *data)
{
    for (int i = 1, j = 0; i < POINTS; i++) {
        int bit = POINTS / 2;
        for (; j & bit; bit >>= 1)
            j ^= bit;
        j |= bit;
        if (i < j) {
            struct complex other = data[j];
            data[j] = data[i];
            data[i] = other;
        }
    }
}

/* `sign` is -1 forwards and 1 backwards. Neither way scales. */
STAGE void transform(struct complex *data, int sign)
{
    reverse_bits(data);
    for (int half = 1, stride = POINTS / 2; half < POINTS; half *= 2, stride /= 2)
        for (int start = 0; start < POINTS; start += 2 * half)
            for (int k = 0; k < half; k++) {
                struct complex *low = &data[start + k], *high = low + half;
                struct complex turned = multiply(*high, roots[sign * k * stride & (POINTS - 1)]);
                *high = (struct complex){low->re - turned.re, low->im - turned.im};
                *low = (struct complex){low->re + turned.re, low->im + turned.im};
            }
}

STAGE int strongest_bin(const struct complex *spectrum)
{
    int64_t most = 0;
    int best = 0;
    for (int bin = 1; bin < POINTS / 2; bin++) {
        struct complex z = spectrum[bin];
        int64_t power = (int64_t)z.re * z.re + (int64_t)z.im * z.im;
        if (power > most) {
            most = power;
            best = bin;
        }
    }
    return best;
}

int main(int argc, char **argv)
{
    static int32_t samples[POINTS];
    static struct complex data[POINTS];
    int frames = begin(argc, argv, 36);
    make_roots();
    while (frames--) {
        int loud = 4 + random_below(POINTS / 2 - 8);
        sample_tones(samples, loud, random_below(POINTS / 2));
        apply_hann_window(samples);
        for (int i = 0; i < POINTS; i++)
            data[i] = (struct complex){samples[i], 0};
        transform(data, -1);
        CHECK(strongest_bin(data) == loud);
        record(data[loud].re);
        transform(data, 1);
        for (int i = 0; i < POINTS; i++)
            CHECK(abs((data[i].re >> BITS) - samples[i]) <= 4 && abs(data[i].im >> BITS) <= 4);
    }
    return finish("fft");
}

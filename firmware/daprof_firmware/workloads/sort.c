/* Sorts arrays of many lengths in four ways. The results must be in order, and all the same. */
#include "workload.h"

#define MAX_COUNT 600
#define SHORT 8

static uint32_t spare[MAX_COUNT];

static void swap(uint32_t *a, uint32_t *b)
{
    uint32_t kept = *a;
    *a = *b;
    *b = kept;
}

STAGE void insertion_sort(uint32_t *keys, int count)
{
    for (int i = 1; i < count; i++) {
        uint32_t key = keys[i];
        int at = i;
        for (; at && keys[at - 1] > key; at--)
            keys[at] = keys[at - 1];
        keys[at] = key;
    }
}

STAGE void quicksort(uint32_t *keys, int count)
{
    while (count > SHORT) {
        uint32_t *low = keys, *middle = keys + count / 2, *high = keys + count - 1;
        if (*middle < *low)
            swap(middle, low);
        if (*high < *middle)
            swap(high, middle);
        if (*middle < *low)
            swap(middle, low);
        for (uint32_t pivot = *middle;; swap(low, high)) {
            while (*++low < pivot)
                ;
            while (*--high > pivot)
                ;
            if (low >= high)
                break;
        }
        quicksort(low, keys + count - low);
        count = low - keys;
    }
    insertion_sort(keys, count);
}

STAGE void merge_sort(uint32_t *keys, int count)
{
    if (count < 2)
        return;
    int half = count / 2;
    merge_sort(keys, half);
    merge_sort(keys + half, count - half);
    for (int i = 0; i < half; i++)
        spare[i] = keys[i];
    for (int left = 0, right = half, out = 0; left < half; out++)
        keys[out] = right < count && keys[right] < spare[left] ? keys[right++] : spare[left++];
}

STAGE void sift_down(uint32_t *keys, int at, int count)
{
    for (int child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && keys[child + 1] > keys[child];
        if (keys[at] >= keys[child])
            return;
        swap(&keys[at], &keys[child]);
    }
}

STAGE void heap_sort(uint32_t *keys, int count)
{
    for (int at = count / 2; at--;)
        sift_down(keys, at, count);
    while (--count > 0) {
        swap(&keys[0], &keys[count]);
        sift_down(keys, 0, count);
    }
}

STAGE void radix_sort(uint32_t *keys, int count)
{
    uint32_t *from = keys, *to = spare;
    for (int shift = 0; shift < 32; shift += 8) {
        uint16_t starts[257] = {0};
        for (int i = 0; i < count; i++)
            starts[(from[i] >> shift & 255) + 1]++;
        for (int digit = 0; digit < 256; digit++)
            starts[digit + 1] += starts[digit];
        for (int i = 0; i < count; i++)
            to[starts[from[i] >> shift & 255]++] = from[i];
        to = from;
        from = from == keys ? spare : keys;
    }
}

/* Random keys, keys with many repeats, or keys nearly in order. */
STAGE void make_keys(uint32_t *keys, int count)
{
    int kind = random_below(4);
    for (int i = 0; i < count; i++)
        keys[i] = kind > 1 ? random32() : kind ? random_below(16) : 8 * i + random_below(64);
}

int main(int argc, char **argv)
{
    static void (*const SORTS[])(uint32_t *, int) = {quicksort, merge_sort, heap_sort, radix_sort};
    static uint32_t input[MAX_COUNT], sorted[COUNT(SORTS)][MAX_COUNT];
    int count = 64;
    for (int rounds = begin(argc, argv, 30); rounds--; count = 16 + random_below(MAX_COUNT - 16)) {
        make_keys(input, count);
        for (int method = 0; method < COUNT(SORTS); method++) {
            memcpy(sorted[method], input, count * sizeof *input);
            SORTS[method](sorted[method], count);
            CHECK(!memcmp(sorted[method], sorted[0], count * sizeof *input));
        }
        for (int i = 1; i < count; i++)
            CHECK(sorted[0][i - 1] <= sorted[0][i]);
        record(sorted[0][count / 2]);
    }
    return finish("sort");
}

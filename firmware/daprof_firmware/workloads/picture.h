/* Made-up grey pictures. */
#pragma once
#include "workload.h"

struct box {
    int left, top, right, bottom; /* the last two are just outside */
};

/* A bright box on a dark slope, with sensor noise. */
STAGE void draw_scene(uint8_t *pixels, int width, int height, struct box box)
{
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            bool inside = x >= box.left && x < box.right && y >= box.top && y < box.bottom;
            *pixels++ = (inside ? 190 : 30) + (x + y) / 2 + random_below(8);
        }
}

static inline struct box random_box(int width, int height)
{
    int left = 5 + random_below(width / 4), top = 5 + random_below(height / 4);
    return (struct box){left, top, width - 5 - random_below(4), height - 5 - random_below(4)};
}

/* Canny's edge detector. It must find the outline of a box, and nothing else. */
#include "picture.h"

#define WIDTH 40
#define HEIGHT 28
#define WEAK 100
#define STRONG 300

enum { BACKGROUND, CANDIDATE, EDGE };

static uint8_t picture[HEIGHT][WIDTH], smooth[HEIGHT][WIDTH], marks[HEIGHT][WIDTH];
static uint16_t strength[HEIGHT][WIDTH];
static int8_t across[HEIGHT][WIDTH]; /* the offset to the neighbour across the edge */

STAGE void blur(void)
{
    static const uint8_t WEIGHTS[5] = {1, 4, 6, 4, 1};
    static uint16_t rows[HEIGHT][WIDTH];
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) {
            int sum = 0;
            for (int tap = 0; tap < 5; tap++)
                sum += WEIGHTS[tap] * picture[y][clamp(x + tap - 2, 0, WIDTH - 1)];
            rows[y][x] = sum;
        }
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++) {
            int sum = 128;
            for (int tap = 0; tap < 5; tap++)
                sum += WEIGHTS[tap] * rows[clamp(y + tap - 2, 0, HEIGHT - 1)][x];
            smooth[y][x] = sum >> 8;
        }
}

STAGE void sobel(void)
{
    for (int y = 1; y < HEIGHT - 1; y++)
        for (int x = 1; x < WIDTH - 1; x++) {
            const uint8_t *up = &smooth[y - 1][x], *here = &smooth[y][x], *down = &smooth[y + 1][x];
            int dx = up[1] + 2 * here[1] + down[1] - up[-1] - 2 * here[-1] - down[-1];
            int dy = down[-1] + 2 * down[0] + down[1] - up[-1] - 2 * up[0] - up[1];
            strength[y][x] = abs(dx) + abs(dy);
            if (5 * abs(dy) < 2 * abs(dx))
                across[y][x] = 1;
            else if (5 * abs(dx) < 2 * abs(dy))
                across[y][x] = WIDTH;
            else
                across[y][x] = (dx < 0) == (dy < 0) ? WIDTH + 1 : WIDTH - 1;
        }
}

STAGE void keep_ridges(void)
{
    const uint16_t *all = (const uint16_t *)strength;
    for (int y = 1; y < HEIGHT - 1; y++)
        for (int x = 1; x < WIDTH - 1; x++) {
            int at = y * WIDTH + x, step = across[y][x];
            bool ridge = all[at] >= WEAK && all[at] > all[at - step] && all[at] >= all[at + step];
            marks[y][x] = ridge ? CANDIDATE : BACKGROUND;
        }
}

STAGE void follow(int x, int y)
{
    marks[y][x] = EDGE;
    for (int row = y - 1; row <= y + 1; row++)
        for (int column = x - 1; column <= x + 1; column++)
            if (marks[row][column] == CANDIDATE)
                follow(column, row);
}

STAGE void link_edges(void)
{
    for (int y = 1; y < HEIGHT - 1; y++)
        for (int x = 1; x < WIDTH - 1; x++)
            if (marks[y][x] == CANDIDATE && strength[y][x] >= STRONG)
                follow(x, y);
}

static bool within(struct box box, int margin, int x, int y)
{
    return x >= box.left - margin && x < box.right + margin && y >= box.top - margin &&
           y < box.bottom + margin;
}

STAGE void verify(struct box box)
{
    int found = 0, outline = 2 * (box.right - box.left + box.bottom - box.top);
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            if (marks[y][x] == EDGE) {
                CHECK(within(box, 2, x, y) && !within(box, -2, x, y));
                record(y * WIDTH + x);
                found++;
            }
    CHECK(abs(found - outline) <= 12);
}

int main(int argc, char **argv)
{
    for (int frames = begin(argc, argv, 24); frames--;) {
        struct box box = random_box(WIDTH, HEIGHT);
        draw_scene((uint8_t *)picture, WIDTH, HEIGHT, box);
        blur();
        sobel();
        keep_ridges();
        link_edges();
        verify(box);
    }
    return finish("edges");
}

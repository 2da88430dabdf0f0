/* Routines of known growth, on inputs of twelve lengths. Each comment gives the cost in the cells
   read, n. Routines that compute the same thing check each other. */
#include "workload.h"

#define MOST 1200
#define MOST_ORDER 24
#define STEPS 12

struct node {
    struct node *left, *right;
    int key;
};

/* n */
STAGE int sum_keys(const int *keys, int count)
{
    int sum = 0;
    for (int i = 0; i < count; i++)
        sum += keys[i];
    return sum;
}

/* n */
STAGE int sum_tree(const struct node *node)
{
    return node ? sum_tree(node->left) + node->key + sum_tree(node->right) : 0;
}

/* n: it reads only the keys that it compares. */
STAGE int binary_search(const int *keys, int count, int key)
{
    int low = 0;
    while (low < count) {
        int middle = (low + count) / 2;
        if (keys[middle] == key)
            return middle;
        if (keys[middle] < key)
            low = middle + 1;
        else
            count = middle;
    }
    return -1;
}

/* n */
STAGE void lower_case(char *text)
{
    for (size_t i = 0, length = strlen(text); i < length; i++)
        text[i] |= 0x20;
}

/* n^2: it measures the text again for each letter. */
STAGE void upper_case(char *text)
{
    for (size_t i = 0; i < strlen(text); i++)
        text[i] &= ~0x20;
}

/* n */
STAGE int best_run(const int *keys, int count)
{
    int best = 0;
    for (int i = 0, sum = 0; i < count; i++) {
        sum = (sum > 0 ? sum : 0) + keys[i];
        best = sum > best ? sum : best;
    }
    return best;
}

/* n^3 */
STAGE int best_run_naively(const int *keys, int count)
{
    int best = 0;
    for (int first = 0; first < count; first++)
        for (int last = first; last < count; last++) {
            int sum = sum_keys(keys + first, last - first + 1);
            best = sum > best ? sum : best;
        }
    return best;
}

/* n^3 */
STAGE int count_triangles(const int *keys, int count)
{
    int found = 0;
    for (int a = 0; a < count; a++)
        for (int b = 0; b < count; b++)
            for (int c = 0; c < count; c++)
                found += keys[a] + keys[b] > keys[c];
    return found;
}

/* n^2 */
STAGE int count_inversions(const int *keys, int count)
{
    int found = 0;
    for (int i = 0; i < count; i++)
        for (int j = 0; j < i; j++)
            found += keys[j] > keys[i];
    return found;
}

/* n^2. Returns how many keys it moved. */
STAGE int insertion_sort(int *keys, int count)
{
    int moves = 0;
    for (int i = 1; i < count; i++) {
        int key = keys[i], at = i;
        for (; at && keys[at - 1] > key; at--, moves++)
            keys[at] = keys[at - 1];
        keys[at] = key;
    }
    return moves;
}

/* n log n */
STAGE void merge_sort(int *keys, int *spare, int count)
{
    if (count < 2)
        return;
    int half = count / 2;
    merge_sort(keys, spare, half);
    merge_sort(keys + half, spare, count - half);
    for (int out = 0, a = 0, b = half; out < count; out++)
        spare[out] = b == count || (a < half && keys[a] <= keys[b]) ? keys[a++] : keys[b++];
    memcpy(keys, spare, count * sizeof *keys);
}

/* n log n */
STAGE void heap_sort(int *keys, int count)
{
    for (int start = count / 2; count > 1;) {
        int key, at = start ? --start : -1;
        if (at < 0) {
            key = keys[--count];
            keys[count] = keys[at = 0];
        } else {
            key = keys[at];
        }
        for (int child; (child = 2 * at + 1) < count; at = child) {
            child += child + 1 < count && keys[child + 1] > keys[child];
            if (keys[child] <= key)
                break;
            keys[at] = keys[child];
        }
        keys[at] = key;
    }
}

/* n log n */
STAGE int search_all(const int *keys, int count)
{
    int found = 0;
    for (int i = 0; i < count; i++)
        found += binary_search(keys, count, keys[i]) >= 0;
    return found;
}

/* n^1.5: order^3 steps over 2 order^2 cells. */
STAGE void multiply(int *product, const int *a, const int *b, int order)
{
    for (int row = 0; row < order; row++)
        for (int column = 0; column < order; column++) {
            int sum = 0;
            for (int k = 0; k < order; k++)
                sum += a[row * order + k] * b[k * order + column];
            product[row * order + column] = sum;
        }
}

/* n^1.5 */
STAGE void shortest_paths(int *lengths, int order)
{
    for (int via = 0; via < order; via++)
        for (int from = 0; from < order; from++)
            for (int to = 0; to < order; to++) {
                int length = lengths[from * order + via] + lengths[via * order + to];
                if (length < lengths[from * order + to])
                    lengths[from * order + to] = length;
            }
}

static int keys[MOST], copy[MOST], spare[MOST];

static void fill(int *values, int count, int least)
{
    for (int i = 0; i < count; i++)
        values[i] = least + random_below(2000);
}

/* From `least`, it doubles every three steps, give or take. */
static int length_at(int step, int least)
{
    int length = (least * (4 + step % 3) << step / 3) / 4;
    return length + random_below(length / 8 + 1);
}

static struct node *plant(struct node *nodes, int first, int end)
{
    if (first == end)
        return NULL;
    int middle = (first + end) / 2;
    nodes[middle] = (struct node){plant(nodes, first, middle), plant(nodes, middle + 1, end), keys[middle]};
    return &nodes[middle];
}

STAGE void try_long_inputs(int count)
{
    static struct node nodes[MOST];
    fill(keys, count, 0);
    memcpy(copy, keys, count * sizeof *keys);
    CHECK(sum_tree(plant(nodes, 0, count)) == sum_keys(keys, count));
    merge_sort(keys, spare, count);
    heap_sort(copy, count);
    CHECK(!memcmp(keys, copy, count * sizeof *keys));
    CHECK(search_all(keys, count) == count);
    record(best_run(keys, count));
}

STAGE void try_short_inputs(int count)
{
    char *text = (char *)spare;
    fill(keys, count, 0);
    int inversions = count_inversions(keys, count);
    CHECK(insertion_sort(keys, count) == inversions);
    for (int i = 0; i < 2 * count; i++)
        text[i] = 'a' + random_below(26);
    text[2 * count] = 0;
    strcpy((char *)copy, text);
    upper_case(text);
    CHECK(text[count] <= 'Z');
    lower_case(text);
    CHECK(!strcmp(text, (char *)copy));
    record(inversions);
}

STAGE void try_tiny_inputs(int count)
{
    fill(keys, count, -1000);
    CHECK(best_run(keys, count) == best_run_naively(keys, count));
    record(count_triangles(keys, count));
}

STAGE void try_matrices(int order)
{
    fill(keys, 2 * order * order, 1);
    multiply(copy, keys, keys + order * order, order);
    shortest_paths(keys, order);
    CHECK(keys[order - 1] <= keys[1] + keys[2 * order - 1]);
    record(sum_keys(copy, order) + sum_keys(keys, order * order));
}

int main(int argc, char **argv)
{
    for (int round = 0, rounds = begin(argc, argv, STEPS); round < rounds; round++) {
        int step = round % STEPS;
        try_long_inputs(length_at(step, 48));
        try_short_inputs(length_at(step, 12));
        try_tiny_inputs(length_at(step, 3));
        try_matrices(clamp(3 + step + step * step / 16, 3, MOST_ORDER));
    }
    return finish("growth");
}

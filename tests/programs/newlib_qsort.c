#include "driver.h"

struct record {
    int key;
    char name[8];
};

static int by_key(const void *a, const void *b)
{
    return ((const struct record *)a)->key - ((const struct record *)b)->key;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct record *)a)->name, ((const struct record *)b)->name);
}

int main(int argc, char **argv)
{
    int count = 64 * begin(argc, argv, 50), missing = 0;
    struct record *records = calloc(count, sizeof *records);
    for (int i = 0; i < count; i++) {
        records[i].key = random16();
        for (int letter = 2 + random16() % 5; letter--;)
            records[i].name[letter] = 'a' + random16() % 26;
    }
    qsort(records, count, sizeof *records, by_name);
    absorb(records, count * sizeof *records);
    qsort(records, count, sizeof *records, by_key);
    for (int i = 0; i < count; i++)
        missing += !bsearch(&records[i], records, count, sizeof *records, by_key);
    return finish(missing);
}

/* Uses much of the C library, and prints only what the standard fixes. It needs a folder to write
   in, and two numbers on standard input. It exits with 42. */
#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static jmp_buf recovery;
static volatile double half = 0.5;
static int constructed;

__attribute__((constructor)) static void construct(void)
{
    constructed = 1;
}

static void farewell(void)
{
    printf("no newline at the end");
}

static int descending(const void *a, const void *b)
{
    return *(const int *)b - *(const int *)a;
}

static void dive(int depth)
{
    if (depth == 3)
        longjmp(recovery, 7);
    dive(depth + 1);
}

static void use_files(void)
{
    char text[32] = "";
    FILE *file = fopen("notes.txt", "w");
    assert(file && fputs("first\n", file) >= 0 && !fclose(file));
    assert((file = fopen("notes.txt", "a")) && fprintf(file, "second %d\n", 2) && !fclose(file));
    assert((file = fopen("notes.txt", "r+")) && fputc('F', file) == 'F' && !fclose(file));
    assert((file = fopen("notes.txt", "rb")) && !fseek(file, 0, SEEK_END));
    printf("%ld bytes\n", ftell(file));
    rewind(file);
    assert(fgets(text, sizeof text, file) && !fseek(file, 2, SEEK_CUR));
    printf("%s", text);
    size_t count = fread(text, 1, sizeof text, file);
    printf("%.*s", (int)count, text);
    assert(feof(file) && !fclose(file) && !remove("notes.txt"));
    assert(!fopen("notes.txt", "r") && errno == ENOENT);
    fputs("flushed by exit", fopen("left-open.txt", "w"));
}

int main(int argc, char **argv)
{
    int numbers[] = {3, 9, 1, 4}, whole, jumped;
    double fraction;
    char text[64], *heap = realloc(calloc(10, 1), 50000);
    atexit(farewell);
    for (int i = 1; i < argc; i++)
        printf("[%s]", argv[i]);
    assert(constructed && heap && !heap[9] && scanf("%d %lf", &whole, &fraction) == 2);
    printf("\n%d %.3f %e %g\n", whole, fraction, fraction * 1e20, strtod("1.25e-2", NULL));
    printf("%" PRIu32 " %lld %-5x|\n", UINT32_MAX, -(1LL << 40) / whole, 255);
    printf("%.9f %.9f %.9f %.9f\n", sin(half), exp(half), pow(half, 2.5), atan2(half, 3));
    printf("%.5f %.5f %.1f %d\n", sqrtf(half), logf(half), floor(-half), isnan(sqrt(-half)) != 0);
    qsort(numbers, 4, sizeof *numbers, descending);
    printf("%d %d %ld\n", numbers[0], numbers[3], strtol("-0x1f", NULL, 0));
    for (char *word = strtok(strcpy(text, "one,two"), ","); word; word = strtok(NULL, ","))
        printf("%c%s ", toupper(*word), word + 1);
    strftime(text, sizeof text, "%Y-%m-%d %H:%M", gmtime(&(time_t){1000000000}));
    puts(text);
    assert(time(NULL) > 0 && clock() != (clock_t)-1);
    if (!(jumped = setjmp(recovery)))
        dive(0);
    fprintf(stderr, "jumped with %d\n", jumped);
    use_files();
    return 42;
}

/* A program's life: arguments, heap and exit. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "host.h"

#define APPLICATION_EXIT 0x20026
#define MAX_COMMAND_LINE 4096

extern char __bss_start[], __bss_end[];
void __libc_init_array(void);
int main(int argc, char **argv);

/* The entry code fills this before .bss is cleared. */
__attribute__((section(".data"))) struct {
    char *heap_base, *heap_limit, *stack_base, *stack_limit;
} __free_memory;

/* Splits at spaces, as newlib does: a word that starts with a quote runs to the matching one. */
static int split(char *text, char **words)
{
    int count = 0;
    while (*text) {
        if (*text == ' ') {
            text++;
            continue;
        }
        char end = *text == '"' || *text == '\'' ? *text++ : ' ';
        words[count++] = text;
        while (*text && *text != end)
            text++;
        if (*text)
            *text++ = '\0';
    }
    words[count] = NULL;
    return count;
}

void __start_program(void)
{
    char line[MAX_COMMAND_LINE];
    uintptr_t block[] = {(uintptr_t)line, sizeof line};
    memset(__bss_start, 0, __bss_end - __bss_start);
    if (semihosting(SYS_GET_CMDLINE, block))
        line[block[1] = 0] = '\0';
    char *argv[block[1] / 2 + 2];
    int argc = split(line, argv);
    __libc_init_array();
    exit(main(argc, argv));
}

__attribute__((weak)) void _exit(int status)
{
    for (;;)
        HOST(SYS_EXIT_EXTENDED, APPLICATION_EXIT, status);
}

__attribute__((weak)) void *sbrk(ptrdiff_t size)
{
    char *start = __free_memory.heap_base;
    if (size > __free_memory.heap_limit - start) {
        errno = ENOMEM;
        return (void *)-1;
    }
    __free_memory.heap_base += size;
    return start;
}

__attribute__((weak)) pid_t getpid(void)
{
    return 1;
}

/* A signal ends the program, with the status that a shell would show. */
__attribute__((weak)) int kill(pid_t process, int signal)
{
    _exit(128 + signal);
}

/* Calls to the host, by semihosting. */
#pragma once
#include <stdint.h>
#include <sys/types.h>

#include "semihosting_call.h"

enum {
    SYS_OPEN = 0x01,
    SYS_CLOSE = 0x02,
    SYS_WRITE = 0x05,
    SYS_READ = 0x06,
    SYS_SEEK = 0x0a,
    SYS_FLEN = 0x0c,
    SYS_REMOVE = 0x0e,
    SYS_RENAME = 0x0f,
    SYS_TIME = 0x11,
    SYS_ERRNO = 0x13,
    SYS_GET_CMDLINE = 0x15,
    SYS_EXIT_EXTENDED = 0x20,
    SYS_ELAPSED = 0x30,
    SYS_TICKFREQ = 0x31,
};

#define HOST(operation, ...) semihosting(operation, (uintptr_t[]){__VA_ARGS__})

/* For names that C leaves to the program, which may have a function of its own called `open`. */
#define POSIX_NAME(name, function) __typeof__(name) name __attribute__((weak, alias(#function)))

#define MAX_DESCRIPTORS 32

int __open(const char *name, int flags, ...);
int __close(int fd);
ssize_t __read(int fd, void *buffer, size_t size);
ssize_t __write(int fd, const void *buffer, size_t size);
off_t __lseek(int fd, off_t offset, int whence);

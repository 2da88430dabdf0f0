/* File descriptors over the host's handles. 0, 1 and 2 are the console. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "host.h"

enum { MODE_READ = 1, MODE_UPDATE = 2, MODE_WRITE = 5, MODE_APPEND = 9 }; /* "rb", "+", ... */

static struct descriptor {
    int handle;     /* 0 while closed */
    off_t position; /* the host cannot be asked for it */
} descriptors[MAX_DESCRIPTORS];

static int fail(int number)
{
    errno = number;
    return -1;
}

static int checked(int result)
{
    return result < 0 ? fail(semihosting(SYS_ERRNO, NULL)) : result;
}

static int host_open(const char *name, int mode)
{
    return checked(HOST(SYS_OPEN, (uintptr_t)name, mode, strlen(name)));
}

static struct descriptor *find(int fd)
{
    if (fd < 0 || fd >= MAX_DESCRIPTORS)
        return NULL;
    if (fd <= STDERR_FILENO && !descriptors[fd].handle)
        descriptors[fd].handle = host_open(":tt", 4 * fd);
    return descriptors[fd].handle > 0 ? &descriptors[fd] : NULL;
}

int __open(const char *name, int flags, ...)
{
    int fd = STDERR_FILENO + 1, access = flags & O_ACCMODE;
    while (descriptors[fd].handle)
        if (++fd == MAX_DESCRIPTORS)
            return fail(EMFILE);
    int plus = access == O_RDWR ? MODE_UPDATE : 0, handle;
    if (flags & O_EXCL && (handle = host_open(name, MODE_READ)) > 0) {
        HOST(SYS_CLOSE, handle);
        return fail(EEXIST);
    }
    if (flags & O_APPEND)
        handle = host_open(name, MODE_APPEND + plus);
    else if (flags & O_TRUNC)
        handle = host_open(name, MODE_WRITE + plus);
    else
        handle = host_open(name, MODE_READ + (access == O_RDONLY ? 0 : MODE_UPDATE));
    if (handle < 0 && errno == ENOENT && flags & O_CREAT)
        handle = host_open(name, MODE_WRITE + plus);
    if (handle < 0)
        return -1;
    descriptors[fd] = (struct descriptor){handle, 0};
    return fd;
}

int __close(int fd)
{
    struct descriptor *file = find(fd);
    if (!file)
        return fail(EBADF);
    int handle = file->handle;
    file->handle = 0;
    return checked(HOST(SYS_CLOSE, handle));
}

static ssize_t transfer(int operation, int fd, const void *buffer, size_t size)
{
    struct descriptor *file = find(fd);
    if (!file)
        return fail(EBADF);
    size_t left = HOST(operation, file->handle, (uintptr_t)buffer, size);
    if (left > size || (operation == SYS_WRITE && size && left == size))
        return checked(-1);
    file->position += size - left;
    return size - left;
}

ssize_t __read(int fd, void *buffer, size_t size)
{
    return transfer(SYS_READ, fd, buffer, size);
}

ssize_t __write(int fd, const void *buffer, size_t size)
{
    return transfer(SYS_WRITE, fd, buffer, size);
}

off_t __lseek(int fd, off_t offset, int whence)
{
    struct descriptor *file = find(fd);
    if (!file)
        return fail(EBADF);
    if (whence == SEEK_CUR)
        offset += file->position;
    else if (whence == SEEK_END)
        offset += HOST(SYS_FLEN, file->handle);
    if (offset < 0)
        return fail(EINVAL);
    if (checked(HOST(SYS_SEEK, file->handle, offset)) < 0)
        return -1;
    return file->position = offset;
}

POSIX_NAME(open, __open);
POSIX_NAME(close, __close);
POSIX_NAME(read, __read);
POSIX_NAME(write, __write);
POSIX_NAME(lseek, __lseek);

__attribute__((weak)) int isatty(int fd)
{
    return fd >= 0 && fd <= STDERR_FILENO;
}

__attribute__((weak)) int remove(const char *name)
{
    return checked(HOST(SYS_REMOVE, (uintptr_t)name, strlen(name)));
}

__attribute__((weak)) int unlink(const char *name)
{
    return remove(name);
}

__attribute__((weak)) int rename(const char *old, const char *new)
{
    return checked(HOST(SYS_RENAME, (uintptr_t)old, strlen(old), (uintptr_t)new, strlen(new)));
}

/* The standard streams and fopen. picolibc's own keep no list of streams, so exit would lose what
   a program has written to a file that it never closed. */
#include <fcntl.h>
#include <stdio-bufio.h>
#include <stdlib.h>
#include <unistd.h>

#include "host.h"

int __posix_sflags(const char *mode, int *open_flags);
static int close_stream(int fd);

#define STREAM(fd, buffer, access, buffering)                                                      \
    FDEV_SETUP_BUFIO(fd, buffer, BUFSIZ, __read, __write, __lseek, close_stream, access, buffering)

static char buffers[3][BUFSIZ];
static struct __file_bufio console[] = {
    STREAM(STDIN_FILENO, buffers[0], __SRD, 0),
    STREAM(STDOUT_FILENO, buffers[1], __SWR, __BLBF),
    STREAM(STDERR_FILENO, buffers[2], __SWR, __BLBF),
};
FILE *const stdin = (FILE *)&console[0];
FILE *const stdout = (FILE *)&console[1];
FILE *const stderr = (FILE *)&console[2];

/* The streams that may hold output, by descriptor. */
static FILE *streams[MAX_DESCRIPTORS] = {NULL, (FILE *)&console[1], (FILE *)&console[2]};

static int close_stream(int fd)
{
    streams[fd] = NULL;
    return __close(fd);
}

int fflush(FILE *stream)
{
    if (stream)
        return stream->flush ? stream->flush(stream) : 0;
    int result = 0;
    for (int fd = 0; fd < MAX_DESCRIPTORS; fd++)
        if (streams[fd])
            result |= streams[fd]->flush(streams[fd]);
    return result;
}

__attribute__((destructor(101))) static void flush_at_exit(void)
{
    fflush(NULL);
}

int fclose(FILE *stream)
{
    if (stream == stdin || stream == stdout || stream == stderr)
        return fflush(stream); /* closing would free them */
    return stream->flags & __SCLOSE ? ((struct __file_close *)stream)->close(stream) : 0;
}

FILE *fdopen(int fd, const char *mode)
{
    int flags, access = __posix_sflags(mode, &flags);
    if (!access || fd < 0 || fd >= MAX_DESCRIPTORS)
        return NULL;
    if (fd <= STDERR_FILENO)
        return (FILE *)&console[fd];
    struct __file_bufio *file = malloc(sizeof *file + BUFSIZ);
    if (!file)
        return NULL;
    *file = (struct __file_bufio)STREAM(fd, (char *)(file + 1), access, 0);
    file->pos = __lseek(fd, 0, flags & O_APPEND ? SEEK_END : SEEK_CUR);
    return streams[fd] = (FILE *)file;
}

FILE *fopen(const char *name, const char *mode)
{
    int flags, fd = __posix_sflags(mode, &flags) ? __open(name, flags) : -1;
    FILE *stream = fdopen(fd, mode);
    if (!stream && fd >= 0)
        __close(fd);
    return stream;
}

FILE *freopen(const char *name, const char *mode, FILE *stream)
{
    struct __file_bufio *file = (struct __file_bufio *)stream;
    int flags, access = __posix_sflags(mode, &flags);
    if (!name || !access || !(stream->flags & __SBUF))
        return NULL;
    fflush(stream);
    close_stream(file->fd);
    int fd = __open(name, flags);
    if (fd < 0)
        return NULL;
    *file = (struct __file_bufio){file->xfile, fd, .buf = file->buf, .size = file->size,
                                  .read = __read, .write = __write, .lseek = __lseek,
                                  .close = close_stream};
    stream->unget = 0;
    stream->flags = (stream->flags & ~(__SRD | __SWR | __SEOF | __SERR)) | access;
    file->pos = __lseek(fd, 0, flags & O_APPEND ? SEEK_END : SEEK_CUR);
    return streams[fd] = stream;
}

#include "capture_log.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

static int log_file = -1;

uint64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC_RAW, &time);
    return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

bool log_open(const char *path)
{
    if (path)
        log_file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
    return log_file >= 0;
}

/* One appending write per frame needs no lock, and survives a kill. */
void log_frame(const char *type, const void *data, size_t size, const char *fields, ...)
{
    char head[96], *rest;
    va_list values;
    va_start(values, fields);
    int rest_size = vasprintf(&rest, fields, values);
    va_end(values);
    if (rest_size < 0)
        abort();
    int head_size =
        snprintf(head, sizeof head, "%s\t%zu\t%" PRIu64 "\t%d\t", type, size, now(), gettid());
    struct iovec parts[] = {{head, head_size}, {rest, rest_size}, {"\n", 1}, {(void *)data, size}};
    if (writev(log_file, parts, 4) != (ssize_t)(head_size + rest_size + 1 + size))
        abort();
    free(rest);
}

void log_pointee(const void *address, size_t size)
{
    if (address && size)
        log_frame("pointee", address, size, "address=%" PRIuPTR, (uintptr_t)address);
}

void log_string(const char *text)
{
    if (text)
        log_pointee(text, strlen(text) + 1);
}

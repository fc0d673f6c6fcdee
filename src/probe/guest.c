#include "probe/guest.h"

#include <stdalign.h>
#include <stdatomic.h>
#include <sys/mman.h>

#define CHUNK_BYTES (256 * KIB)

struct chunk {
    _Atomic size_t used;
    alignas(16) char bytes[CHUNK_BYTES - 16];
};

static struct chunk *_Atomic current_chunk;

void *guest_map(size_t size, int flags, int fd)
{
    long address = syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, flags, fd, 0);
    return address == -1 ? NULL : (void *)address;
}

void *guest_alloc(size_t size)
{
    KEEP_ERRNO;
    size = (size + 15) & ~(size_t)15;
    if (size > CHUNK_BYTES / 32)
        return guest_map(size, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    for (;;) {
        struct chunk *chunk = atomic_load(&current_chunk);
        size_t at = chunk ? atomic_fetch_add(&chunk->used, size) : 0;
        if (chunk && at + size <= sizeof chunk->bytes)
            return chunk->bytes + at;
        struct chunk *fresh = guest_map(sizeof *fresh, MAP_PRIVATE | MAP_ANONYMOUS, -1);
        if (!fresh)
            return NULL;
        if (!atomic_compare_exchange_strong(&current_chunk, &chunk, fresh))
            syscall(SYS_munmap, fresh, sizeof *fresh);
    }
}

char *guest_copy_text(const char *text, size_t length)
{
    char *copy = guest_alloc(length + 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

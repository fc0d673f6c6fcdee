#include "record/python/remote.h"

#include <errno.h>
#include <sys/uio.h>

#include "base/hash.h"

enum { MOST_AT_ONCE = 256, PAGE_SIZE = 4096, BLOCKS_PER_PAGE = PAGE_SIZE / REMOTE_BLOCK_SIZE };

static struct iovec place_of(uint64_t address, size_t size)
{
    return (struct iovec){(void *)address, size}; /* NOLINT(performance-no-int-to-ptr) */
}

bool remote_read_directly(pid_t pid, uint64_t address, void *out, size_t size)
{
    struct iovec ours = {out, size}, theirs = place_of(address, size);
    errno = EFAULT; /* for a part */
    return process_vm_readv(pid, &ours, 1, &theirs, 1, 0) == (ssize_t)size;
}

static size_t slot_of(uint64_t block)
{
    return hash_mix(0, block) % REMOTE_SLOT_COUNT;
}

/* The kernel's cost is by the piece, so the blocks of a page make one. Gives their number. */
static size_t join_by_page(const struct footprint *footprint, struct iovec *pieces)
{
    size_t count = 0;
    vec_each (block, footprint) {
        struct iovec *piece = pieces;
        while (piece < pieces + count && ((uintptr_t)piece->iov_base ^ *block) >= PAGE_SIZE)
            piece++;
        if (piece == pieces + count)
            pieces[count++] = place_of(*block, 0);
        uint64_t start = (uintptr_t)piece->iov_base;
        uint64_t end = MAX(start + piece->iov_len, *block + REMOTE_BLOCK_SIZE);
        *piece = place_of(MIN(start, *block), end - MIN(start, *block));
    }
    return count;
}

void remote_begin(struct remote *remote, pid_t pid, struct footprint *footprint)
{
    struct iovec ours[MOST_AT_ONCE * BLOCKS_PER_PAGE], theirs[MOST_AT_ONCE];
    uint64_t blocks[COUNT_OF(ours)];
    size_t piece_count = join_by_page(footprint, theirs), count = 0;
    for (const struct iovec *piece = theirs; piece < theirs + piece_count; piece++)
        for (size_t offset = 0; offset < piece->iov_len; offset += REMOTE_BLOCK_SIZE, count++) {
            blocks[count] = (uintptr_t)piece->iov_base + offset;
            ours[count] = (struct iovec){remote->blocks[slot_of(blocks[count])], REMOTE_BLOCK_SIZE};
        }
    ssize_t size = count ? process_vm_readv(pid, ours, count, theirs, piece_count, 0) : 0;
    remote->reading++;
    for (size_t i = 0; i < count && (ssize_t)i < size / REMOTE_BLOCK_SIZE; i++)
        remote->slots[slot_of(blocks[i])] = (struct remote_slot){blocks[i], remote->reading};
    remote->pid = pid;
    remote->footprint = footprint;
    remote->used.count = 0;
}

void remote_keep_footprint(struct remote *remote)
{
    remote->footprint->count = 0;
    vec_each (block, &remote->used)
        *vec_push(remote->footprint) = *block;
}

static const char *block_at(struct remote *remote, uint64_t block)
{
    size_t index = slot_of(block);
    struct remote_slot *slot = &remote->slots[index];
    if (slot->address != block || slot->reading != remote->reading) {
        if (!remote_read_directly(remote->pid, block, remote->blocks[index], REMOTE_BLOCK_SIZE))
            return NULL;
        *slot = (struct remote_slot){block, remote->reading};
    }
    if (!slot->is_used && remote->used.count < MOST_AT_ONCE)
        *vec_push(&remote->used) = block;
    slot->is_used = true;
    return remote->blocks[index];
}

bool remote_read(void *remote, uint64_t address, void *out, size_t size)
{
    for (char *next = out; size;) {
        size_t offset = address % REMOTE_BLOCK_SIZE, part = MIN(size, REMOTE_BLOCK_SIZE - offset);
        const char *block = block_at(remote, address - offset);
        if (!block)
            return false;
        next = mempcpy(next, block + offset, part);
        address += part;
        size -= part;
    }
    return true;
}

struct peek remote_note(struct remote *remote, uint64_t address, size_t size)
{
    char bytes[PEEK_LIMIT];
    return size <= sizeof bytes && remote_read(remote, address, bytes, size)
               ? (struct peek){address, size, hash_bytes(0, bytes, size)}
               : (struct peek){0};
}

/* Gives how many it has dealt with: the call ends at the first that cannot be read. */
static size_t peek_at_once(char *bytes, pid_t pid, struct peek *const *peeks, size_t count)
{
    struct iovec ours = {bytes, count * PEEK_LIMIT}, theirs[MOST_AT_ONCE] = {0};
    for (size_t i = 0; i < count; i++)
        theirs[i] = place_of(peeks[i]->address, peeks[i]->size);
    ssize_t left = process_vm_readv(pid, &ours, 1, theirs, count, 0);
    size_t done = 0;
    while (done < count && left >= 0) {
        struct peek *peek = peeks[done++];
        size_t size = peek->size;
        left -= (ssize_t)size;
        if (left < 0 || hash_bytes(0, bytes, size) != peek->hash)
            peek->size = 0;
        bytes += size;
    }
    if (!done)
        peeks[done++]->size = 0;
    return done;
}

void remote_peek(struct remote *remote, pid_t pid, struct peek *const *peeks, size_t count)
{
    _Static_assert(sizeof remote->blocks >= (size_t)MOST_AT_ONCE * PEEK_LIMIT, "they go there");
    remote->reading++;
    for (size_t done = 0; done < count;)
        done += peek_at_once((char *)remote->blocks, pid, peeks + done,
                             MIN(count - done, MOST_AT_ONCE));
}

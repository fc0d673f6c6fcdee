#include "probe/heap.h"

#include <stdalign.h>

#include "probe/containers.h"
#include "probe/guest.h"

/* Pieces are powers of two, which are kept for reuse; larger ones go back to the kernel. */
enum { SMALLEST_SHIFT = 5, LARGEST_SHIFT = 18 };

struct piece {
    alignas(16) size_t size; /* with this head */
    struct piece *next_spare;
};

static struct lock lock;
static struct piece *spare[LARGEST_SHIFT + 1];

static unsigned shift_for(size_t size)
{
    return MAX(64 - (unsigned)__builtin_clzll(size - 1), SMALLEST_SHIFT);
}

static struct piece *take_spare(unsigned shift)
{
    HOLD(&lock);
    struct piece *piece = spare[shift];
    if (piece)
        spare[shift] = piece->next_spare;
    return piece;
}

void *heap_take(size_t count, size_t size)
{
    size_t wanted;
    if (__builtin_mul_overflow(count, size, &wanted) || wanted > SIZE_MAX / 4)
        return NULL;
    unsigned shift = shift_for(sizeof(struct piece) + wanted);
    struct piece *piece = shift <= LARGEST_SHIFT ? take_spare(shift) : NULL;
    if (piece)
        return memset(piece + 1, 0, wanted);
    size = shift <= LARGEST_SHIFT ? (size_t)1 << shift : sizeof *piece + wanted;
    if (!(piece = guest_alloc(size))) /* which maps a large one by itself */
        return NULL;
    piece->size = size;
    return piece + 1;
}

void heap_give_back(void *memory)
{
    if (!memory)
        return;
    struct piece *piece = (struct piece *)memory - 1;
    unsigned shift = shift_for(piece->size);
    if (shift > LARGEST_SHIFT) {
        syscall(SYS_munmap, piece, piece->size);
        return;
    }
    HOLD(&lock);
    piece->next_spare = spare[shift];
    spare[shift] = piece;
}

#include "probe/segment.h"

#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>

static size_t page_size;
static bool maps_on_demand;

/* The segment's first unused page, from which mremap can map what follows with no descriptor. */
struct frontier {
    char *page;
    uint32_t offset;
    const struct frontier *previous; /* what lies between the two is one mapping */
};

static uint64_t soft_limit(int resource)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    syscall(SYS_prlimit64, 0, resource, NULL, &limit);
    return limit.rlim_cur;
}

static struct wire_segment *map_memfd(size_t size, int *fd)
{
    /* Growing a file past this limit raises SIGXFSZ, even if it is only memory. */
    if (soft_limit(RLIMIT_FSIZE) < size)
        return NULL;
    *fd = (int)syscall(SYS_memfd_create, "tutti", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (*fd < 0 || syscall(SYS_ftruncate, *fd, size) != 0 ||
        syscall(SYS_fcntl, *fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
        return NULL;
    return guest_map(size, MAP_SHARED | MAP_NORESERVE, *fd);
}

static struct wire_segment *map_system_v(size_t size, int32_t *id)
{
    *id = (int32_t)syscall(SYS_shmget, IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | 0600);
    if (*id < 0)
        return NULL;
    long address = syscall(SYS_shmat, *id, NULL, 0);
    KEEP_ERRNO;
    syscall(SYS_shmctl, *id, IPC_RMID, NULL); /* it now lasts as long as someone has it mapped */
    return address == -1 ? NULL : (void *)address;
}

bool segment_create(struct new_segment *made)
{
    page_size = getauxval(AT_PAGESZ);
    size_t size = WIRE_LARGEST_SEGMENT;
    for (uint64_t room = soft_limit(RLIMIT_AS) / 16; size > room && size > WIRE_SMALLEST_SEGMENT;)
        size /= 2;
    *made = (struct new_segment){.size = size, .fd = -1, .shm_id = -1};
    made->segment = map_memfd(size, &made->fd);
    if (!made->segment && made->fd >= 0) {
        syscall(SYS_close, made->fd);
        made->fd = -1;
    }
    if (!made->segment && !(made->segment = map_system_v(size, &made->shm_id)))
        return false;
    syscall(SYS_madvise, (char *)made->segment + page_size, size - page_size, MADV_DONTFORK);
    syscall(SYS_madvise, made->segment, size, MADV_DONTDUMP);
    made->segment->capture = WIRE_CAPTURE_FIRST;
    return true;
}

static size_t whole_pages(size_t size)
{
    return (size + page_size - 1) & ~(page_size - 1);
}

static char *map_again(char *page, size_t size)
{
    long address = syscall(SYS_mremap, page, 0, size, MREMAP_MAYMOVE);
    return address == -1 ? NULL : (char *)address;
}

/* Keeps only the header mapped, where the system can map the rest later. Unused address space
 * would count against a limit that the program sets, and mlockall would fill it. */
void segment_adopt(const struct new_segment *made)
{
    static struct frontier first;
    first.offset = (uint32_t)whole_pages(sizeof *made->segment);
    first.page = (char *)made->segment + first.offset;
    char *trial = map_again(first.page, page_size);
    maps_on_demand = trial;
    if (trial) {
        syscall(SYS_munmap, trial, page_size);
        syscall(SYS_munmap, first.page + page_size, made->size - first.offset - page_size);
    }
    attachment->segment_size = made->size;
    attachment->segment = made->segment;
    attachment->frontier = &first;
}

static void replace_with_scratch(void *start, size_t size)
{
    syscall(SYS_mmap, start, size, PROT_READ | PROT_WRITE,
            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
}

void segment_retire(void)
{
    struct wire_segment *segment = attachment->segment;
    const struct frontier *end = atomic_exchange(&attachment->frontier, NULL);
    attachment->segment = NULL;
    /* The header goes first, so that no record is published whose bytes went to scratch. */
    replace_with_scratch(segment, maps_on_demand ? whole_pages(sizeof *segment) + page_size
                                                 : attachment->segment_size);
    for (; maps_on_demand && end->previous; end = end->previous) {
        size_t size = end->offset - end->previous->offset;
        replace_with_scratch(end->page - size, size + page_size);
    }
}

struct reservation segment_reserve(size_t size, bool optional)
{
    size_t limit = attachment->segment_size - (optional ? attachment->segment_size / 4 : 0);
    const struct frontier *now = atomic_load(&attachment->frontier);
    struct frontier *next = NULL;
    size = whole_pages(size);
    while (now && now->offset + size < limit) {
        char *bytes = maps_on_demand ? map_again(now->page, size + page_size) : now->page;
        next = next || !bytes ? next : guest_alloc(sizeof *next);
        if (bytes && next) {
            uint32_t offset = now->offset;
            *next = (struct frontier){bytes + size, offset + (uint32_t)size, now};
            if (atomic_compare_exchange_strong(&attachment->frontier, &now, next))
                return (struct reservation){bytes, offset};
        }
        if (bytes && maps_on_demand)
            syscall(SYS_munmap, bytes, size + page_size);
        if (!bytes || !next)
            break;
    }
    return (struct reservation){0};
}

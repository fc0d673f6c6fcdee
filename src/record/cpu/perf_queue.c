#include "record/cpu/perf_queue.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

/* Beyond this the rings are left to fill, and the kernel counts what is lost. */
#define MOST_BYTES_HELD (256 * MIB)

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

bool perf_queue_map(struct perf_queue *queue, int fd)
{
    void *ring =
        mmap(NULL, page_size() + queue->ring_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (ring != MAP_FAILED)
        *vec_push(&queue->rings) = ring;
    return ring != MAP_FAILED;
}

static void copy_out(const struct perf_event_mmap_page *ring, uint64_t position, void *to,
                     size_t size)
{
    const char *data = (const char *)ring + ring->data_offset;
    size_t start = position & (ring->data_size - 1), first = MIN(size, ring->data_size - start);
    memcpy(to, data + start, first);
    memcpy((char *)to + first, data, size - first);
}

/* A sample's body is the registers' kind, the registers, the room for a stack, that room, and how
 * much of it was filled. The kernel may have made the room smaller than was asked for. */
static size_t used_size(const struct perf_queue *queue, const struct perf_event_mmap_page *ring,
                        uint64_t body, size_t size)
{
    size_t before_stack = (queue->register_count + 2) * sizeof(uint64_t);
    uint64_t filled;
    if (!queue->stack_size || size < before_stack + sizeof filled)
        return size;
    copy_out(ring, body + size - sizeof filled, &filled, sizeof filled);
    return MIN(before_stack + filled, size);
}

static void take_record(struct perf_queue *queue, const struct perf_event_mmap_page *ring,
                        uint64_t position, struct perf_event_header header)
{
    struct perf_origin origin;
    if (header.size < sizeof header + sizeof origin)
        return;
    bool is_sample = header.type == PERF_RECORD_SAMPLE;
    size_t size = header.size - sizeof header - sizeof origin;
    uint64_t body = position + sizeof header + (is_sample ? sizeof origin : 0);
    copy_out(ring, is_sample ? body - sizeof origin : body + size, &origin, sizeof origin);
    size = is_sample ? used_size(queue, ring, body, size) : size;
    struct perf_record *record = xmalloc(sizeof *record + size);
    *record = (struct perf_record){origin, queue->arrivals++, header, size};
    copy_out(ring, body, record->body, size);
    *vec_push(&queue->arrived) = record;
    queue->bytes_held += sizeof *record + size;
}

static void empty_rings(struct perf_queue *queue)
{
    vec_each (each, &queue->rings) {
        struct perf_event_mmap_page *ring = *each;
        uint64_t head = __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE), tail = ring->data_tail;
        for (struct perf_event_header header; tail < head; tail += header.size) {
            copy_out(ring, tail, &header, sizeof header);
            take_record(queue, ring, tail, header);
        }
        __atomic_store_n(&ring->data_tail, tail, __ATOMIC_RELEASE);
    }
}

static void *keep_emptying(void *given)
{
    struct perf_queue *queue = given;
    for (struct epoll_event event = {0}; !event.data.u32;) {
        epoll_wait(queue->epoll, &event, 1, -1);
        pthread_mutex_lock(&queue->lock);
        if (queue->bytes_held < MOST_BYTES_HELD)
            empty_rings(queue);
        pthread_mutex_unlock(&queue->lock);
    }
    return NULL;
}

/* Without the thread, the rings are still emptied each time that the recorder looks. */
void perf_queue_start(struct perf_queue *queue, const int *fds, size_t count)
{
    queue->epoll = epoll_create1(EPOLL_CLOEXEC);
    queue->stopper = eventfd(0, EFD_CLOEXEC);
    /* By edge, since the event of a thread that has ended stays ready. */
    for (size_t i = 0; i < count; i++)
        epoll_ctl(queue->epoll, EPOLL_CTL_ADD, fds[i], &(struct epoll_event){EPOLLIN | EPOLLET});
    queue->has_thread = epoll_ctl(queue->epoll, EPOLL_CTL_ADD, queue->stopper,
                                  &(struct epoll_event){EPOLLIN, {.u32 = true}}) == 0 &&
                        pthread_create(&queue->thread, NULL, keep_emptying, queue) == 0;
}

void perf_queue_free(struct perf_queue *queue)
{
    if (queue->has_thread && eventfd_write(queue->stopper, 1) == 0)
        pthread_join(queue->thread, NULL);
    if (queue->epoll > 0)
        close(queue->epoll);
    if (queue->stopper > 0)
        close(queue->stopper);
    vec_each (ring, &queue->rings)
        munmap(*ring, page_size() + queue->ring_size);
    vec_each (record, &queue->arrived)
        free(*record);
    while (queue->taken < queue->sorted.count)
        free(queue->sorted.items[queue->taken++]);
    vec_free(&queue->rings);
    vec_free(&queue->arrived);
    vec_free(&queue->sorted);
    *queue = (struct perf_queue){0};
}

static int compare_records(const void *left, const void *right)
{
    const struct perf_record *a = *(struct perf_record *const *)left;
    const struct perf_record *b = *(struct perf_record *const *)right;
    return a->origin.time != b->origin.time ? COMPARE(a->origin.time, b->origin.time)
                                            : COMPARE(a->arrival, b->arrival);
}

void perf_queue_collect(struct perf_queue *queue)
{
    struct perf_records *sorted = &queue->sorted;
    sorted->count -= queue->taken;
    if (queue->taken)
        memmove(sorted->items, sorted->items + queue->taken, sorted->count * sizeof(void *));
    queue->taken = 0;

    pthread_mutex_lock(&queue->lock);
    empty_rings(queue);
    vec_each (record, &queue->arrived)
        *vec_push(sorted) = *record;
    queue->arrived.count = queue->bytes_held = 0;
    pthread_mutex_unlock(&queue->lock);
    vec_sort(sorted, compare_records);
}

struct perf_record *perf_queue_next(struct perf_queue *queue, uint64_t latest_time)
{
    bool is_due = queue->taken < queue->sorted.count &&
                  queue->sorted.items[queue->taken]->origin.time <= latest_time;
    return is_due ? queue->sorted.items[queue->taken++] : NULL;
}

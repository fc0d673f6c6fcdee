#include "record/cpu/perf_records.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"

/* A fork that runs for less than this and then execs is one process to its user. */
#define BRIEF_FORK (20 * NS_PER_MS)

static void read_name(int64_t pid, int64_t tid, char name[static 32])
{
    char path[80];
    snprintf(path, sizeof path, "/proc/%" PRId64 "/task/%" PRId64 "/comm", pid, tid);
    if (!file_first_line(path, name, 32))
        *name = '\0';
}

struct image *perf_discover(struct recording *recording, int64_t pid, int64_t ts)
{
    char name[32];
    read_name(pid, pid, name);
    struct image *image = image_begin(recording, pid, name, ts);
    image->is_watched = true;
    image->space.began = 0;
    address_space_read(&image->space, false);
    return image;
}

static struct task *begin_task(struct image *image, int64_t tid, const char *name)
{
    struct task *task = image_task(image, tid);
    image->live_tasks += !task->is_live;
    task->is_live = true;
    task->has_ended = false;
    /* The probe may have come first, with a later name. */
    if (!task->has_name)
        task_set_name(task, name, false);
    return task;
}

static struct task *perf_task(struct image *image, int64_t tid)
{
    struct task *task = map_get(&image->tasks_by_tid, (uint64_t)tid);
    if (task && (task->is_live || task->has_ended))
        return task->is_live ? task : NULL;
    char name[32];
    read_name(image->pid, tid, name);
    return begin_task(image, tid, name);
}

/* One that is asleep may stay so, and perf would never speak of it. */
void perf_adopt_thread(struct image *image, int64_t tid, int64_t ts)
{
    char path[80], line[256];
    snprintf(path, sizeof path, "/proc/%" PRId64 "/task/%" PRId64 "/stat", image->pid, tid);
    const char *state = file_first_line(path, line, sizeof line) ? strrchr(line, ')') : NULL;
    struct task *task =
        state && strlen(state) > 2 && state[2] != 'Z' ? perf_task(image, tid) : NULL;
    if (task && state[2] != 'R')
        schedule_leave(task, ts, false);
}

/* NULL for the idle task, and for one that runs on a little after its exit. */
static struct image *image_of(struct recording *recording, uint32_t pid, int64_t ts)
{
    struct image *image = map_get(&recording->images.live, pid);
    if (image || (int32_t)pid <= 0 || map_get(&recording->images.latest, pid))
        return image;
    return perf_discover(recording, pid, ts);
}

static struct task *task_of(struct recording *recording, uint32_t pid, uint32_t tid, int64_t ts)
{
    struct image *image = image_of(recording, pid, ts);
    return image && (int32_t)tid > 0 ? perf_task(image, tid) : NULL;
}

static struct task *recorded_task_of(struct recording *recording, const struct perf_origin *origin,
                                     int64_t ts)
{
    struct task *task = task_of(recording, origin->pid, origin->tid, ts);
    return task && !task->image->is_left_out ? task : NULL;
}

struct lifetime {
    uint32_t pid, parent_pid, tid, parent_tid;
};

static void on_fork(struct recording *recording, const struct lifetime *news, int64_t ts)
{
    struct task *parent = task_of(recording, news->parent_pid, news->parent_tid, ts);
    if (!parent)
        return;
    struct image *image = parent->image;
    if (news->pid != news->parent_pid) {
        image = image_begin(recording, news->pid, parent->image->name, ts);
        image->is_watched = image->is_bare_fork = true;
        image->is_left_out = parent->image->is_left_out;
        address_space_inherit(&image->space, &parent->image->space);
    }
    const char *name = parent->named_by_user ? image->name : parent->name;
    struct task *task = begin_task(image, news->tid, name);
    if (!image->is_left_out)
        schedule_leave(task, ts, true);
}

static void on_task_exit(struct recording *recording, const struct lifetime *news, int64_t ts)
{
    struct task *task = task_of(recording, news->pid, news->tid, ts);
    if (!task)
        return;
    schedule_end(task, ts, 0);
    task->is_live = false;
    task->has_ended = true;
    if (!--task->image->live_tasks)
        image_end(task->image, ts, 0);
}

static void on_name(struct recording *recording, const struct perf_record *record, int64_t ts)
{
    const struct {
        uint32_t pid, tid;
        char name[];
    } *news = (const void *)record->body;
    if (!(record->header.misc & PERF_RECORD_MISC_COMM_EXEC)) {
        struct task *task = task_of(recording, news->pid, news->tid, ts);
        if (task)
            task_set_name(task, news->name, false);
        return;
    }
    struct image *image = map_get(&recording->images.live, news->pid);
    if (image && image->is_bare_fork && image->cpu_time < BRIEF_FORK &&
        ts - image_task(image, news->tid)->schedule.since < BRIEF_FORK) {
        image_rename(image, news->name);
        address_space_free(&image->space);
    } else {
        image = image_begin(recording, news->pid, news->name, ts);
    }
    image->is_watched = true;
    image->is_bare_fork = image->is_left_out = false;
    struct task *task = begin_task(image, news->tid, news->name);
    task_set_name(task, news->name, false);
    schedule_run(task, ts, record->origin.cpu);
}

static void on_mapping(struct recording *recording, const struct perf_record *record, int64_t ts)
{
    enum { HAS_BUILD_ID = 1 << 14 }; /* PERF_RECORD_MISC_MMAP_BUILD_ID, since Linux 5.12 */
    const struct {
        uint32_t pid, tid;
        uint64_t address, size, offset;
        union {
            struct {
                uint64_t device, inode, generation;
            };
            struct {
                uint8_t build_id_size, unused[3], build_id[20];
            };
        };
        uint32_t protection, flags;
        char path[];
    } *news = (const void *)record->body;
    struct file_identity identity = {.mapped_at = stacks_wall_time(recording, ts)};
    if (record->header.misc & HAS_BUILD_ID) {
        identity.build_id_size = MIN(news->build_id_size, (uint8_t)sizeof identity.build_id);
        memcpy(identity.build_id, news->build_id, sizeof identity.build_id);
    } else {
        identity.inode = news->inode;
    }
    struct image *image = image_of(recording, news->pid, ts);
    if (image)
        address_space_map(&image->space,
                          (struct stretch){news->address, news->address + news->size}, news->offset,
                          news->path, &identity);
}

static void walk_chain(struct image *image, const uint64_t *body)
{
    size_t count = body[0], first = 1;
    for (; count && body[first] >= PERF_CONTEXT_MAX; count--)
        first++;
    stacks_walk_addresses(image, body + first, count, count >= PERF_CHAIN_LIMIT);
}

static void walk_copy(struct image *image, const struct perf_record *record)
{
    struct registers registers = {.known = 0};
    struct stack_copy copy = {0};
    size_t count = (size_t)__builtin_popcountll(PERF_REGISTERS),
           start = (count + 2) * sizeof(uint64_t);
    registers_set(&registers, REGISTER_PC, 0);
    for (unsigned i = 0; record->body[0] != PERF_SAMPLE_REGS_ABI_NONE && i < count; i++) {
#if defined(__aarch64__)
        registers_set(&registers, i, record->body[1 + i]);
#else
        static const uint8_t numbers[] = {0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15};
        registers_set(&registers, numbers[i], record->body[1 + i]);
#endif
    }
    if (record->body[0] == PERF_SAMPLE_REGS_ABI_64 && record->size > start)
        copy =
            (struct stack_copy){registers.values[REGISTER_SP],
                                view_of((const char *)record->body + start, record->size - start)};
    stacks_walk_sample(image, &registers, &copy);
}

static void on_sample(struct task *task, const struct perf_record *record, int64_t ts,
                      int64_t weight)
{
    schedule_run(task, ts, record->origin.cpu);
    if (task->image->recording->options->sampling.unwinding == UNWIND_BY_FRAME_POINTERS)
        walk_chain(task->image, record->body);
    else
        walk_copy(task->image, record);
    stacks_add_sample(task, ts, weight,
                      (record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
                          PERF_RECORD_MISC_KERNEL);
}

void perf_record_apply(struct recording *recording, const struct perf_record *record, int64_t ts,
                       int64_t weight)
{
    const struct perf_origin *origin = &record->origin;
    struct task *task;
    switch (record->header.type) {
    case PERF_RECORD_FORK:
        on_fork(recording, (const void *)record->body, ts);
        break;
    case PERF_RECORD_EXIT:
        on_task_exit(recording, (const void *)record->body, ts);
        break;
    case PERF_RECORD_COMM:
        on_name(recording, record, ts);
        break;
    case PERF_RECORD_MMAP2:
        on_mapping(recording, record, ts);
        break;
    case PERF_RECORD_SAMPLE:
        if ((task = recorded_task_of(recording, origin, ts)))
            on_sample(task, record, ts, weight);
        break;
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        task = recorded_task_of(recording, origin, ts);
        if (task && (record->header.misc & PERF_RECORD_MISC_SWITCH_OUT))
            schedule_leave(task, ts, record->header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
        else if (task)
            schedule_run(task, ts, origin->cpu);
        break;
    default:
        break;
    }
}

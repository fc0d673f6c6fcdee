/* Allocations, copies and fills. */
#include "sim/cuda/api.h"

int memory_take(void **address, size_t size, enum memory_kind kind)
{
    if (!address || gpu.fault)
        return address ? gpu.fault : CUDA_INVALID_VALUE;
    *address = size ? device_memory_take(&gpu.memory, size, kind) : NULL;
    return *address || !size ? CUDA_SUCCESS : CUDA_OUT_OF_MEMORY;
}

/* A graph keeps what was allocated while it was captured. */
int memory_give_back(void *address, const void *queue)
{
    struct region *region = region_before(&gpu.memory, (uintptr_t)address);
    if (!address || (queue_of(queue) && queue_of(queue)->capture))
        return CUDA_SUCCESS;
    if (!region || region->start != address)
        return CUDA_INVALID_VALUE;
    device_memory_release(&gpu.memory, region);
    return queue == BLOCKING ? device_synchronize() : CUDA_SUCCESS;
}

int memory_register(void *address, size_t size)
{
    if (!address || !size)
        return CUDA_INVALID_VALUE;
    return device_memory_register(&gpu.memory, address, size) ? CUDA_SUCCESS
                                                              : CUDA_ALREADY_REGISTERED;
}

enum memory_kind memory_kind_at(const void *address)
{
    const struct region *region = region_holding(&gpu.memory, (uintptr_t)address, 1);
    return region ? region->kind : MEMORY_PAGEABLE;
}

struct task copy_task(void *to, const void *from, size_t size)
{
    return (struct task){WORK_COPY, .to = to, .from = from, .width = size, .rows = 1, size, size};
}

struct task fill_task(void *to, uint32_t value, uint32_t value_size, size_t count)
{
    return (struct task){WORK_FILL, .to = to,           .width = count * value_size,
                         .rows = 1, count * value_size, .value = value,
                         value_size};
}

static bool is_valid(const char *address, const struct task *task, size_t pitch, bool must_be_known)
{
    size_t size;
    if (!address || (task->rows > 1 && pitch < task->width) ||
        __builtin_mul_overflow(task->rows - 1, pitch, &size) ||
        __builtin_add_overflow(size, task->width, &size))
        return false;
    bool is_ours = (uintptr_t)address - (uintptr_t)gpu.memory.start < gpu.memory.size;
    return !(is_ours || must_be_known) || region_holding(&gpu.memory, (uintptr_t)address, size);
}

int transfer_check(const struct task *task)
{
    if (!task->width || !task->rows ||
        (is_valid(task->to, task, task->to_pitch, task->form == WORK_FILL) &&
         (task->form == WORK_FILL ? task->value_size - 1 < sizeof task->value
                                  : is_valid(task->from, task, task->from_pitch, false))))
        return CUDA_SUCCESS;
    return tell(CUDA_INVALID_VALUE, false, "bad_transfer",
                "a %s of %zu bytes was refused: it does not lie within one allocation",
                task->form == WORK_FILL ? "fill" : "copy", task->width * task->rows);
}

int transfer(struct task task, const void *queue)
{
    int status = transfer_check(&task);
    if (status || !task.width || !task.rows)
        return status;
    status = queue_submit(queue, task);
    return !status && queue == BLOCKING && task.form == WORK_COPY ? queue_synchronize(queue)
                                                                  : status;
}

/* Pageable memory goes through a pinned buffer, at about half the speed. */
void transfer_run(const struct task *task, struct dumped_work *work)
{
    const struct chip *chip = &gpu.chip;
    for (size_t row = 0; row < task->rows && !transfer_check(task); row++) {
        char *to = task->to + row * task->to_pitch;
        if (task->form == WORK_COPY)
            memmove(to, task->from + row * task->from_pitch, task->width);
        else if (task->value_size == 1)
            memset(to, (int)task->value, task->width);
        else
            for (size_t at = 0; at < task->width; at += task->value_size)
                memcpy(to + at, &task->value, task->value_size);
    }
    work->to = memory_kind_at(task->to);
    work->from = task->form == WORK_COPY ? memory_kind_at(task->from) : work->to;
    work->bytes = (int64_t)(task->width * task->rows);
    int64_t nearest = MIN(work->from, work->to);
    double speed =
        nearest >= MEMORY_DEVICE
            ? chip->dram_gb_per_s * chip->dram_efficiency / (task->form == WORK_COPY ? 2 : 1)
            : chip->host_gb_per_s / (nearest == MEMORY_PAGEABLE ? 2 : 1);
    work->end = (int64_t)(chip->launch_us * 1000 + (double)work->bytes / speed);
}

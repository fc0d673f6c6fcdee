/* Semaphores and fences, as links from the work that signals them to what waits for them. */
#pragma once

#include "record/vulkan/state.h"

/* The end of a batch, or a signal by the host. It may be waited for before its time is known. */
struct ending {
    unsigned references;
    bool is_known, is_by_host;
    struct event_ref last; /* the work or the call; none if there was none */
    int64_t awaited_at; /* when a wait of the host first returned */
    VEC(struct waiter) waiters;
};

struct waiter {
    enum link_kind kind;
    uint64_t id;
    int64_t ts;
    bool is_doubtful; /* so it is linked only if the ending came first */
};

struct ending *ending_create(void);
/* Both take NULL. */
struct ending *ending_retain(struct ending *ending);
void ending_release(void *pointer);
void ending_resolve(struct model *model, struct ending *ending, struct event_ref last);
void ending_link(struct model *model, struct ending *ending, struct waiter waiter);
/* A call returned because of it, unless it had been waited for already. It may be NULL. */
void ending_synchronize(struct model *model, struct ending *ending, struct event_ref call,
                        bool is_doubtful);

/* These take a record's `point`. The ending may be NULL. */
void order_signal(struct vulkan_device *device, const struct wire_vulkan *record,
                  struct ending *ending);
struct planned_wait order_plan_wait(struct vulkan_device *device, const struct wire_vulkan *record);
void order_host_signal(struct vulkan_device *device, const struct wire_vulkan *record,
                       struct event_ref call);
void order_host_wait(struct vulkan_device *device, const struct wire_vulkan *record,
                     struct event_ref call);
/* What first brought a timeline to that value, or NULL. A wait may come before its signal. */
struct ending *order_reaching(const struct vulkan_device *device, uint64_t handle, uint64_t value);

void order_forget(struct vulkan_device *device, VkObjectType type, uint64_t handle);
/* Submits have gone untold, so what is known of signals may be stale. */
void order_forget_all(struct vulkan_device *device);

#include "record/vulkan/counter.h"

#include <math.h>

/* Beyond this, sums of times would overflow. */
#define LATEST_NS 0x1p61L

static int64_t bounded(long double ns)
{
    return (int64_t)roundl(fmaxl(fminl(ns, LATEST_NS), -LATEST_NS));
}

/* Of all the distances from the reference that the valid bits allow, the nearest to `expected`. */
static int64_t convert(const struct vulkan_device *device, uint64_t ticks, uint32_t valid_bits,
                       int64_t expected)
{
    unsigned unused = valid_bits && valid_bits < 64 ? 64 - valid_bits : 0;
    int64_t error = (int64_t)((ticks - device->reference.ticks - (uint64_t)expected) << unused);
    long double distance = (long double)expected + (long double)(error >> unused);
    return bounded((long double)device->reference.device_ns + distance * device->period);
}

int64_t counter_nanoseconds(const struct vulkan_device *device, uint64_t ticks, uint32_t valid_bits)
{
    return convert(device, ticks, valid_bits, 0);
}

int64_t counter_adopt(struct vulkan_device *device, uint64_t ticks, uint32_t valid_bits, int64_t ts)
{
    struct counter_reading *reference = &device->reference;
    long double whole = (long double)ticks * device->period;
    /* As it is, if it can be: some devices count as one of the host's clocks does. */
    int64_t ns = whole < LATEST_NS * 0.99L ? bounded(whole) : 0;
    if (reference->is_known)
        ns = convert(device, ticks, valid_bits,
                     bounded((long double)(ts - reference->ts) / device->period));
    *reference = (struct counter_reading){true, ticks, ns, ts};
    return ns;
}

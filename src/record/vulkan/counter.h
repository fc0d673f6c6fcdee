/* From a device's counter, which has its own period and may wrap, to nanoseconds. */
#pragma once

#include "record/vulkan/state.h"

/* For a reading with so many valid bits that was taken near `ts`. It becomes the reference. */
int64_t counter_adopt(struct vulkan_device *device, uint64_t ticks, uint32_t valid_bits,
                      int64_t ts);
/* For one that is less than half a wrap from the reference. */
int64_t counter_nanoseconds(const struct vulkan_device *device, uint64_t ticks,
                            uint32_t valid_bits);

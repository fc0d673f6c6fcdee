#include "probe/channel.h"

static const char *_Atomic domains[WIRE_CHANNEL_LIMIT];

uint16_t channel_of_domain(const char *name, size_t length)
{
    const char *copy = NULL;
    for (unsigned channel = CHANNEL_FIRST_DOMAIN; channel < WIRE_CHANNEL_LIMIT; channel++) {
        const char *known = atomic_load(&domains[channel]);
        if (!known) {
            if (!copy && !(copy = guest_copy_text(name, length)))
                break;
            if (atomic_compare_exchange_strong(&domains[channel], &known, copy))
                return (uint16_t)channel;
        }
        if (strncmp(known, name, length) == 0 && !known[length])
            return (uint16_t)channel;
    }
    return CHANNEL_ANNOTATIONS;
}

const char *channel_domain(uint16_t channel)
{
    const char *domain = atomic_load(&domains[channel]);
    return domain ? domain : "";
}

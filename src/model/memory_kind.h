#pragma once

enum memory_kind {
    MEMORY_UNKNOWN,
    MEMORY_HOST, /* whether it is pinned is not known */
    MEMORY_PAGEABLE,
    MEMORY_PINNED,
    MEMORY_DEVICE,
    MEMORY_MANAGED,
    MEMORY_ARRAY,
    MEMORY_PEER,
};

/* The functions that the driver gives every kernel: printf, assert, malloc and free. */
#include <ctype.h>
#include <stdio.h>

#include "sim/engine/warp.h"

enum { LONGEST_TEXT = MIB, WIDEST_FIELD = 4096 };

struct caller {
    struct warp *warp;
    const struct op *op;
    unsigned lane;
};

static char *frame_bytes(const struct caller *caller, struct extent extent)
{
    const struct warp *warp = caller->warp;
    return warp->locals + caller->lane * warp->local_bytes + warp->activation->frame +
           extent.offset;
}

static uint64_t argument(const struct caller *caller, size_t index)
{
    const struct extents *arguments = &caller->op->call->arguments;
    uint64_t value = 0;
    if (index < arguments->count)
        memcpy(&value, frame_bytes(caller, arguments->items[index]),
               MIN(arguments->items[index].size, sizeof value));
    return value;
}

/* All of it is checked, so it can then be read where it lies. */
static struct view text_at(const struct caller *caller, uint64_t address)
{
    size_t size = 0;
    while (address && size < LONGEST_TEXT &&
           *lane_locate(caller->warp, caller->op, caller->lane, address + size, 1))
        size++;
    return address ? view_of(lane_locate(caller->warp, caller->op, caller->lane, address, 1), size)
                   : view_of("(null)", 6);
}

static uint64_t next_value(const struct caller *caller, uint64_t *values, uint32_t size)
{
    uint64_t value = 0;
    *values = aligned_to(*values, size) + size;
    memcpy(&value, lane_locate(caller->warp, caller->op, caller->lane, *values - size, size), size);
    return value;
}

static int take_field(const struct caller *caller, struct view *format, uint64_t *values)
{
    int number = 0;
    if (format->size && *format->at == '*' && view_take(format, 1).size)
        number = (int32_t)next_value(caller, values, 4);
    while (format->size && isdigit((unsigned char)*format->at))
        number = MIN(number, WIDEST_FIELD) * 10 + (*view_take(format, 1).at - '0');
    return MAX(MIN(number, WIDEST_FIELD), -WIDEST_FIELD);
}

static bool take_one_of(struct view *format, const char *characters, char *taken)
{
    return format->size && strchr(characters, *format->at) && view_copy(format, taken, 1);
}

#pragma GCC diagnostic ignored "-Wformat-nonliteral" /* it is put together from what was checked \
                                                      */

/* The format is after a percent sign. False if that begins no conversion. */
static bool print_conversion(const struct caller *caller, struct view *format, uint64_t *values)
{
    char own[16] = "%", *end = own + 1, letter, length = 0;
    while (end < own + 6 && take_one_of(format, "-+ #0", end))
        end++;
    int width = take_field(caller, format, values);
    int precision = take_one_of(format, ".", &letter) ? take_field(caller, format, values) : -1;
    unsigned halvings = 0;
    while (take_one_of(format, "hlzjtL", &length))
        halvings += length == 'h';
    if (!take_one_of(format, "diouxXcpeEfFgGaAs", &letter))
        return false;
    bool is_integer = strchr("diouxX", letter),
         is_narrow = letter == 'c' || (is_integer && (!length || halvings));
    uint64_t value = next_value(caller, values, is_narrow ? 4 : 8);
    unsigned spare = is_narrow ? 64 - (32 >> MIN(halvings, 2)) : 0;
    struct view text = letter == 's' ? text_at(caller, value) : view_of("", 0);
    sprintf(end, "*.*%s%c", is_integer ? "ll" : "", letter);
    if (letter == 's')
        printf(own, width, (int)MIN(text.size, (size_t)precision), text.at);
    else if (is_integer)
        printf(own, width, precision,
               strchr("di", letter) ? (long long)(value << spare) >> spare
                                    : (long long)(value << spare >> spare));
    else if (letter == 'c')
        printf(own, width, -1, (int)value);
    else if (letter == 'p')
        printf(own, width, -1, (void *)value);
    else
        printf(own, width, precision, bits_double((int64_t)value));
    return true;
}

static uint64_t print(const struct caller *caller)
{
    struct view format = text_at(caller, argument(caller, 0));
    uint64_t values = argument(caller, 1), count = 0;
    for (char own; format.size && view_copy(&format, &own, 1);) {
        struct view rest = format;
        if (own == '%' && print_conversion(caller, &rest, &values)) {
            format = rest;
            count++;
            continue;
        }
        if (own == '%')
            take_one_of(&format, "%", &own);
        putchar(own);
    }
    return count;
}

/* Room comes back only once all blocks are free. */
static uint64_t allocate(struct device_memory *memory, uint64_t size)
{
    if (!memory->heap || size > memory->heap_size - memory->heap_used)
        return 0;
    uint64_t offset = memory->heap_used;
    memory->heap_used = MIN(aligned_to(offset + MAX(size, 1), 16), memory->heap_size);
    memory->heap_blocks++;
    return (uintptr_t)memory->heap + offset;
}

static _Noreturn void fail_assertion(const struct caller *caller)
{
    struct view condition = text_at(caller, argument(caller, 0));
    warp_fault(caller->warp, caller->op, caller->lane, FAULT_ASSERTION,
               "the assertion `%.*s` failed", WORD(condition));
}

void warp_call_builtin(struct warp *warp, const struct op *op, enum builtin builtin, uint32_t mask)
{
    struct device_memory *memory = warp->block->grid->memory;
    const struct extents *results = &op->call->results;
    each_active_lane (lane, mask) {
        struct caller caller = {warp, op, lane};
        uint64_t result = 0;
        if (builtin == BUILTIN_ASSERT)
            fail_assertion(&caller);
        else if (builtin == BUILTIN_PRINTF)
            result = print(&caller);
        else if (builtin == BUILTIN_MALLOC)
            result = allocate(memory, argument(&caller, 0));
        else if (argument(&caller, 0) && memory->heap_blocks && !--memory->heap_blocks)
            memory->heap_used = 0;
        if (results->count)
            memcpy(frame_bytes(&caller, *results->items), &result,
                   MIN(results->items->size, sizeof result));
    }
}

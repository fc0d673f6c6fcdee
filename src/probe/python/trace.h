/* What the two ways of hearing of calls have in common. */
#pragma once

#include "probe/python/functions.h"

enum call_outcome { CALL_WRITTEN, CALL_UNSELECTED, CALL_UNKNOWN, CALL_UNRECORDED };

static ALWAYS_INLINE enum call_outcome trace_write(struct writer *writer, object *code,
                                                   enum wire_type type)
{
    const struct python_functions *table = writer->python_functions;
    if (UNLIKELY(!table || table->generation != functions_generation))
        return CALL_UNKNOWN;
    uint32_t place = functions_find(table, code);
    if (UNLIKELY(table->codes[place] != (uintptr_t)code))
        return table->codes[place] ? CALL_UNSELECTED : CALL_UNKNOWN;
    struct wire_head *head = ring_reserve(&writer->ring, sizeof *head,
                                          type == WIRE_PYTHON_CALL ? RANK_ORDINARY : RANK_CLOSING);
    if (UNLIKELY(!head))
        return CALL_UNRECORDED;
    *head = (struct wire_head){probe_ticks(), 1, .channel = (uint16_t)place, .type = (uint8_t)type};
    ring_publish(&writer->ring, sizeof *head);
    return CALL_WRITTEN;
}

/* After CALL_UNKNOWN, learn the function and try again. */
static ALWAYS_INLINE enum call_outcome trace_call(object *code, enum wire_type type)
{
    struct writer *writer = writer_enter();
    if (UNLIKELY(!writer))
        return CALL_UNRECORDED;
    enum call_outcome outcome = trace_write(writer, code, type);
    writer_leave(writer);
    return outcome;
}

/* From 3.12, through sys.monitoring. */
void monitoring_start(void);
void monitoring_stop(void);
/* Before, by standing in for the evaluator of frames (PEP 523). Neither takes the place of a
 * debugger's or another profiler's hook. */
void evaluator_start(void);
void evaluator_stop(void);

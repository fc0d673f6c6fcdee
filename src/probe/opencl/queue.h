/* Contexts and queues. Every queue is made to time its commands, which the program cannot tell. */
#pragma once

#include "probe/opencl/layer.h"

/* What is remembered of a queue or a command buffer. */
struct known_object {
    const void *_Atomic handle;
    cl_device_id device; /* if it has a timer that the host can read */
    _Atomic int64_t next_clock_reading;
    bool profiling_hidden;
    bool in_order;
    bool times_graphs_as_markers;
    uint8_t property_count; /* as the program gave them, with the final 0 */
    cl_queue_properties properties[11];
    cl_command_queue queue; /* of a command buffer */
};

/* NULL if it is not known. */
struct known_object *known_object(const void *handle);
/* A cleared entry, which may displace one for a handle that is long gone. */
struct known_object *remember_object(const void *handle);

/* Reads the device's clock, if it can be read and has not been lately. */
void queue_read_clock(cl_command_queue queue);

/* Answers as the clGet*Info functions do. */
cl_int answer_query(const void *answer, size_t size, size_t capacity, void *value,
                    size_t *size_out);

void run_create_context(struct call *call);
void run_create_queue(struct call *call);
void run_create_queue_with_properties(struct call *call);
void run_get_queue_info(struct call *call);
void run_get_profiling_info(struct call *call);

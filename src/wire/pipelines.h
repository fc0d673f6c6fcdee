/* What the Vulkan layer tells of shaders and pipelines, in WIRE_PIPELINE records. Both are numbered
 * from 1. A pipeline's parts come before its WIRE_PIPELINE_CREATED. */
#pragma once

#include <stdint.h>

enum { WIRE_PIPELINE_PAYLOAD_LIMIT = 16384 };

enum wire_pipeline_what {
    WIRE_SHADER_CODE, /* code; the next bytes are the payload */
    WIRE_SHADER_GONE,
    WIRE_PIPELINE_STAGE, /* name: the entry point; stage; wire_specializations are the payload */
    WIRE_PIPELINE_LIBRARY, /* library */
    WIRE_PIPELINE_EXECUTABLE, /* name; executable */
    WIRE_PIPELINE_STATISTIC, /* name; statistic, of the latest executable */
    WIRE_PIPELINE_CREATED, /* created */
    WIRE_PIPELINE_NAMED, /* name */
};

enum wire_pipeline_type { WIRE_GRAPHICS, WIRE_COMPUTE, WIRE_RAY_TRACING, WIRE_PIPELINE_TYPE_COUNT };

enum wire_pipeline_flag {
    WIRE_IS_LIBRARY = 1,
    WIRE_HAS_FEEDBACK = 2,
    WIRE_CACHE_HIT = 4,
    WIRE_HAS_CALL_ALONE = 8, /* no other was created with it, and none of the work was put off */
    WIRE_LACKS_STATISTICS = 16, /* that its driver has */
};

struct wire_specialization {
    uint32_t id, value;
};

struct wire_pipeline {
    uint32_t what, number;
    uint32_t payload_size, unused;
    union {
        struct {
            uint64_t size, offset;
        } code;
        struct {
            uint32_t shader, stage; /* the shader is 0 if its code is not known */
            uint64_t duration; /* 0 if it is not known */
        } stage;
        uint32_t library;
        struct {
            uint32_t stages, subgroup_size;
        } executable;
        struct {
            uint64_t value;
            uint32_t type; /* a wire_arg_type */
        } statistic;
        struct {
            uint64_t began, ended; /* the call's ticks */
            uint64_t duration; /* from the feedback */
            uint32_t type, flags;
        } created;
    };
};

_Static_assert(sizeof(struct wire_pipeline) == 48, "shared layout");

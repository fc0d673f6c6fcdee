#include "cli/sources.h"

#include "base/executable.h"
#include "base/text.h"
#include "cli/console.h"
#include "wire/records.h"

#define ALL_SOURCES ((1U << WIRE_SOURCE_COUNT) - 1)
#define USUAL_SOURCES \
    (1U << WIRE_SOURCE_NVTX | 1U << WIRE_SOURCE_OPENCL | 1U << WIRE_SOURCE_OSRT | \
     1U << WIRE_SOURCE_PYTHON | 1U << WIRE_SOURCE_CUDA | 1U << WIRE_SOURCE_VULKAN)
#define LACKING UINT32_MAX

static const struct source_name {
    const char *name;
    unsigned sources;
} names[] = {
    {"nvtx", 1U << WIRE_SOURCE_NVTX},
    {"opencl", 1U << WIRE_SOURCE_OPENCL},
    {"vulkan", 1U << WIRE_SOURCE_VULKAN},
    {"osrt", 1U << WIRE_SOURCE_OSRT},
    {"python-gil", 1U << WIRE_SOURCE_PYTHON},
    {"blas", 1U << WIRE_SOURCE_BLAS},
    {"dnn", 1U << WIRE_SOURCE_DNN},
    {"video", 1U << WIRE_SOURCE_VIDEO},
    {"openacc", 1U << WIRE_SOURCE_OPENACC},
    {"mpi", 1U << WIRE_SOURCE_MPI},
    {"nccl", 1U << WIRE_SOURCE_NCCL},
    {"openmp", 1U << WIRE_SOURCE_OPENMP},
    {"all", ALL_SOURCES},
    {"none", 0},
    {"hgtx", 1U << WIRE_SOURCE_NVTX},
    {"cuda", 1U << WIRE_SOURCE_CUDA},
    {"hggc", 1U << WIRE_SOURCE_CUDA},
    {"cublas", 1U << WIRE_SOURCE_BLAS},
    {"acblas", 1U << WIRE_SOURCE_BLAS},
    {"cudnn", 1U << WIRE_SOURCE_DNN},
    {"acdnn", 1U << WIRE_SOURCE_DNN},
    {"nvvideo", 1U << WIRE_SOURCE_VIDEO},
    {"hgvideo", 1U << WIRE_SOURCE_VIDEO},
    {"pccl", 1U << WIRE_SOURCE_NCCL},
    {"ucx", LACKING},
    {"opengl", LACKING},
};

static const struct source_name *find_source(const char *name, struct error *error)
{
    struct suggestion nearest = {.typed = name};
    for (const struct source_name *known = names; known < names + COUNT_OF(names); known++) {
        if (strcasecmp(known->name, name) == 0)
            return known;
        suggestion_consider(&nearest, known->name);
    }
    if (nearest.best)
        error_set(error, "unknown source '%s'; did you mean '%s'?", name, nearest.best);
    else
        error_set(error,
                  "unknown source '%s'; choose cuda, nvtx, opencl, vulkan, osrt, python-gil, blas, "
                  "dnn, video, openacc, mpi, nccl, openmp, all or none",
                  name);
    return NULL;
}

bool sources_check_program(const char *list, const char *program, struct error *error)
{
    char path[PATH_MAX];
    for (const struct source_name *known = names;
         list && program && known < names + COUNT_OF(names); known++)
        if (strcasecmp(known->name, program) == 0 &&
            !executable_find(program, getenv("PATH"), path))
            return fail(error,
                        "'%s' is a source, not a program; put commas between sources: -t %s,%s",
                        program, list, program);
    return true;
}

bool sources_parse(char *list, unsigned *sources, struct error *error)
{
    struct buffer lacking = {0};
    const struct source_name *source = names;
    *sources = list ? 0 : USUAL_SOURCES;
    for (const char *name; (name = list_next(&list)) && (source = find_source(name, error));) {
        if (source->sources == LACKING)
            buffer_format(&lacking, "%s%s", lacking.count ? ", " : "", source->name);
        else
            *sources |= source->sources;
    }
    if (source && lacking.count)
        say("note: this version cannot trace %s, and records the rest", buffer_text(&lacking));
    vec_free(&lacking);
    return source;
}

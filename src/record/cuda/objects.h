/* Devices, contexts, streams and graphs, by CUPTI's ids. Their records may come in any order, so
 * each is added when it is first spoken of. */
#pragma once

#include "record/cuda/state.h"

struct cuda_device *cuda_device(struct cuda *cuda, uint32_t id);
struct cuda_context *cuda_context(struct cuda *cuda, uint32_t id);
struct cuda_stream *cuda_stream(struct cuda *cuda, uint32_t context, uint32_t id);
/* The stream's place in the report, on that device. */
struct stream *cuda_stream_rows(struct cuda *cuda, struct cuda_stream *stream, uint32_t device);
/* The same for the device's moves of unified memory, which belong to no stream. */
struct stream *cuda_unified_rows(struct cuda *cuda, uint32_t device);

void cuda_describe_device(struct cuda *cuda, const struct cupti_device *record, const char *name);
/* An NVTX name. */
void cuda_name_object(struct cuda *cuda, const struct wire_object *object, const char *name);

/* Ties the node to the ranges that are open on the thread. */
void cuda_capture_node(struct cuda *cuda, uint64_t id, const struct thread *thread);
void cuda_clone_node(struct cuda *cuda, uint64_t id, uint64_t original);

void cuda_objects_free(struct cuda *cuda);

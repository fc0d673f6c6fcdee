#include "analysis/device_time.h"

#include <inttypes.h>

unsigned device_work_class(const struct analysis_input *input, const struct graph *graph,
                           const struct actor *stream, uint32_t work)
{
    return input->launched_only && !work_call(graph, stream, work)
               ? 0
               : node_traits(graph, actor_node(stream, work)) & WORK_TRAITS;
}

char *device_title(const struct catalog *catalog, uint32_t device)
{
    const struct track *own = catalog_track(catalog, device);
    bool has_twin = false;
    vec_each (other, &catalog->tracks)
        has_twin |= other->id && other != own && strcmp(other->kind, "device") == 0 &&
                    other->device == own->device && strcmp(other->name, own->name) == 0;
    return has_twin
               ? xformat("%s (%" PRId64 ", process %" PRId64 ")", own->name, own->device, own->pid)
               : xformat("%s (%" PRId64 ")", own->name, own->device);
}

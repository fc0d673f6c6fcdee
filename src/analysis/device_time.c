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
    char *plain = xformat("Device %" PRId64, own->device);
    vec_each (other, &catalog->tracks)
        has_twin |= other->id && other != own && strcmp(other->kind, "device") == 0 &&
                    other->device == own->device && strcmp(other->name, own->name) == 0;
    char *title =
        strcmp(own->name, plain) == 0 ? xstrdup(plain) : xformat("%s: %s", plain, own->name);
    char *whole = has_twin ? xformat("%s (process %" PRId64 ")", title, own->pid) : xstrdup(title);
    free(plain);
    free(title);
    return whole;
}

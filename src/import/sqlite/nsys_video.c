/* What the video engines did. Each is shown as a stream, in a context of their own. */
#include <inttypes.h>
#include <stdio.h>

#include "import/sqlite/nsys.h"

enum { START, END, GLOBAL_ENGINE, TYPE, ENGINE, PROCESS, CALL, CODEC };
enum { LABEL_ROOM = 48 };

/* By their numbers in ENUM_VIDEO_ENGINE_TYPE and ENUM_VIDEO_ENGINE_CODEC. */
static const char *const engine_types[] = {"NVDEC", "NVENC", "NVJPEG", "OFA"};
static const char *const codecs[] = {"MPEG-2", "VC-1", "H.264", "MPEG-4",
                                     "VP8",    "VP9",  "HEVC",  "AV1"};

/* A row does not plainly say which GPU its engine is on, so that is known only if the process used
 * just one. Otherwise its engines make up a device. */
static struct stream_address address_of_engines(struct model *model, uint32_t process)
{
    struct stream_address address = {process, "video", 0, NO_VALUE};
    size_t count = 0;
    int64_t number = 0;
    vec_each (device, &model->devices)
        if ((*device)->process == process && strcmp((*device)->source, "cuda") == 0) {
            number = (*device)->node.number;
            count++;
        }
    return count == 1 ? (struct stream_address){process, "cuda", number, NO_VALUE} : address;
}

static struct stream *find_engine(struct nsys *nsys, struct interner *engines,
                                  const struct scan *scan, uint32_t process, const char *type)
{
    const int64_t key[] = {process, scan_int(scan, GLOBAL_ENGINE, 0), scan_int(scan, TYPE, 0),
                           scan_int(scan, ENGINE, 0)};
    bool is_new;
    struct stream_address address = address_of_engines(nsys->model, process);
    address.stream = interner_add(engines, key, sizeof key, &is_new);
    struct stream *stream = import_stream(nsys->importer, &address);
    if (is_new) {
        char name[LABEL_ROOM];
        snprintf(name, sizeof name, "%s %" PRId64, type, scan_int(scan, ENGINE, 0));
        device_node_rename(stream->device, &stream->node, name);
        device_node_rename(stream->device, stream->node.parent, "Video engines");
        if (strcmp(address.source, "video") == 0)
            device_node_rename(stream->device, &stream->device->node, "Video engines");
    }
    return stream;
}

static void add_workload(struct nsys *nsys, struct interner *engines, const struct scan *scan,
                         struct event event)
{
    uint64_t type = (uint64_t)scan_int(scan, TYPE, NO_VALUE);
    uint64_t codec = (uint64_t)scan_int(scan, CODEC, NO_VALUE);
    const char *type_name = type < COUNT_OF(engine_types) ? engine_types[type] : "Engine";
    bool has_codec = codec < COUNT_OF(codecs);
    char name[LABEL_ROOM];
    snprintf(name, sizeof name, "%s%s%s", type_name, has_codec ? " " : "",
             has_codec ? codecs[codec] : "");

    int64_t global_id;
    uint32_t process = scan_number(scan, PROCESS, &global_id)
                           ? import_process(nsys->importer, global_pid(global_id), NULL)
                           : 0;
    struct event_ref work = stream_add_work(find_engine(nsys, engines, scan, process, type_name),
                                            &(struct work_type){KIND_VIDEO, name}, event);
    import_note_work(nsys->importer, nsys_video_correlation(process, scan_int(scan, CALL, 0)), NULL,
                     work);
}

static void count_missing(struct nsys *nsys)
{
    static const struct repair missing = {SEVERITY_LOSS, "video_work_missing",
                                          "Nsight Systems lost work of the video engines"};
    static const char *const columns[] = {"rangeCount"};
    struct scan scan = scan_table(nsys->database, "GPU_VIDEO_ENGINE_MISSING", COLUMNS(columns));
    while (scan_next(&scan))
        import_count(nsys->importer, &missing, (uint32_t)scan_int(&scan, 0, 1));
}

void nsys_read_video(struct nsys *nsys)
{
    static const char *const columns[] = {"start",      "end",       "?globalEngineId",
                                          "engineType", "?engineId", "?globalPid",
                                          "?apiId",     "?codecId"};
    struct interner engines = {0};
    struct scan scan = scan_table(nsys->database, "GPU_VIDEO_ENGINE_WORKLOAD", COLUMNS(columns));
    while (scan_next(&scan)) {
        struct event event = {0};
        if (scan_span(&scan, START, &event))
            add_workload(nsys, &engines, &scan, event);
    }
    interner_free(&engines);
    count_missing(nsys);
}

/* Writes a report with what no machine without a GPU can record: graphs, video, and copies of every
 * colour. The numbers below are microseconds, and the viewer's tests know them. */
#include <fcntl.h>

#include "model/device.h"

static void add(struct stream *stream, struct work_type type, int64_t ts, int64_t dur)
{
    stream_add_work(stream, &type, (struct event){.ts = 1000 * ts, .dur = 1000 * dur});
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    struct model *model = model_create(open(argv[1], O_RDWR | O_CREAT | O_EXCL, 0666));
    uint32_t process = model_add_process(model, 10, "player");
    struct context *context = context_create(device_create(model, process, "cuda", 0, "Card"), 1);
    struct stream *seven = stream_create(context, 7, true),
                  *eight = stream_create(context, 8, true);

    add(seven, (struct work_type){KIND_KERNEL, "blur"}, 0, 100);
    add(seven, (struct work_type){KIND_MEMCPY, NULL, MEMORY_PINNED, MEMORY_DEVICE}, 100, 50);
    add(seven, (struct work_type){KIND_MEMCPY, NULL, MEMORY_PAGEABLE, MEMORY_DEVICE}, 150, 50);
    add(seven, (struct work_type){KIND_MEMCPY, NULL, MEMORY_DEVICE, MEMORY_PINNED}, 200, 50);
    add(seven, (struct work_type){KIND_MEMCPY, NULL, MEMORY_DEVICE, MEMORY_PAGEABLE}, 250, 50);
    add(seven, (struct work_type){KIND_MEMCPY, NULL, MEMORY_DEVICE, MEMORY_DEVICE}, 300, 50);
    add(seven, (struct work_type){KIND_KERNEL, "blur"}, 350, 147);
    add(eight, (struct work_type){KIND_GRAPH, .graph = 3, .graph_exec = 41}, 400, 203);
    add(eight, (struct work_type){KIND_GRAPH, .graph = 3, .graph_exec = 42}, 650, 100);
    add(eight, (struct work_type){KIND_VIDEO, "decode"}, 800, 200);
    return model_finish(model, argv[1]);
}

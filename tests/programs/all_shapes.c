/* Writes a report through the model, with each shape in it. No source records samples yet. */
#include <fcntl.h>

#include "model/model.h"

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    struct model *model = model_create(open(argv[1], O_RDWR | O_CREAT | O_EXCL, 0666));
    uint32_t process = model_add_process(model, 10, "program");
    uint32_t thread = model_add_thread(model, process, 11, "worker");
    uint32_t root =
        model_stack(model, 0, &(struct location){"main", "app", "app.c", "c", 0x1000, 7});
    uint32_t leaf = model_stack(model, root, &(struct location){.function = "work"});

    struct event event = {.track = thread, .stack = leaf, .ts = 1500, .dur = 2000, .kind = KIND_OS};
    event.label = model_label(model, (struct label){.name = "read", .source = "osrt"});
    struct event_ref span = model_span(model, &event);
    event.kind = KIND_MARK;
    event.ts = 4000;
    model_link(model, LINK_WAKEUP, span.id, span.end, model_instant(model, &event).id, event.ts);
    model_counter(model, model_add_counter(model, process, "memory", "B"), -1001, 2.5);

    event.label = model_label(model, (struct label){.name = "ns", .source = "cpu"});
    model_sample(model, &event, 1000000);
    event.flags = ROW_UNTIMED;
    event.stack = model_stack(model, 0, &(struct location){"main", "app", "app.c", "c", 0x1000, 7});
    model_sample(model, &event, 0.5);
    return model_finish(model, argv[1]);
}

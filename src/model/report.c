#include "model/report.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "model/model.h"
#include "store/recover.h"

static struct store *open_recovered(int fd, struct error *error)
{
    int scratch = file_create_scratch((uint64_t)lseek(fd, 0, SEEK_END));
    int copy = scratch < 0 ? -1 : fcntl(scratch, F_DUPFD_CLOEXEC, 0);
    int failure = copy < 0 ? errno : 0;
    struct store *store = NULL;
    if (!failure) {
        struct store_writer *writer = store_create(copy);
        if (!store_recover(fd, writer, error))
            store_writer_free(writer);
        else if (!(failure = model_finish(model_adopt(writer), NULL)))
            store_open(scratch, &store, error);
    }
    if (failure)
        error_set(error, "it needs recovering, and the scratch file for that failed: %s",
                  strerror(failure));
    if (scratch >= 0)
        close(scratch);
    return store;
}

struct store *report_open_fd(int fd, struct error *error)
{
    struct store *store;
    if (store_open(fd, &store, error) == STORE_UNSEALED)
        store = open_recovered(fd, error);
    if (store)
        store_apply_origin(store);
    return store;
}

struct store *report_open(const char *path, struct error *error)
{
    struct error cause;
    struct store *store = NULL;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0) {
        error_set(&cause, "%s", strerror(errno));
    } else {
        store = report_open_fd(fd, &cause);
        close(fd);
    }
    if (!store)
        error_set(error, "cannot read %s: %s", path, cause.message);
    return store;
}

uint32_t track_ancestor(const struct catalog *catalog, uint32_t track, const char *kind)
{
    const struct track *at;
    while ((at = catalog_track(catalog, track)) && strcmp(at->kind, kind) != 0)
        track = at->parent;
    return at ? track : 0;
}

void frame_add_name(struct buffer *out, struct store *store, const struct frame *frame)
{
    const char *function = store_string(store, frame->function);
    const char *module = function ? NULL : store_string(store, frame->module);
    const char *file = module && strrchr(module, '/') ? strrchr(module, '/') + 1 : module;
    if (file && *file != '[')
        buffer_format(out, "[%s]", file);
    else
        buffer_add_text(out, function ? function : file ? file : "[unknown]");
}

bool event_arg(struct store *store, const struct row *row, const struct arg *args, size_t index,
               struct named_arg *out)
{
    if (index < row->arg_count) {
        const char *key = store_string(store, args[index].key);
        *out = (struct named_arg){key ? key : "", args[index].type, args[index].value, NULL, ""};
        if (out->type == ARG_TEXT)
            out->text = store_string(store, (uint32_t)out->value);
        return true;
    }
    index -= row->arg_count;
    struct label label = store_label(store, row->label);
    *out = (struct named_arg){.key = "domain", .type = ARG_TEXT, .text = label.domain};
    if (*label.domain && index-- == 0)
        return true;
    out->key = "color";
    out->text = out->color_text;
    if (!label.color || index)
        return false;
    snprintf(out->color_text, sizeof out->color_text, "#%06x", label.color & 0xffffff);
    return true;
}

const char *source_title(const char *source)
{
    static const char *const titles[] = {"OpenCL", "CUDA",    "HIP",  "Vulkan", "NVTX",  "MTIA",
                                         "Ascend", "XPU",     "BLAS", "DNN",    "CPU",   "Python",
                                         "Video",  "OpenACC", "MPI",  "NCCL",   "OpenMP"};
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        if (strcasecmp(source, titles[i]) == 0)
            return titles[i];
    return source;
}

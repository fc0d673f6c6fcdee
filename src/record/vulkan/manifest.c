#include "record/vulkan/manifest.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "record/launch.h"

#define MANIFEST "vulkan/implicit_layer.d/tutti.json"

static const char *const folders[] = {"vulkan", "vulkan/implicit_layer.d"};

static void describe_layer(struct buffer *out, const char *probe)
{
    buffer_add_text(out, "{\"file_format_version\": \"1.1.2\", \"layer\": {"
                         "\"name\": \"VK_LAYER_TUTTI_trace\", \"type\": \"GLOBAL\", "
                         "\"description\": \"Tutti's probe\", \"implementation_version\": \"1\", "
                         /* Loaders pass over a layer that claims less than the program does. */
                         "\"api_version\": \"1.4.0\", "
                         "\"disable_environment\": {\"" VULKAN_LAYER_SWITCH "\": \"1\"}, "
                         "\"functions\": {\"vkNegotiateLoaderLayerInterfaceVersion\": "
                         "\"" WIRE_VULKAN_ENTRY "\"}, \"library_path\": ");
    text_add_json(out, probe);
    buffer_add_text(out, "}}\n");
}

/* The program may change its user, so the umask must not apply. */
static bool write_files(int parent, const struct buffer *text)
{
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (mkdirat(parent, folders[i], 0700) != 0 || fchmodat(parent, folders[i], 0755, 0) != 0)
            return false;
    int fd = openat(parent, MANIFEST, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool is_written =
        fd >= 0 && file_write_at(fd, text->items, text->count, 0) && fchmod(fd, 0444) == 0;
    if (fd >= 0)
        close(fd);
    return is_written;
}

bool vulkan_manifest_write(const char *folder, const struct record_options *options,
                           struct error *error)
{
    if (!(options->sources & 1U << WIRE_SOURCE_VULKAN))
        return true;
    char *probe = launch_find_probe(options->offers_probe ? 0 : options->sources, error);
    if (!probe)
        return false;
    struct buffer text = {0};
    describe_layer(&text, probe);
    free(probe);
    int parent = open(folder, O_PATH | O_CLOEXEC);
    bool is_written = (parent >= 0 && write_files(parent, &text)) ||
                      fail(error, "cannot write in %s: %s", folder, strerror(errno));
    if (parent >= 0)
        close(parent);
    vec_free(&text);
    return is_written;
}

void vulkan_manifest_remove(const char *folder)
{
    int parent = open(folder, O_PATH | O_CLOEXEC);
    if (parent < 0)
        return;
    unlinkat(parent, MANIFEST, 0);
    for (size_t i = COUNT_OF(folders); i-- > 0;)
        unlinkat(parent, folders[i], AT_REMOVEDIR);
    close(parent);
}

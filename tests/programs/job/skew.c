/* skew IN OUT LEAD_NS OFFSET_NS PPM: the report as another machine would have written it. That
 * one's recording began LEAD earlier, its wall and raw clocks are OFFSET ahead, and all run PPM
 * fast. */
#include <fcntl.h>
#include <inttypes.h>

#include "merge/copy.h"
#include "model/communication.h"

int main(int argc, char **argv)
{
    struct error error;
    struct store *store = argc == 6 ? report_open(argv[1], &error) : NULL;
    if (!store)
        return EXIT_FAILURE;
    struct job_report report = {.store = store,
                                .end = store->catalog.end,
                                .clock = {strtoll(argv[3], NULL, 10), strtod(argv[5], NULL) / 1e6}};
    struct model *model = model_create(open(argv[2], O_RDWR | O_CREAT | O_TRUNC, 0666));
    struct report_copy copy = {&report, model};
    copy_tracks(&copy, NO_RANK);
    copy_rows(&copy);
    copy_notes(&copy, true);
    for (const char *const *key = (const char *[]){"origin", "origin_monotonic_raw", NULL}; *key;
         key++) {
        int64_t reading = strtoll(catalog_meta(&model->store->catalog, *key), NULL, 10);
        model_set_meta(model, *key, "%" PRId64, reading + (int64_t)strtoll(argv[4], NULL, 10));
    }
    model_set_meta(model, META_BOOT, "%s", argv[2]);
    store_close(store);
    return model_finish(model, argv[2]);
}

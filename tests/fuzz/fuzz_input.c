/* The libFuzzer target, built once for each parser: FUZZED_FORMAT names the format whose inputs it
 * takes, or is left out for reports and for anything packed or converted.
 * Whatever opens is also summed up, analysed and exported, since that is what users do next. */
#include <fcntl.h>
#include <unistd.h>

#include "analysis/reports.h"
#include "base/file.h"
#include "export/answer_json.h"
#include "export/chrome_json.h"
#include "export/table_writer.h"
#include "import/formats.h"
#include "import/import.h"

static bool is_for_this_target(const uint8_t *data, size_t size)
{
#ifdef FUZZED_FORMAT
    char *padded = xcalloc(size + READER_PADDING, 1);
    bool recognized = size && FUZZED_FORMAT.recognizes(view_of(memcpy(padded, data, size), size));
    free(padded);
    return recognized;
#else
    return size && (data[0] >= 0x80 || data[0] == 0x1f || data[0] == 0x28);
#endif
}

static void use(struct store *store)
{
    struct output output = {.fd = open("/dev/null", O_WRONLY)};
    struct table_writer writer;
    table_writer_init(&writer, &output, FORMAT_CSV, 0);
    for (size_t i = 0; i < report_kind_count; i++)
        report_kinds[i].run(&(struct analysis_input){&store, 1, FILTER_ALL, .short_names = true},
                            &writer.sink);
    struct changes changes = {0};
    struct error ignored;
    struct answer *answer = answer_find(store, FILTER_ALL);
    struct diff diff = diff_of(store, store, FILTER_ALL);
    const struct path_name *name = &vec_last(&answer->graph->names.all);
    *vec_push(&changes) = (struct change){xstrdup(name->text), 0.5};
    answer_predict(answer, &changes, &ignored);
    answer_add_json(&output.pending, answer, true);
    changes_free(&changes);
    answer_free(answer);
    diff_free(&diff);
    export_chrome_json(store, &output);
    vec_free(&output.pending);
    close(output.fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!is_for_this_target(data, size))
        return 0;
    struct error error = {""};
    int fd = file_create_scratch(0);
    file_write_at(fd, data, size, 0);
    struct store *store = import_open_fd(fd, &error);
    if (store)
        use(store);
    else if (!*error.message)
        abort();
    store_close(store);
    close(fd);
    return 0;
}

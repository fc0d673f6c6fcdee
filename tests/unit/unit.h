#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail /* base/error.h has its own */

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "model/model.h"
#include "model/report.h"

#define TEST(name) static void name(void **state __attribute__((unused)))
#define RUN(name) cmocka_unit_test(name)

/* As assert_true, in a form that static analysis knows not to return from. */
#define REQUIRE(condition) \
    do { \
        if (!(condition)) { \
            _assert_true(0, #condition, __FILE__, __LINE__); \
            abort(); \
        } \
    } while (0)

/* The same sequence on every machine. */
static inline uint64_t random_below(uint64_t *state, uint64_t limit)
{
    *state += 0x9e3779b97f4a7c15U;
    return hash_mix(hash_mix(0, *state), 1) % limit;
}

static inline int64_t random_time(uint64_t *state, int64_t limit)
{
    return (int64_t)random_below(state, (uint64_t)limit);
}

/* A model that writes to a nameless file, which `*fd` keeps alive. */
static inline struct model *scratch_model(int *fd)
{
    *fd = file_create_scratch(0);
    return model_create(fcntl(*fd, F_DUPFD_CLOEXEC, 0));
}

static inline struct store *finish_and_open(struct model *model, int fd)
{
    struct error error;
    assert_int_equal(model_finish(model, NULL), 0);
    struct store *store = report_open_fd(fd, &error);
    close(fd);
    REQUIRE(store);
    return store;
}

static inline int64_t diagnostic_count(const struct store *store, const char *name)
{
    int64_t count = 0;
    vec_each (row, &store->catalog.diagnostics)
        count += strcmp(row->name, name) == 0 ? row->count : 0;
    return count;
}

static inline int compare_row_ids(const void *a, const void *b)
{
    return COMPARE(((const struct row *)a)->id, ((const struct row *)b)->id);
}

/* Every row of one shape with its arguments, in order of id. */
static inline struct batch read_rows(struct store *store, enum shape shape)
{
    struct batch all = {0};
    vec_reserve(&all.rows, 1);
    series_each (series, store_all_series(store)) {
        if (series->shape != shape || !series_holds_events(store, series))
            continue;
        struct cursor cursor;
        cursor_open(&cursor, store, series, FILTER_ALL);
        for (const struct row *row; (row = cursor_next(&cursor));)
            batch_add(&all, row, cursor_args(&cursor, row));
        cursor_close(&cursor);
    }
    vec_sort(&all.rows, compare_row_ids);
    return all;
}

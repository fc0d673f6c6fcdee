#include <sqlite3.h>

#include "analysis/console.h"
#include "analysis/reports.h"
#include "analysis/timeline/counter_stats.h"
#include "analysis/timeline/event_list.h"
#include "analysis/timeline/stack_sets.h"
#include "query/query.h"
#include "server/routes.h"

#define SQL_MEMORY (1024 * MIB)

enum { MOST_ROWS = 10000, MOST_EVENTS_SKIPPED = 1000000, MOST_FUNCTIONS = 20000 };

void answer_events(struct request *request)
{
    static const char *const orders[] = {"start", "duration", "name", NULL};
    struct event_query query = {
        .window = request_window(request),
        .row = request_row(request),
        .text = request_text(request, "text"),
        .kind = request_text(request, "kind"),
        .is_whole_name = request_int_if_given(request, "whole", 0, 1),
        .order = request_choice(request, "order", orders),
        .descends = request_int_if_given(request, "descends", 0, 1),
        .skipped = (size_t)request_int_if_given(request, "skip", 0, MOST_EVENTS_SKIPPED),
        .limit = (size_t)request_int(request, "limit", 1, MOST_ROWS),
        .after_id = (uint64_t)request_int_if_given(request, "id", 0, INT64_MAX),
        .after_ts = request_int_if_given(request, "ts", -FURTHEST_TIME, FURTHEST_TIME),
    };
    bool counts = request_int_if_given(request, "count", 0, 1);
    if (!request_is_good(request))
        return;
    struct json_table table = json_table(&request->body, MOST_ROWS);
    event_list_write(request->outline, &query, &table.sink);
    if (counts)
        json_add_cell(&request->body, "total",
                      cell_if_known(event_list_count(request->outline, &query)));
}

void answer_stats(struct request *request)
{
    struct analysis_input input = {&request->outline->store, 1, request_window(request),
                                   .short_names = true, .exact_rates = true};
    const char *name = request_text(request, "name");
    const struct report_kind *kind = report_kind_named(name, &input.device_source);
    if (!kind)
        request_refuse(request, MHD_HTTP_NOT_FOUND, "there is no table '%s'", name);
    struct json_table table = json_table(&request->body, MOST_ROWS);
    if (kind && request_is_good(request))
        kind->run(&input, &table.sink);
}

void answer_console(struct request *request)
{
    struct analysis_input input = {&request->outline->store, 1, request_window(request)};
    struct console_query query = {
        .stream = request_text(request, "stream"),
        .text = request_text(request, "text"),
        .skipped = request_int_if_given(request, "skip", 0, INT64_MAX),
        .limit = request_int(request, "limit", 1, MOST_ROWS),
        .has_ids = true,
    };
    struct json_table table = json_table(&request->body, MOST_ROWS);
    if (request_is_good(request))
        json_add_int(&request->body, "total", console_write(&input, &query, &table.sink));
}

void answer_sql(struct request *request)
{
    struct filter window = request_window(request);
    const char *sql = request_text(request, "sql");
    struct json_table table = json_table(&request->body, MOST_ROWS);
    struct error error;
    sqlite3_hard_heap_limit64(SQL_MEMORY);
    if (request_is_good(request) &&
        !query_run(request->outline->store, sql, window, &table.sink, &error))
        request_refuse(request, MHD_HTTP_BAD_REQUEST, "%s", error.message);
}

void answer_counters(struct request *request)
{
    struct filter window = request_window(request);
    struct json_table table = json_table(&request->body, MOST_ROWS);
    if (request_is_good(request))
        counter_stats_write(request->outline, window, &table.sink);
}

void answer_functions(struct request *request)
{
    static const char *const views[] = {"top-down", "bottom-up", "flat", NULL};
    struct buffer *out = &request->body;
    struct stack_sets sets;
    stack_sets_find(&sets, request->outline->store);
    json_open(out, "sets", '[');
    vec_each (set, &sets.all) {
        json_open(out, NULL, '{');
        json_add_text(out, "title", set->title);
        json_add_text(out, "unit", set->unit);
        json_close(out, '}');
    }
    json_close(out, ']');

    struct filter window = request_window(request);
    uint32_t row = request_row(request);
    enum tree_view view = request_choice(request, "view", views);
    int64_t chosen = request_int_if_given(request, "set", 0, MAX((int64_t)sets.all.count - 1, 0));
    struct call_tree tree = {0};
    if (request_is_good(request) && sets.all.count)
        stack_set_add_up(&sets.all.items[chosen], request->outline, row, window, &tree);
    struct json_table table = json_table(out, MOST_FUNCTIONS);
    call_tree_write(&tree, view, MOST_FUNCTIONS + 1, &table.sink);
    call_tree_free(&tree);
    stack_sets_free(&sets);
}

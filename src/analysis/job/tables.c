/* The reports that compare the ranks of a job. */
#include "analysis/job/tables.h"

#include "analysis/job/steps.h"
#include "analysis/job/verdict.h"
#include "analysis/job/waits.h"
#include "analysis/reports.h"
#include "wire/ranks.h"

#define RANK_COLUMN \
    { \
        "Rank", COLUMN_PLAIN, 0, "in the job" \
    }
#define SPENT_COLUMNS \
    {"Compute (ns)", COLUMN_NS, 0, \
     "outside communication; or, where that is on GPUs, in their other kernels"}, \
        {"Comm (ns)", COLUMN_NS, 0, "in communication, once the other end had arrived"}, \
    { \
        "Wait (ns)", COLUMN_NS, 0, \
            "in communication, until the other end or the last member arrived" \
    }

struct job *input_job(const struct analysis_input *input)
{
    if (input->job)
        return input->job;
    struct job_file *files = xcalloc(input->store_count + 1, sizeof *files);
    for (size_t i = 0; i < input->store_count; i++)
        files[i].store = input->stores[i];
    struct job *job = job_create(files, input->store_count, NULL);
    job->window = (struct interval){input->window.min_end, input->window.max_ts};
    free(files);
    return job;
}

void input_release_job(const struct analysis_input *input, struct job *job)
{
    if (job != input->job)
        job_free(job);
}

bool input_has_ranks(const struct analysis_input *input)
{
    if (input->job)
        return input->job->has_named_ranks && input->job->ranks.count > 1;
    return input->store_count == 1 && store_has_several_ranks(input->stores[0]);
}

void report_rank_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {
        RANK_COLUMN,
        SPENT_COLUMNS,
        {"Caused Wait (ns)", COLUMN_NS, 0,
         "that others waited for it, or for one that was waiting for it"},
        {"Last", COLUMN_COUNT, 1, "collectives to which it came last"},
        {"Collectives", COLUMN_COUNT, 2, "that it took part in"},
        {"Host", COLUMN_TEXT, 3, "where it ran"},
    };
    struct job *job = input_job(input);
    job_account(job);
    sink->begin(sink, columns, COUNT_OF(columns));
    vec_each (rank, &job->ranks) {
        const struct rank_times *times = &rank->times;
        if (!sink->row(sink, (struct cell[]){cell_int(rank->number), cell_int(times->compute),
                                             cell_int(times->transfer), cell_int(times->wait),
                                             cell_int(times->caused), cell_int(times->last_count),
                                             cell_int(times->collectives),
                                             cell_unless_empty(rank->host)}))
            break;
    }
    sink->end(sink);
    input_release_job(input, job);
}

void report_clock_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {
        RANK_COLUMN,
        {"Offset (ns)", COLUMN_TIMESTAMP, 0, "the job's time at its report's time 0"},
        {"Drift (ppm)", COLUMN_COUNT, 0, "how much faster the job's clock runs than its own"},
        {"Error (ns)", COLUMN_NS, 0,
         "the furthest that its times can be from the first rank's; empty if nothing bounds it"},
        {"Likely Error (ns)", COLUMN_NS, 0,
         "the same, if the members of a collective leave it together"},
        {"Basis", COLUMN_TEXT, 0,
         "reference; shared clock; wall clock, confirmed; fitted; or wall clock"},
    };
    struct job *job = input_job(input);
    job_align(job);
    sink->begin(sink, columns, COUNT_OF(columns));
    vec_each (rank, &job->ranks) {
        struct job_clock clock = rank_original_clock(job, rank);
        if (!sink->row(sink,
                       (struct cell[]){cell_int(rank->number), cell_int(clock.offset),
                                       cell_real(clock.drift * 1e6), cell_if_known(clock.error),
                                       cell_if_known(clock.likely_error),
                                       cell_text(clock_basis_names[clock.basis])}))
            break;
    }
    sink->end(sink);
    input_release_job(input, job);
}

void report_rank_step_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {
        RANK_COLUMN,
        {"Step", COLUMN_PLAIN, 0, "from 0"},
        {"Start (ns)", COLUMN_TIMESTAMP, 1, "in the job's time"},
        {"Duration (ns)", COLUMN_NS, 0, "until the next"},
        SPENT_COLUMNS,
    };
    struct job *job = input_job(input);
    struct rank_steps steps = job_steps(job, INT32_MAX);
    sink->begin(sink, columns, COUNT_OF(columns));
    vec_each (step, &steps.all)
        if (!sink->row(sink, (struct cell[]){cell_int(step->rank), cell_int(step->step),
                                             cell_int(step->time.from),
                                             cell_int(interval_length(step->time)),
                                             cell_int(step->compute), cell_int(step->transfer),
                                             cell_int(step->wait)}))
            break;
    sink->end(sink);
    vec_free(&steps.all);
    input_release_job(input, job);
}

/* Each rank's visit adds records of this many numbers. They are sorted by the first three. */
enum { RECORD_SIZE = 8 };

static int compare_records(const void *left, const void *right)
{
    const int64_t *a = left, *b = right;
    size_t field = a[0] != b[0] ? 0 : a[1] != b[1] ? 1 : 2;
    return COMPARE(a[field], b[field]);
}

static struct buffer gather_records(struct job *job,
                                    void (*visit)(const struct job *, const struct rank_ledger *,
                                                  void *))
{
    struct buffer records = {0};
    job_visit(job, visit, &records);
    team_gather(job->team, &records);
    if (records.count)
        qsort(records.items, records.count / sizeof(int64_t[RECORD_SIZE]),
              sizeof(int64_t[RECORD_SIZE]), compare_records);
    return records;
}

static bool is_in_window(const struct job *job, const struct exchange *exchange)
{
    return exchange->leave >= job->window.from && exchange->arrival <= job->window.to;
}

enum { FROM, TO, MESSAGES, BYTES };

static void add_traffic(const struct job *job, const struct rank_ledger *ledger, void *records)
{
    const struct job_rank *rank = ledger->rank;
    int64_t(*sums)[RECORD_SIZE] = xcalloc(rank->route_count + 1, sizeof *sums);
    vec_each (exchange, &ledger->exchanges) {
        sums[exchange->route][MESSAGES] += is_in_window(job, exchange);
        sums[exchange->route][BYTES] =
            wrapping_add(sums[exchange->route][BYTES],
                         is_in_window(job, exchange) ? MAX(exchange->bytes, 0) : 0);
    }
    for (size_t i = 0; i < rank->route_count; i++) {
        const struct route *route = &job->routes.items[rank->first_route + i];
        if (route->key.role != ROLE_SENDER || !sums[i][MESSAGES])
            continue;
        sums[i][FROM] = rank->number;
        sums[i][TO] = route->other != NO_VALUE
                          ? job->ranks.items[job->routes.items[route->other].rank].number
                      : route->key.own == rank->number ? route->key.peer
                                                       : NO_RANK;
        buffer_add(records, sums[i], sizeof sums[i]);
    }
    free(sums);
}

void report_rank_traffic_sum(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {
        {"Sender", COLUMN_PLAIN, 0, "a rank"},
        {"Receiver", COLUMN_PLAIN, 0, "likewise"},
        {"Messages", COLUMN_COUNT, 0, "from the one to the other, on any communicator"},
        {"Bytes", COLUMN_COUNT, 0, "in them"},
    };
    struct job *job = input_job(input);
    struct buffer records = gather_records(job, add_traffic);
    int64_t(*all)[RECORD_SIZE] = (void *)records.items;
    size_t count = records.count / sizeof *all;
    sink->begin(sink, columns, COUNT_OF(columns));
    for (size_t i = 0; i < count; i++) {
        if (i + 1 < count && all[i][FROM] == all[i + 1][FROM] && all[i][TO] == all[i + 1][TO]) {
            all[i + 1][MESSAGES] += all[i][MESSAGES];
            all[i + 1][BYTES] = wrapping_add(all[i + 1][BYTES], all[i][BYTES]);
        } else if (!sink->row(sink, (struct cell[]){
                                        cell_int(all[i][FROM]), cell_if_known(all[i][TO]),
                                        cell_int(all[i][MESSAGES]), cell_int(all[i][BYTES])})) {
            break;
        }
    }
    sink->end(sink);
    vec_free(&records);
    input_release_job(input, job);
}

enum { FIRST_ARRIVAL, GROUP, LAST_RANK, MEMBERS, SPREAD, TRANSFER, NAME, SIZE };

/* The member that came last tells of each. */
static void add_collectives(const struct job *job, const struct rank_ledger *ledger, void *records)
{
    for (size_t i = 0; i < ledger->exchanges.count; i++) {
        const struct exchange *own = &ledger->exchanges.items[i];
        const struct meeting *meeting = ledger->causes.items[i].meeting;
        if (!meeting || &job->ranks.items[meeting->last.rank] != ledger->rank ||
            meeting->last.event != own->arrival_id || !is_in_window(job, own))
            continue;
        int64_t record[RECORD_SIZE] = {
            meeting->first_arrival,
            ranks_combine((uint64_t)exchange_route(job, ledger->rank, own)->key.communicator,
                          (uint64_t)own->sequence),
            ledger->rank->number,
            meeting->count,
            own->arrival - meeting->first_arrival,
            meeting->last.leave == NO_LEAVE ? NO_VALUE : own->leave - own->arrival,
            meeting->name,
            own->bytes};
        buffer_add(records, record, sizeof record);
    }
}

void report_collective_trace(const struct analysis_input *input, struct table_sink *sink)
{
    static const struct column columns[] = {
        {"Start (ns)", COLUMN_TIMESTAMP, 0, "when the first member arrived, in the job's time"},
        {"Spread (ns)", COLUMN_NS, 0, "from then until the last did"},
        {"Transfer (ns)", COLUMN_NS, 0, "from then until that one left"},
        {"Last Rank", COLUMN_PLAIN, 0, "which one that was"},
        {"Ranks", COLUMN_COUNT, 1, "how many of its members are in the reports"},
        {"Bytes", COLUMN_COUNT, 2, "that the last put in"},
        {"Group", COLUMN_PLAIN, 3, "the argument that its members share"},
        {"Name", COLUMN_TEXT, 0, "the call or kernel"},
    };
    struct job *job = input_job(input);
    struct buffer records = gather_records(job, add_collectives);
    const int64_t(*all)[RECORD_SIZE] = (const void *)records.items;
    sink->begin(sink, columns, COUNT_OF(columns));
    for (size_t i = 0; i < records.count / sizeof *all; i++)
        if (!sink->row(sink, (struct cell[]){
                                 cell_int(all[i][FIRST_ARRIVAL]), cell_int(all[i][SPREAD]),
                                 cell_if_known(all[i][TRANSFER]), cell_int(all[i][LAST_RANK]),
                                 cell_int(all[i][MEMBERS]), cell_if_known(all[i][SIZE]),
                                 cell_int(all[i][GROUP]), cell_text(job_name(job, all[i][NAME]))}))
            break;
    sink->end(sink);
    vec_free(&records);
    input_release_job(input, job);
}

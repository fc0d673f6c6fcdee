/* The ranks of one job, in any number of reports, and what passed between them.
 *
 * Each member of a team holds some of the reports, and all know what is in `struct job`. Work goes
 * one rank at a time, so memory grows with the number of collectives, but not with their members or
 * with messages. The stages, each of which runs those before it when it is first needed:
 *   job_create    which reports belong, and which ranks they hold
 *   job_match     each rank's exchanges, and the routes that they take
 *   job_align     each report's clock
 *   job_account   who waited for whom */
#pragma once

#include "analysis/job/spill.h"
#include "analysis/path/intervals.h"
#include "analysis/team.h"
#include "model/report.h"

#define NO_RANK (-1)
#define JOB_FURTHEST (INT64_C(1) << 59) /* times are cut to this, so that no sum overflows */

/* In the `meta` of a report that `tutti merge` wrote. All but the first end in a rank. */
#define META_MERGED "merged_reports" /* how many; 1 if it has only got its links */
#define META_CLOCK_OFFSET "clock_offset."
#define META_CLOCK_DRIFT "clock_drift_ppm."
#define META_CLOCK_ERROR "clock_error."
#define META_CLOCK_LIKELY_ERROR "clock_likely_error."
#define META_CLOCK_BASIS "clock_basis."

/* From the best known to the least. */
enum clock_basis {
    CLOCK_REFERENCE,
    CLOCK_SHARED,
    CLOCK_CONFIRMED,
    CLOCK_FITTED,
    CLOCK_WALL,
    CLOCK_BASIS_COUNT
};

/* A report's time t is the job's t + offset + drift * t. */
struct job_clock {
    int64_t offset;
    double drift;
    int64_t error; /* at most, against the reference; NO_VALUE if nothing bounds it */
    enum clock_basis basis;
    int64_t likely_error; /* if members leave a collective together; likewise */
};

struct job_report {
    const char *path, *job, *boot, *recorded_ranks, *failure; /* all but the first may be "" */
    struct store *store; /* NULL unless this member has it open */
    int holder;
    int64_t origin, raw_origin, end, events, world_size;
    int64_t forced_rank; /* if its tracks have none; else NO_RANK */
    size_t rank_count;
    int64_t lowest_rank;
    bool is_used, is_cut, is_merged;
    struct job_clock clock;
};

enum role { ROLE_MEMBER, ROLE_SENDER, ROLE_RECEIVER };

/* One rank's side of a communicator, or of the messages from one rank to another. */
struct route {
    struct route_key {
        int64_t communicator, role;
        int64_t own, peer; /* as the source numbers them */
    } key;
    int64_t rank; /* an index */
    int64_t size; /* of the communicator; 0 if it is not known */
    int64_t count, first, last; /* sequences */
    int64_t is_by_order;
    int64_t other; /* the communicator's index, or the opposite route's; or NO_VALUE */
};

struct communicator {
    int64_t first, last, size, member_count;
    size_t reference; /* the route of its lowest rank */
    bool is_held,
        is_spread; /* some member's report is ours; and some is another's than the first */
    bool is_dropped;
};

enum exchange_flag {
    EXCHANGE_BINDS = 1, /* none leaves before all have arrived */
    EXCHANGE_MOSTLY_BINDS = 2,
    EXCHANGE_OPEN = 4, /* the report ends while it waits */
    EXCHANGE_PENDING = 8, /* it was begun, and not seen to be waited for */
    EXCHANGE_FINAL = 16, /* after the last arrival, the library only shuts down */
};

/* One rank's part in a collective, or its end of a message. */
struct exchange {
    int64_t arrival;
    int64_t from, leave; /* the call that waited for it */
    int64_t arrival_id, wait_id; /* events; the first may be 0 */
    int64_t route, name; /* among the rank's own */
    int64_t sequence, tag; /* a collective's tag is its root, or NO_RANK */
    int64_t bytes, flags;
};

struct exchanges {
    struct exchange *items;
    size_t count, capacity;
};

/* A wait that never ended. */
struct stuck {
    int64_t since, until, sequence, name, event;
    int64_t route; /* NO_VALUE if there is no such wait */
    int64_t culprit; /* an index, or NO_RANK */
    int64_t other_name; /* if the culprit made another call in its place; else NO_VALUE */
};

struct rank_times {
    int64_t compute, transfer, wait, caused;
    int64_t last_count, collectives; /* how often it came last, of how many */
    int64_t active; /* from its first exchange to its last */
    int64_t early_messages; /* that seem to arrive before they were sent */
    struct interval worst; /* the longest wait that it caused, and the event that then came */
    int64_t worst_event;
};

struct job_rank {
    int64_t number;
    size_t report;
    const char *host, *affinity, *devices; /* each may be ""; the UUIDs have a space after each */
    int64_t cpu_count;

    size_t first_route, route_count;
    VEC(uint32_t) names; /* the job's, by its own */
    /* These are known only to its holder, and are in its report's time. */
    struct interval life;
    uint32_t thread; /* the track that communicates most, or 0 */
    bool has_device_work;
    struct spilled exchanges, communicating, computing;

    struct rank_times times;
    struct stuck stuck;
};

struct job_note {
    enum severity severity;
    const char *name;
    char *message;
};

struct job {
    struct team *team;
    VEC(struct job_report) reports;
    VEC(struct job_rank) ranks; /* by number */
    VEC(struct job_note) notes;
    struct interner texts;
    int64_t world_size; /* 0 if it is not known */
    bool has_named_ranks;

    enum { JOB_CREATED, JOB_MATCHED, JOB_ALIGNED, JOB_ACCOUNTED } stage;
    struct interval window; /* may be set before job_account */
    VEC(struct route) routes;
    VEC(struct communicator) communicators;
    struct interner names;
    struct spill spill;
    struct board *board; /* on which the accounts rest */
};

/* One file. Its store is NULL if it is another member's, or if there is a failure. */
struct job_file {
    const char *path, *failure;
    struct store *store;
};

/* The stores remain the caller's. Paths may be NULL. */
struct job *job_create(const struct job_file *files, size_t count, struct team *team);
void job_match(struct job *job);
void job_align(struct job *job);
void job_account(struct job *job);
void job_free(struct job *job);

void job_add_note(struct job *job, enum severity severity, const char *name, const char *format,
                  ...) PRINTF_LIKE(4, 5);
/* An index, or NO_RANK. */
int64_t job_find_rank(const struct job *job, int64_t number);
bool store_has_several_ranks(const struct store *store);

static inline struct job_report *rank_report(const struct job *job, const struct job_rank *rank)
{
    return &job->reports.items[rank->report];
}

static inline bool job_holds(const struct job *job, const struct job_rank *rank)
{
    return rank_report(job, rank)->holder == team_index(job->team);
}

static inline bool rank_has_track(const struct job *job, const struct job_rank *rank,
                                  uint32_t track)
{
    const struct job_report *report = rank_report(job, rank);
    return report->forced_rank != NO_RANK ||
           report->store->catalog.tracks.items[track].rank == rank->number;
}

static inline int64_t job_bounded(int64_t ts)
{
    return MIN(MAX(ts, -JOB_FURTHEST), JOB_FURTHEST);
}

static inline int64_t job_time(const struct job_clock *clock, int64_t ts)
{
    ts = job_bounded(ts);
    return ts + clock->offset + (int64_t)(clock->drift * (double)ts);
}

static inline const char *job_name(const struct job *job, int64_t name)
{
    return job->names.entries.items[name].bytes;
}

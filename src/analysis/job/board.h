/* Where ranks post their arrivals, for the other ends to look up. All post first; then the board is
 * shared with the team; then all look. */
#pragma once

#include "analysis/job/job.h"

/* A wait of the rank's own that came just before, and who had caused it. */
struct excuse {
    int64_t from, to, culprit;
};

struct post {
    int64_t arrival, leave; /* the second is NO_LEAVE if it is not known */
    int64_t event, rank;
    struct excuse excuse;
};

#define NO_LEAVE INT64_MIN

/* A collective. On a board for clocks, only its communicator's reference posts. */
struct meeting {
    struct post last;
    int64_t count, first_arrival, name;
    int64_t root_arrival, root_event; /* the second is 0 unless the root has posted */
};

enum board_use { BOARD_FOR_CLOCKS, BOARD_FOR_WAITS };

struct board *board_create(struct job *job, enum board_use use);
/* `excuses` is NULL, or has one for each exchange. */
void board_post(struct board *board, const struct job_rank *rank, const struct exchanges *exchanges,
                const struct excuse *excuses);
void board_share(struct board *board);
void board_free(struct board *board);

/* Before looking up that rank's messages. */
void board_turn_to(struct board *board, const struct job_rank *rank);
/* Both give NULL if nothing was posted. */
const struct post *board_other_end(struct board *board, const struct exchange *exchange);
const struct meeting *board_meeting(const struct board *board, const struct route *route,
                                    int64_t sequence);

static inline const struct route *exchange_route(const struct job *job, const struct job_rank *rank,
                                                 const struct exchange *exchange)
{
    return &job->routes.items[rank->first_route + (size_t)exchange->route];
}

/* A held rank's exchanges; with `is_aligned` in the job's time, and else in its report's. */
void rank_load_exchanges(struct job *job, const struct job_rank *rank, bool is_aligned,
                         struct exchanges *out);

/* What the ranks of a job work out alike, each by itself. */
#pragma once

#include "wire/environment.h"

#define WIRE_RANKS_VARIABLE "TUTTI_RANKS" /* a list of those to record; unset for all */

/* A positive number below 2^53 that stands for the pair: a collective's group from its
 * communicator and sequence, or a communicator from its parent and what tells it apart there. */
static inline int64_t ranks_combine(uint64_t first, uint64_t second)
{
    uint64_t mixed = (first * 0x9e3779b97f4a7c15 ^ first >> 29) + second;
    mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93;
    mixed = (mixed ^ mixed >> 32) * 0xd6e8feb86659fd93;
    return (int64_t)(mixed >> 12) + 1;
}

enum { RANK_LIMIT = 1 << 24 };

/* Takes the digits at the text's beginning. -1 if there are none, or too many for a rank. */
static inline int32_t ranks_take_number(const char **text)
{
    int32_t number = -1;
    for (; **text >= '0' && **text <= '9' && number < RANK_LIMIT; ++*text)
        number = MAX(number, 0) * 10 + (**text - '0');
    return number < RANK_LIMIT ? number : -1;
}

/* Takes the next stretch off a list such as 0,4-7. False at its end, or where it is malformed. */
static inline bool ranks_take_stretch(const char **list, int32_t *first, int32_t *last)
{
    const char *at = *list;
    *last = *first = ranks_take_number(&at);
    if (*at == '-' && *first >= 0) {
        at++;
        *last = ranks_take_number(&at);
    }
    if (*first < 0 || *last < *first || (*at && (*at != ',' || !at[1])))
        return false;
    *list = at + (*at == ',');
    return true;
}

static inline bool ranks_list_has(const char *list, int64_t rank)
{
    for (int32_t first, last; ranks_take_stretch(&list, &first, &last);)
        if (first <= rank && rank <= last)
            return true;
    return false;
}

static inline int32_t ranks_read_variable(char *const *environment, const char *name)
{
    const char *text = name ? wire_lookup(environment, name) : NULL;
    int32_t number = text ? ranks_take_number(&text) : -1;
    return text && !*text ? number : -1;
}

/* Launchers nest, so the innermost come first. A job of one process has no ranks. */
static inline struct wire_rank ranks_recognise(char *const *environment)
{
    static const struct {
        const char *rank, *size, *witness;
    } launchers[] = {
        {"RANK", "WORLD_SIZE", "LOCAL_RANK"},
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
        {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
        {"PMI_RANK", "PMI_SIZE"},
        {"JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE"},
        {"FLUX_TASK_RANK", "FLUX_JOB_SIZE"},
        {"PALS_RANKID"},
        {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
        /* A batch script has these too, but is no task of a step. */
        {"SLURM_PROCID", "SLURM_NTASKS", "SLURM_STEP_ID"},
        {"PMIX_RANK"},
        {"RANK", "WORLD_SIZE"},
    };
    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        int32_t rank = ranks_read_variable(environment, launchers[i].rank);
        int32_t size = ranks_read_variable(environment, launchers[i].size);
        if (rank < 0 || (launchers[i].size && rank >= size) ||
            (launchers[i].witness && !wire_lookup(environment, launchers[i].witness)))
            continue;
        return size == 1 ? WIRE_NO_RANK : (struct wire_rank){rank, MAX(size, 0)};
    }
    return WIRE_NO_RANK;
}

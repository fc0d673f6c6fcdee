/* The SQLite exports of Nsight Systems. It writes only the tables that have rows. */
#pragma once

#include "import/sqlite/cupti.h"

struct nsys_thread {
    int64_t pid, tid, priority;
    char *name; /* may be NULL */
    bool has_priority;
    uint32_t process, track; /* 0 until it has events */
};

struct nsys {
    struct importer *importer;
    struct model *model;
    struct database *database;
    struct string_table *strings;
    struct cupti cupti;
    struct map threads; /* by process and thread */
};

/* Call chains by id. Only `table` needs filling in. */
struct nsys_chains {
    const char *table;
    bool is_open;
    struct scan lookup;
};

void nsys_import(struct database *database);

/* The thread with that global id, which now has tracks. */
struct nsys_thread *nsys_thread(struct nsys *nsys, int64_t global_id);
void nsys_name_thread(struct nsys *nsys, int64_t global_id, const char *name);

/* The stack of the chain whose id is in that column, or 0. */
uint32_t nsys_stack(struct nsys *nsys, struct nsys_chains *chains, const struct scan *scan,
                    int column);

/* Video calls and work are numbered apart from CUDA's, so they are made negative. */
static inline struct correlation nsys_video_correlation(uint32_t process, int64_t id)
{
    return (struct correlation){process, id > 0 ? -1 - id : NO_VALUE};
}

void nsys_read_annotations(struct nsys *nsys);
void nsys_read_calls(struct nsys *nsys);
void nsys_read_samples(struct nsys *nsys);
void nsys_read_scheduling(struct nsys *nsys);
/* The work of the video engines. It comes after all other work. */
void nsys_read_video(struct nsys *nsys);
/* Names the devices, contexts and streams that have work, and reads the GPUs' metrics. */
void nsys_read_devices(struct nsys *nsys);

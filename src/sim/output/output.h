/* The files of an OPPROF folder, which docs/simulator.md describes. */
#pragma once

#include "export/output.h"
#include "model/model.h"
#include "sim/output/run.h"

/* Each writes into simulator/. */
bool write_core_tables(const struct run *run, const char *folder, struct error *error);
bool write_pipeline_traces(const struct run *run, const char *folder, struct error *error);
bool write_simulated_report(const struct run *run, const char *path, struct error *error);

/* For those. */
enum { MOST_INLINED = 64 };

/* Gives the file's path, and creates the part's folder unless `part` is NULL. */
char *part_file_open(struct output *file, const char *folder, const char *part, const char *name);
/* Frees the path. It leaves an earlier error as it is. */
void part_file_close(struct output *file, char *path, struct error *error);
/* As FILE:LINE. */
void add_place(struct buffer *out, const struct run_place *place);
/* Fills a stack for each of its places. */
uint32_t *add_code_stacks(struct model *model, const struct run_code *code);
void add_code_profiles(struct model *model, const struct run *run,
                       const struct run_process *process, uint32_t parent, uint32_t *const *stacks);

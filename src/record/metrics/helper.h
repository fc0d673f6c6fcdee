/* A process that runs vendors' libraries for the recorder, and what it tells. It is no part of the
 * program's family, outlives a recorder that is killed, and gets no signal from the terminal. */
#pragma once

#include <sys/types.h>

#include "record/metrics/provider.h"
#include "store/catalog.h"

enum message_type {
    MESSAGE_GPU,
    MESSAGE_ROW, /* of the latest GPU; rows are numbered as they come */
    MESSAGE_VALUES,
    MESSAGE_DIAGNOSTIC,
    MESSAGE_REFUSAL, /* a diagnostic's text, about what the user asked for; nothing follows */
    MESSAGE_READY, /* `count` is that of the passes */
    MESSAGE_DONE,
};

struct row_description {
    enum metric_id id;
    bool is_traced; /* the recorder computes it */
    char title[256], category[32], unit[64];
};

struct metric_value {
    int64_t monotonic_raw_ns;
    double value;
    uint64_t row;
};

struct message_diagnostic {
    enum severity severity;
    char name[48];
    struct error text;
};

struct message {
    enum message_type type;
    uint32_t count;
    union {
        struct gpu_identity gpu;
        struct row_description row;
        struct metric_value values[1024];
        struct message_diagnostic diagnostic;
    };
};

struct helper {
    int fd;
    pid_t leader; /* of its group; 0 if there is none */
    bool has_ended;
};

/* Only while this process has one thread. `run` ends it by returning. */
bool helper_start(struct helper *helper, const char *name, void (*run)(const void *context),
                  const void *context, struct error *error);
/* False if there is none within that time, or `has_ended`. */
bool helper_receive(struct helper *helper, struct message *message, int patience_ms);
void helper_ask_to_end(const struct helper *helper);
/* Kills it if it has not ended. */
void helper_close(struct helper *helper);

/* These are for the helper itself. */
void helper_send(const struct message *message);
void helper_diagnose(enum severity severity, const char *name, const char *format, ...)
    PRINTF_LIKE(3, 4);
void helper_refuse(const struct error *error);
/* Waits that long at most, or with a negative time for ever. */
bool helper_is_asked_to_end(int64_t patience);

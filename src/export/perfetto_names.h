/* Perfetto's interned data. The report's own ids serve as its ids, so all that is remembered is
 * what was sent lately; what has been forgotten is sent again. */
#pragma once

#include "export/perfetto_fields.h"
#include "model/report.h"

struct perfetto_names {
    struct store *store;
    struct buffer unsent; /* the fields of an InternedData, for the next packet */
    uint64_t *sent;
    VEC(uint64_t) frames;
};

void perfetto_names_init(struct perfetto_names *names, struct store *store);
void perfetto_names_free(struct perfetto_names *names);

/* Both give the id that a packet refers to it by. */
uint64_t perfetto_intern_text(struct perfetto_names *names, enum interned_field field, uint32_t id,
                              const char *text);
uint64_t perfetto_intern_stack(struct perfetto_names *names, uint32_t stack);

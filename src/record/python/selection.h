/* The rules that select Python functions: how they reach the probe, and what came of each. */
#pragma once

#include "model/model.h"
#include "record/mailbox.h"
#include "record/recorder.h"
#include "wire/python_rules.h"

enum rule_outcome { RULE_UNSEEN, RULE_OVERRIDDEN, RULE_TOO_BRIEF, RULE_STORED };

struct selection {
    const struct python_rules *rules;
    enum rule_outcome *outcomes; /* of each rule, the furthest that it got */
};

/* Writes them beside the socket, if there are any. */
bool selection_publish(const struct python_rules *rules, struct mailbox *mailbox,
                       struct error *error);

void selection_init(struct selection *selection, const struct python_rules *rules);
/* The last rule that matches a function that was called; their count if none does. */
size_t selection_match(struct selection *selection, const struct python_names *names);
/* Reports the rules that gave nothing, and frees all. */
void selection_finish(struct selection *selection, struct model *model);

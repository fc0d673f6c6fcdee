#include "record/python/selection.h"

enum { MOST_NAMED = 40 };

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

bool selection_publish(const struct python_rules *rules, struct mailbox *mailbox,
                       struct error *error)
{
    struct buffer text = {0};
    vec_each (rule, rules) {
        buffer_add_with_end(&text, or_empty(rule->module));
        buffer_add_with_end(&text, or_empty(rule->function));
    }
    bool is_written = !text.count ||
                      mailbox_enclose(mailbox, WIRE_PYTHON_RULES_SUFFIX, buffer_view(&text), error);
    vec_free(&text);
    return is_written;
}

void selection_init(struct selection *selection, const struct python_rules *rules)
{
    *selection = (struct selection){rules, xcalloc(rules->count + 1, sizeof *selection->outcomes)};
}

size_t selection_match(struct selection *selection, const struct python_names *names)
{
    size_t count = selection->rules->count, last = count;
    for (size_t i = count; i--;) {
        const struct python_rule *rule = &selection->rules->items[i];
        if (!python_rule_matches(or_empty(rule->module), or_empty(rule->function), names))
            continue;
        last = last == count ? i : last;
        selection->outcomes[i] =
            MAX(selection->outcomes[i], last == i ? RULE_TOO_BRIEF : RULE_OVERRIDDEN);
    }
    return last;
}

static void report(const struct selection *selection, struct model *model,
                   enum rule_outcome outcome, struct diagnostic diagnostic)
{
    struct buffer names = {0};
    for (size_t i = 0; i < selection->rules->count; i++) {
        const struct python_rule *rule = &selection->rules->items[i];
        if (selection->outcomes[i] != outcome || ++diagnostic.count > MOST_NAMED)
            continue;
        const char *function = rule->function ? rule->function
                               : rule->module ? "*"
                                              : "any function";
        buffer_format(&names, "%s%s%s%s", names.count ? ", " : "", or_empty(rule->module),
                      rule->module ? "." : "", function);
    }
    if (diagnostic.count)
        model_diagnose(model, diagnostic, "%s: %s%s", diagnostic.message, buffer_text(&names),
                       diagnostic.count > MOST_NAMED ? " and more" : "");
    vec_free(&names);
}

void selection_finish(struct selection *selection, struct model *model)
{
    report(selection, model, RULE_UNSEEN,
           DIAGNOSTIC(WARNING, "python", "function_unseen",
                      .message = "selected, but never called, or not written in Python"));
    report(selection, model, RULE_TOO_BRIEF,
           DIAGNOSTIC(NOTE, "python", "function_too_brief",
                      .message = "no call reached --python-functions-threshold"));
    free(selection->outcomes);
}

#include "query/scan_plan.h"

#include <math.h>

/* A choice is a string with two characters for each value: its field and its comparison. */
enum { FIRST_FIELD_CODE = 'a' };

static char comparison_code(unsigned char op)
{
    switch (op) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
        return '=';
    case SQLITE_INDEX_CONSTRAINT_GT:
    case SQLITE_INDEX_CONSTRAINT_GE:
        return '>';
    case SQLITE_INDEX_CONSTRAINT_LT:
    case SQLITE_INDEX_CONSTRAINT_LE:
        return '<';
    default:
        return 0;
    }
}

static bool narrows(const struct event_table *table, enum field field, char comparison)
{
    if (field == FIELD_TS || (field == FIELD_END && comparison == '>'))
        return comparison;
    return comparison == '=' && (field == FIELD_ID || field == FIELD_TRACK || field == FIELD_KIND ||
                                 (field == FIELD_PEER && table_is_links(table)));
}

int scan_plan_choose(const struct event_table *table, struct table_size size,
                     sqlite3_index_info *info)
{
    char *choice = sqlite3_malloc(2 * info->nConstraint + 1);
    if (!choice)
        return SQLITE_NOMEM;
    int used = 0;
    bool by_id = false;
    double rows = size.rows, series = size.series;
    for (int i = 0; i < info->nConstraint; i++) {
        const struct sqlite3_index_constraint *condition = &info->aConstraint[i];
        if (!condition->usable || condition->iColumn < 0)
            continue;
        enum field field = table->columns[condition->iColumn].field;
        char comparison = comparison_code(condition->op);
        if (!narrows(table, field, comparison) ||
            sqlite3_stricmp(sqlite3_vtab_collation(info, i), "BINARY") != 0)
            continue;
        choice[2 * (size_t)used] = (char)(FIRST_FIELD_CODE + field);
        choice[2 * (size_t)used + 1] = comparison;
        info->aConstraintUsage[i].argvIndex = ++used;

        by_id |= field == FIELD_ID || field == FIELD_PEER;
        series /= field == FIELD_TRACK ? size.tracks : 1;
        rows /= field == FIELD_TRACK  ? size.tracks
                : field == FIELD_KIND ? 2
                : comparison == '='   ? rows
                                      : 8;
    }
    choice[2 * (size_t)used] = '\0';
    info->idxStr = choice;
    info->needToFreeIdxStr = true;
    info->estimatedRows = by_id ? 1 + table->by_argument : (sqlite3_int64)MAX(rows, 2);
    /* The constant keeps an id the best way in, even to a table that is nearly empty. */
    info->estimatedCost = by_id ? 4 : 16 + rows + 2 * series;
    return SQLITE_OK;
}

static uint64_t kinds_named(const struct event_table *table, sqlite3_value *value)
{
    const char *name = (const char *)sqlite3_value_text(value);
    uint64_t kinds = 0;
    for (unsigned kind = 0; name && kind < 64; kind++)
        if (strcmp(table_is_links(table) ? link_kind_name(kind) : event_kind_name(kind), name) == 0)
            kinds |= KIND_BIT(kind);
    return kinds;
}

/* The integers that may satisfy the comparison. False if it is not one of numbers. */
static bool bounds_of(sqlite3_value *value, char comparison, int64_t *low, int64_t *high)
{
    int type = sqlite3_value_numeric_type(value);
    double real = sqlite3_value_double(value);
    if (type != SQLITE_INTEGER && (type != SQLITE_FLOAT || !(fabs(real) < 9e18)))
        return false;
    *low = type == SQLITE_INTEGER ? sqlite3_value_int64(value) : (int64_t)floor(real);
    *high = type == SQLITE_INTEGER ? *low : (int64_t)ceil(real);
    *low = comparison == '<' ? INT64_MIN : *low;
    *high = comparison == '>' ? INT64_MAX : *high;
    return true;
}

static void restrict_track(struct scan_plan *plan, int64_t track)
{
    plan->is_empty |= track <= 0 || (plan->track && plan->track != track);
    plan->track = track;
}

struct scan_plan scan_plan_bind(const struct event_table *table, const char *choice, int count,
                                sqlite3_value **values)
{
    struct scan_plan plan = {.filter = FILTER_ALL, .kinds = UINT64_MAX};
    struct filter *filter = &plan.filter;
    plan.from_effects = strchr(choice, FIRST_FIELD_CODE + FIELD_PEER) &&
                        !strchr(choice, FIRST_FIELD_CODE + FIELD_ID);
    for (int i = 0; i < count; i++, choice += 2) {
        enum field field = (enum field)(choice[0] - FIRST_FIELD_CODE);
        int64_t low, high;
        plan.is_empty |= sqlite3_value_type(values[i]) == SQLITE_NULL;
        if (field == FIELD_KIND) {
            plan.kinds &= kinds_named(table, values[i]);
        } else if (!bounds_of(values[i], choice[1], &low, &high)) {
            continue;
        } else if (field == (plan.from_effects ? FIELD_PEER : FIELD_ID)) {
            filter->min_id = filter->max_id = low;
            restrict_track(&plan, low >> 32);
        } else if (field == FIELD_TRACK) {
            restrict_track(&plan, low);
        } else if (field == FIELD_TS && !plan.from_effects) {
            filter->min_ts = MAX(filter->min_ts, low);
            filter->max_ts = MIN(filter->max_ts, high);
        } else if (field == FIELD_END) {
            filter->min_end = MAX(filter->min_end, low);
        }
    }
    return plan;
}

#include "query/event_schema.h"

#define ID \
    { \
        "id INTEGER", FIELD_ID \
    }
#define TRACK \
    { \
        "track_id INTEGER", FIELD_TRACK \
    }
#define TS \
    { \
        "ts INTEGER", FIELD_TS \
    }
#define DUR \
    { \
        "dur INTEGER", FIELD_DUR \
    }
#define DEPTH \
    { \
        "depth INTEGER", FIELD_DEPTH \
    }
#define KIND \
    { \
        "kind TEXT", FIELD_KIND \
    }
#define SOURCE \
    { \
        "source TEXT", FIELD_SOURCE \
    }
#define NAME \
    { \
        "name TEXT", FIELD_NAME \
    }
#define STACK \
    { \
        "stack_id INTEGER", FIELD_STACK \
    }
#define END \
    { \
        "end_ts INTEGER HIDDEN", FIELD_END \
    }

const struct event_table event_tables[] = {
    {"spans", 1U << SHAPE_SPAN,
     .columns = {ID,
                 TRACK,
                 TS,
                 DUR,
                 DEPTH,
                 KIND,
                 SOURCE,
                 NAME,
                 STACK,
                 {"unfinished INTEGER", FIELD_UNFINISHED},
                 {"clipped INTEGER", FIELD_CLIPPED},
                 END}},
    {"instants", 1U << SHAPE_INSTANT,
     .columns = {ID, TRACK, TS, KIND, SOURCE, NAME, STACK, {"clipped INTEGER", FIELD_CLIPPED}}},
    {"counters", 1U << SHAPE_COUNTER, .columns = {TRACK, TS, {"value REAL", FIELD_NUMBER}}},
    {"samples", 1U << SHAPE_SAMPLE,
     .columns =
         {TRACK, TS, SOURCE, STACK, {"weight NUMERIC", FIELD_NUMBER}, {"unit TEXT", FIELD_NAME}}},
    {"links", 1U << SHAPE_LINK_OUT,
     .columns = {{"from_id INTEGER", FIELD_ID},
                 {"to_id INTEGER", FIELD_PEER},
                 KIND,
                 {"from_ts INTEGER", FIELD_TS},
                 {"to_ts INTEGER", FIELD_PEER_TS}}},
    {"args", 1U << SHAPE_SPAN | 1U << SHAPE_INSTANT, .by_argument = true,
     .columns = {{"event_id INTEGER", FIELD_ID},
                 {"key TEXT", FIELD_ARG_KEY},
                 {"value", FIELD_ARG_VALUE}}},
    {"projections", 1U << SHAPE_SPAN, .derived = true,
     .columns = {{"range_id INTEGER", FIELD_PEER}, TRACK, TS, DUR, DEPTH, NAME, END}},
};

const size_t event_table_count = COUNT_OF(event_tables);

/* The names by which analyses know Python's locks and pauses. */
#pragma once

#define GIL_ROW "gil"
#define GIL_HOLDING "Holding GIL"
#define GIL_WAITING "Waiting for GIL"
#define GIL_HANDING_OVER "Handing over GIL"

#define COLLECTOR_ROW "gc"

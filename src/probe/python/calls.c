#include "probe/python/calls.h"

#include "probe/python/trace.h"

static bool is_on;

void python_calls_start(bool is_late)
{
    is_on = functions_start(is_late);
    if (!is_on)
        python_note("a process could not read which functions to trace, and traces none");
    else if (py.layout.minor >= 12)
        monitoring_start();
    else
        evaluator_start();
}

void python_calls_stop(void)
{
    if (is_on && py.layout.minor >= 12)
        monitoring_stop();
    else if (is_on)
        evaluator_stop();
    is_on = false;
}

void python_calls_forget(void)
{
    functions_generation++;
    is_on = false;
}

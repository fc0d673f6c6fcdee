/* OpenCL, as a layer of the ICD loader.
 *
 * Every parameter of every OpenCL function is an integer or a pointer, so one wrapper serves them
 * all: it passes the arguments on as words, and a table says what else a function needs. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#include <CL/cl_icd.h>

#include "probe/event.h"

enum { MOST_ARGUMENTS = 15 };

typedef uintptr_t word;
typedef void (*any_function)(void);

/* The layer or loader below us. What we call through it is not traced. */
extern cl_icd_dispatch below;

enum result_form {
    RETURNS_STATUS,
    RETURNS_OBJECT, /* and its status through the last argument */
    RETURNS_PLAIN, /* no status */
};

struct call;
struct command;

struct function {
    const char *name;
    uint8_t name_length, arity;
    enum result_form result;
    void (*run)(struct call *); /* takes over the whole call; NULL for a plain one */

    /* For commands. */
    void (*describe)(const struct call *, struct command *);
    uint8_t blocking_argument; /* 0 if there is none */
};

struct call {
    const struct function *function;
    any_function target;
    word arguments[MOST_ARGUMENTS];
    word result;
    cl_int status;
    uint64_t correlation; /* of the work that it launched, or 0 */
    unsigned cause_flag; /* WIRE_HAS_CALL, once its span is written */
};

#define ARGUMENT(call, index, type) ((type)(call)->arguments[index])

/* Calls the target, and sets the result and status. */
void call_forward(struct call *call);
/* The same, within the call's span. */
void call_traced(struct call *call);
word call_run(const struct function *function, any_function target, const word *arguments);

void run_get_extension_function(struct call *call);

#define PARAMETERS_0 void
#define PARAMETERS_1 word a0
#define PARAMETERS_2 PARAMETERS_1, word a1
#define PARAMETERS_3 PARAMETERS_2, word a2
#define PARAMETERS_4 PARAMETERS_3, word a3
#define PARAMETERS_5 PARAMETERS_4, word a4
#define PARAMETERS_6 PARAMETERS_5, word a5
#define PARAMETERS_7 PARAMETERS_6, word a6
#define PARAMETERS_8 PARAMETERS_7, word a7
#define PARAMETERS_9 PARAMETERS_8, word a8
#define PARAMETERS_10 PARAMETERS_9, word a9
#define PARAMETERS_11 PARAMETERS_10, word a10
#define PARAMETERS_12 PARAMETERS_11, word a11
#define PARAMETERS_13 PARAMETERS_12, word a12
#define PARAMETERS_14 PARAMETERS_13, word a13
#define PARAMETERS_15 PARAMETERS_14, word a14

/* Lists f(0), f(1), ... */
#define EACH_0(f)
#define EACH_1(f) f(0)
#define EACH_2(f) EACH_1(f), f(1)
#define EACH_3(f) EACH_2(f), f(2)
#define EACH_4(f) EACH_3(f), f(3)
#define EACH_5(f) EACH_4(f), f(4)
#define EACH_6(f) EACH_5(f), f(5)
#define EACH_7(f) EACH_6(f), f(6)
#define EACH_8(f) EACH_7(f), f(7)
#define EACH_9(f) EACH_8(f), f(8)
#define EACH_10(f) EACH_9(f), f(9)
#define EACH_11(f) EACH_10(f), f(10)
#define EACH_12(f) EACH_11(f), f(11)
#define EACH_13(f) EACH_12(f), f(12)
#define EACH_14(f) EACH_13(f), f(13)
#define EACH_15(f) EACH_14(f), f(14)

#define PARAMETER(index) a##index

#define DESCRIBE_FUNCTION(function_name, count, form, ...) \
    static const struct function function_##function_name = {.name = #function_name, \
                                                             .name_length = \
                                                                 sizeof #function_name - 1, \
                                                             .arity = count, \
                                                             .result = RETURNS_##form, \
                                                             __VA_ARGS__};

#define DEFINE_WRAPPER(wrapper, name, arity, target) \
    static word wrapper(PARAMETERS_##arity) \
    { \
        const word arguments[MOST_ARGUMENTS] = {EACH_##arity(PARAMETER)}; \
        return call_run(&function_##name, (any_function)(target), arguments); \
    }

#include "probe/python/trace.h"
#include "wire/python_frames.h"

enum {
    EVALUATOR_IN_3_8 = 568, /* in the interpreter */
    RESUMABLE = 0x20 | 0x80 | 0x200, /* a generator, a coroutine, or both */
    MOST_STACK_USED = 4 << 20,
};

/* 3.8 passes no thread, and so only two of these. */
typedef object *evaluator(uintptr_t first, uintptr_t second, uintptr_t third);

static evaluator *next;
static void (*set_evaluator)(char *interpreter, evaluator *function);
static evaluator *(*get_evaluator)(char *interpreter);
static bool is_on;

static void set_in_3_8(char *interpreter, evaluator *function)
{
    *(evaluator **)(interpreter + EVALUATOR_IN_3_8) = function;
}

static evaluator *get_in_3_8(char *interpreter)
{
    return *(evaluator **)(interpreter + EVALUATOR_IN_3_8);
}

static void replace(evaluator *old, evaluator *new)
{
    char *interpreter = py.PyInterpreterState_Main();
    if (get_evaluator(interpreter) == old)
        set_evaluator(interpreter, new);
}

static ALWAYS_INLINE bool trace(const char *frame, object *code, enum wire_type type)
{
    enum call_outcome outcome = trace_call(code, type);
    if (UNLIKELY(outcome == CALL_UNKNOWN) &&
        functions_learn(code, (object *)python_word_at(frame, py.layout.frame_globals)))
        outcome = trace_call(code, type);
    return outcome == CALL_WRITTEN;
}

static ALWAYS_INLINE object *evaluate(const char *frame, uintptr_t first, uintptr_t second,
                                      uintptr_t third)
{
    object *code = (object *)python_word_at(frame, py.layout.frame_code);
    if (!is_on || !trace(frame, code, WIRE_PYTHON_CALL))
        return next(first, second, third);
    object *result = next(first, second, third);
    trace(frame, code, WIRE_PYTHON_RETURN);
    return result;
}

static object *evaluate_before_11(uintptr_t first, uintptr_t second, uintptr_t third)
{
    return evaluate((const char *)(py.layout.minor == 8 ? first : second), first, second, third);
}

static evaluator evaluate_in_11;

/* 3.11 recurses without the native stack, but only while it has its own evaluator. */
static NOINLINE object *evaluate_untraced(uintptr_t thread, uintptr_t frame, uintptr_t throws)
{
    static bool is_noted;
    if (!is_noted)
        python_note(
            "on Python 3.11, no function is traced while a thread has used half of its stack");
    is_noted = true;
    replace(evaluate_in_11, next);
    object *result = next(thread, frame, throws);
    if (is_on)
        replace(next, evaluate_in_11);
    return result;
}

/* The far half of the thread's stack. */
static GUEST_THREAD_LOCAL struct {
    uintptr_t start, size;
    bool is_known;
} reserve;

static NOINLINE void find_reserve(void)
{
    KEEP_ERRNO;
    pthread_attr_t attributes;
    void *start;
    size_t size;
    reserve.is_known = true;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return;
    if (pthread_attr_getstack(&attributes, &start, &size) == 0) {
        reserve.start = (uintptr_t)start;
        reserve.size = size - MIN(size / 2, MOST_STACK_USED);
    }
    pthread_attr_destroy(&attributes);
}

static object *evaluate_in_11(uintptr_t thread, uintptr_t address, uintptr_t throws)
{
    const char *frame = (const char *)address;
    const char *code = (const char *)python_word_at(frame, py.layout.frame_code);
    /* That only makes the generator, and runs none of its code. */
    if (UNLIKELY(python_int_at(code, py.layout.code_flags) & RESUMABLE) &&
        frame[py.layout.frame_status] == PYTHON_OWNED_BY_THREAD)
        return next(thread, address, throws);
    if (UNLIKELY(!reserve.is_known))
        find_reserve();
    return UNLIKELY((uintptr_t)__builtin_frame_address(0) - reserve.start < reserve.size)
               ? evaluate_untraced(thread, address, throws)
               : evaluate(frame, thread, address, throws);
}

static evaluator *ours(void)
{
    return py.layout.minor == 11 ? evaluate_in_11 : evaluate_before_11;
}

void evaluator_start(void)
{
    set_evaluator = (__typeof__(set_evaluator))python_symbol(
        py.library, "_PyInterpreterState_SetEvalFrameFunc");
    get_evaluator = (__typeof__(get_evaluator))python_symbol(
        py.library, "_PyInterpreterState_GetEvalFrameFunc");
    if (py.layout.minor == 8) {
        set_evaluator = set_in_3_8;
        get_evaluator = get_in_3_8;
    }
    is_on = set_evaluator && get_evaluator;
    evaluator *present = is_on ? get_evaluator(py.PyInterpreterState_Main()) : ours();
    if (present != ours()) {
        next = present;
        replace(next, ours());
    }
}

void evaluator_stop(void)
{
    if (is_on)
        replace(ours(), next);
    is_on = false;
}

#include "record/problems.h"

#include "record/readiness.h"

void problem_report(struct process *process, uint32_t track, enum wire_problem problem,
                    const struct parsed *record)
{
    static const struct diagnostic problems[WIRE_PROBLEM_COUNT] = {
        [WIRE_UNBALANCED_POP] = {SEVERITY_WARNING, "nvtx", "unbalanced_pop",
                                 "a range was popped, but none was open"},
        [WIRE_UNBALANCED_END] = {SEVERITY_WARNING, "nvtx", "unbalanced_end",
                                 "a range was ended twice, or never started"},
        [WIRE_NULL_NAME] = {SEVERITY_NOTE, "nvtx", "null_name",
                            "a name was a null pointer, and is stored as empty"},
        [WIRE_NAME_TRUNCATED] = {SEVERITY_LOSS, "probe", "name_truncated",
                                 "a name was too long, and only its beginning is kept"},
        [WIRE_TOO_MANY_DOMAINS] = {SEVERITY_WARNING, "nvtx", "too_many_domains",
                                   "domains beyond the first 1,022 share the default one"},
        [WIRE_STRUCTURED_PAYLOAD] = {SEVERITY_NOTE, "nvtx", "structured_payload",
                                     "only scalar payloads are recorded; events lack the others"},
        [WIRE_UNTRACED_FUNCTION] = {SEVERITY_NOTE, "opencl", "untraced_function",
                                    "not traced, if the program uses it: "},
        [WIRE_LAYERLESS_LOADER] = {SEVERITY_WARNING, "opencl", "layerless_loader",
                                   "OpenCL is not traced; " LAYERLESS_CURE
                                   ", because " LAYERLESS_CAUSE ": "},
        [WIRE_NO_TIMER] = {SEVERITY_LOSS, "cpu", "no_timer",
                           "a thread got no timer, and so no samples; raise ulimit -i"},
        [WIRE_SANDBOXED] = {SEVERITY_NOTE, "probe", "sandboxed",
                            "a process began to confine itself; from then until an exec it has no "
                            "OS calls, and no samples from timers"},
        [WIRE_PYTHON_NOTE] = {SEVERITY_NOTE, "python", "python_hook", ""},
        [WIRE_CUDA_UNTRACED] = {SEVERITY_WARNING, "cuda", "cuda_untraced", "CUDA is not traced: "},
        [WIRE_CUDA_LIMITED] = {SEVERITY_WARNING, "cuda", "cuda_limited", ""},
        [WIRE_CUPTI_STOPPED] = {SEVERITY_LOSS, "cuda", "cupti_stopped",
                                "CUPTI gave up, and the program ran on untraced: "},
        [WIRE_TOO_MANY_COPIES] = {SEVERITY_LOSS, "video", "too_many_copies",
                                  "a function is traced in only three libraries at once: "},
        [WIRE_UNKNOWN_MPI] = {SEVERITY_WARNING, "mpi", "unknown_mpi",
                              "this MPI has the handles of neither Open MPI nor MPICH, so its "
                              "calls have only names and times"},
        [WIRE_OPENMP_UNTRACED] = {SEVERITY_WARNING, "openmp", "openmp_untraced",
                                  "GCC's libgomp serves no tools, so OpenMP is not traced; LLVM's "
                                  "runtime can stand in for it: -e LD_PRELOAD=libomp.so.5"},
        [WIRE_TOO_MANY_TAGS] = {SEVERITY_LOSS, "mpi", "too_many_tags",
                                "messages are numbered for a million pairs of peer and tag; those "
                                "of further pairs get no links"},
    };
    struct diagnostic diagnostic = problems[problem];
    diagnostic.count = 1;
    diagnostic.track = track;
    diagnostic.timed = true;
    diagnostic.ts = record->ts;
    model_diagnose(process->recording->model, diagnostic, "%s%.400s", diagnostic.message,
                   record->name);
}

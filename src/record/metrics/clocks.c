#include "record/metrics/clocks.h"

#include <inttypes.h>

#include "record/signals.h"

#define HELPER_NAME "clock-keeper"

enum { PATIENCE_MS = 60000 };

static bool set_clocks(struct gpu *gpu, enum gpu_clocks clocks)
{
    struct error cause;
    if (gpu->finder->set_clocks(gpu, clocks, &cause))
        return true;
    helper_diagnose(SEVERITY_WARNING, "", "the clocks of GPU %" PRId64 " (%s) %s: %s",
                    gpu->identity.number, gpu->identity.name,
                    clocks ? "stay as they are" : "could not be put back", cause.message);
    return false;
}

static bool find_gpus(struct gpus *gpus, const struct metrics_request *request)
{
    struct error error;
    if (gpus_find(gpus, request, false, &error))
        return true;
    helper_refuse(&error);
    return false;
}

static void keep_clocks(const void *context)
{
    const struct metrics_request *request = context;
    struct gpus gpus = {0};
    VEC(struct gpu *) held = {0};
    size_t able = 0;
    signals_disguise(HELPER_NAME);
    if (!find_gpus(&gpus, request))
        return;
    vec_each (gpu, &gpus)
        if (gpu->finder && gpu->finder->set_clocks && ++able && set_clocks(gpu, request->clocks)) {
            helper_send(&(struct message){MESSAGE_GPU, .gpu = gpu->identity});
            *vec_push(&held) = gpu;
        }
    if (!able)
        helper_diagnose(SEVERITY_WARNING, "", "there is no GPU whose clocks can be set");
    helper_send(&(struct message){MESSAGE_READY});
    while (!helper_is_asked_to_end(-1))
        ;
    vec_each (gpu, &held)
        set_clocks(*gpu, CLOCKS_UNALTERED);
    helper_send(&(struct message){MESSAGE_DONE});
    vec_free(&held);
}

/* For a keeper that was killed. */
static void put_back(const void *context)
{
    const struct held_clocks *clocks = context;
    struct gpus gpus = {0};
    if (!find_gpus(&gpus, clocks->request))
        return;
    vec_each (gpu, &gpus)
        vec_each (held, &clocks->gpus)
            if (held->number == gpu->identity.number && gpu->finder && gpu->finder->set_clocks) {
                gpu->identity = *held;
                set_clocks(gpu, CLOCKS_UNALTERED);
            }
    helper_send(&(struct message){MESSAGE_DONE});
}

static bool await(struct held_clocks *clocks, enum message_type wanted, void (*warn)(const char *),
                  struct error *error)
{
    struct message message;
    while (helper_receive(&clocks->helper, &message, PATIENCE_MS)) {
        if (message.type == wanted)
            return true;
        if (message.type == MESSAGE_REFUSAL)
            return fail(error, "%s", message.diagnostic.text.message);
        if (message.type == MESSAGE_GPU)
            *vec_push(&clocks->gpus) = message.gpu;
        if (message.type == MESSAGE_DIAGNOSTIC)
            warn(message.diagnostic.text.message);
    }
    return fail(error, "a driver crashed or hung as its clocks were set");
}

bool clocks_hold(struct held_clocks *clocks, const struct metrics_request *request,
                 void (*warn)(const char *), struct error *error)
{
    clocks->request = request;
    return !request->clocks ||
           (helper_start(&clocks->helper, HELPER_NAME, keep_clocks, request, error) &&
            await(clocks, MESSAGE_READY, warn, error));
}

void clocks_release(struct held_clocks *clocks, void (*warn)(const char *))
{
    struct error cause;
    if (!clocks->helper.leader)
        return;
    helper_ask_to_end(&clocks->helper);
    bool is_done = await(clocks, MESSAGE_DONE, warn, &cause) || !clocks->gpus.count;
    helper_close(&clocks->helper);
    is_done = is_done || (helper_start(&clocks->helper, HELPER_NAME, put_back, clocks, &cause) &&
                          await(clocks, MESSAGE_DONE, warn, &cause));
    helper_close(&clocks->helper);
    if (!is_done)
        warn("a GPU's clocks may still be held; `nvidia-smi -rgc` or `rocm-smi -r` frees them");
    vec_free(&clocks->gpus);
}

/* Calls the profiler plugin as NCCL does, in one VERSION of its interface: three all-reduces of 4
 * MiB on two channels, and a message from rank 0 to rank 1. Rank 1 is 20 ms late to each. With
 * NCCL_HEADERS, the types are those that NCCL publishes for plugins. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define JOINED(a, b, c) a##b##c
#define VERSIONED(prefix, version, suffix) JOINED(prefix, version, suffix)
#define QUOTED(text) #text
#define SYMBOL(version) "ncclProfiler_v" QUOTED(version)

#ifdef NCCL_HEADERS
#include <stdbool.h>

#include "err.h"
#include "profiler.h"
typedef VERSIONED(ncclProfiler_v, VERSION, _t) plugin_type;
typedef VERSIONED(ncclProfilerEventDescr_v, VERSION, _t) event_type;
typedef VERSIONED(ncclProfilerEventStateArgs_v, VERSION, _t) state_type;
enum {
    NCCL_EVENT_COLLECTIVE = ncclProfileColl,
    NCCL_EVENT_P2P = ncclProfileP2p,
    NCCL_EVENT_PROXY_OPERATION = ncclProfileProxyOp,
    NCCL_EVENT_PROXY_STEP = ncclProfileProxyStep,
    NCCL_EVENT_KERNEL_CHANNEL = ncclProfileKernelCh,
    NCCL_SEND_GPU_WAIT = ncclProfilerProxyStepSendGPUWait,
    NCCL_SEND_WAIT = ncclProfilerProxyStepSendWait,
    NCCL_KERNEL_CHANNEL_STOP = ncclProfilerKernelChStop,
};
#else
#include "probe/nccl/abi.h"
#if VERSION == 3
typedef struct nccl_event_v3 event_type;
#else
typedef struct nccl_event event_type;
#endif
#if VERSION == 6
typedef struct nccl_plugin_v5 plugin_type;
#else
typedef struct VERSIONED(nccl_plugin_v, VERSION, ) plugin_type;
#endif
typedef union nccl_state_args state_type;
#endif

enum { HASH = 0x5eed, CHANNELS = 2, PIPELINE_STEPS = 3, STEP_BYTES = 65536 };

static const plugin_type *plugin;
static void *context;
static int rank;
static int64_t epoch;

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static void sleep_until(int milliseconds)
{
    int64_t left = epoch + milliseconds * INT64_C(1000000) - now();
    usleep(left > 0 ? (useconds_t)(left / 1000) : 0);
}

static void *start(event_type event)
{
    void *handle = NULL;
    event.rank = rank;
    plugin->startEvent(context, &handle, &event);
    return handle;
}

static void send_steps(void *operation, uint8_t channel)
{
    void *proxy = start(
        (event_type){NCCL_EVENT_PROXY_OPERATION, operation,
                     .proxyOp = {getpid(), channel, 1 - rank, PIPELINE_STEPS, STEP_BYTES, 1}});
    for (int number = 0; number < PIPELINE_STEPS; number++) {
        void *step = start((event_type){NCCL_EVENT_PROXY_STEP, proxy, .proxyStep = {number}});
        state_type state = {0};
        plugin->recordEventState(step, (int)NCCL_SEND_GPU_WAIT, &state);
#if VERSION > 3
        state.proxyStep.transSize = STEP_BYTES;
#endif
        plugin->recordEventState(step, (int)NCCL_SEND_WAIT, &state);
        plugin->stopEvent(step);
    }
    plugin->stopEvent(proxy);
}

/* The host's event stops at once. The GPU's clock is far from the host's. */
static void run(event_type description, int round)
{
    void *operation = start(description), *kernels[CHANNELS];
    plugin->stopEvent(operation);
    sleep_until(50 * round + 20 * rank);
    for (int channel = 0; channel < CHANNELS; channel++) {
        event_type kernel = {NCCL_EVENT_KERNEL_CHANNEL, operation,
                             .kernelCh.channelId = (uint8_t)channel};
#if VERSION > 3
        kernel.kernelCh.pTimer = (uint64_t)now() - INT64_C(77000000000);
#endif
        kernels[channel] = start(kernel);
    }
    sleep_until(50 * round + 40);
    for (int channel = 0; channel < CHANNELS; channel++) {
        send_steps(operation, (uint8_t)channel);
#if VERSION > 3
        state_type state = {.kernelCh.pTimer = (uint64_t)now() - INT64_C(77000000000)};
        plugin->recordEventState(kernels[channel], (int)NCCL_KERNEL_CHANNEL_STOP, &state);
#endif
        plugin->stopEvent(kernels[channel]);
    }
}

static void communicate(void)
{
    event_type collective = {NCCL_EVENT_COLLECTIVE, .coll = {.func = "AllReduce",
                                                             .count = 1 << 20,
                                                             .datatype = "ncclFloat32",
                                                             .algo = "RING",
                                                             .proto = "SIMPLE"}};
    event_type message = {NCCL_EVENT_P2P, .p2p = {.func = rank ? "Recv" : "Send",
                                                  .datatype = "ncclBfloat16",
                                                  .count = 500,
                                                  .peer = 1 - rank}};
#if VERSION == 3
    collective.coll.commHash = message.p2p.commHash = HASH;
    collective.coll.nMaxChannels = CHANNELS;
#else
    collective.coll.nChannels = message.p2p.nChannels = CHANNELS;
#endif
    for (; collective.coll.seqNumber < 3; collective.coll.seqNumber++)
        run(collective, (int)collective.coll.seqNumber);
    run(message, 3);
}

/* The argument is the wall clock's time, in nanoseconds, at which both ranks begin. */
int main(int argc, char **argv)
{
    const char *path = getenv("NCCL_PROFILER_PLUGIN"), *own = getenv("RANK");
    void *library = path ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
    int mask = 0;
    rank = own && *own == '1';
    epoch = argc > 1 ? strtoll(argv[1], NULL, 10) : now();
    if (!library || !(plugin = dlsym(library, SYMBOL(VERSION))))
        return puts("no plugin") < 0;
#if VERSION == 3
    int failure = plugin->init(&context, &mask);
#elif VERSION == 4
    int failure = plugin->init(&context, &mask, "tensor", HASH, 1, 2, rank, NULL);
#else
    int failure = plugin->init(&context, HASH, &mask, "tensor", 1, 2, rank, NULL);
#endif
    if (failure || !(mask & NCCL_EVENT_COLLECTIVE) || !(mask & NCCL_EVENT_KERNEL_CHANNEL))
        return EXIT_FAILURE;
    communicate();
    return plugin->finalize(context);
}

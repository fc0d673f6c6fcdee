/* NCCL's profiler plugin. An operation's events come long after it has stopped, and nothing says
 * which is the last, so its handle is only its number. The others' handles are allocated. */
#include "probe/nccl/operations.h"

enum { SUCCESS, NOT_WANTED = 5 };

struct activity {
    enum nccl_event_type type;
    struct wire_nccl news;
    int peer, state;
    size_t bytes;
};

static void *handle_of(uint64_t operation)
{
    return (void *)(2 * operation + 1);
}

static uint64_t operation_of(const void *handle)
{
    return (uintptr_t)handle & 1 ? (uintptr_t)handle / 2 : 0;
}

static void tell(struct activity *activity, enum wire_nccl_news news, const char *name,
                 const struct probe_args *args)
{
    activity->news.news = (uint16_t)news;
    event_write(&(struct record){.type = WIRE_NCCL,
                                 .channel = CHANNEL_NCCL,
                                 .name = text_of(name),
                                 BODY(activity->news),
                                 .args = args ? args->items : NULL,
                                 .arg_count = args ? args->count : 0});
}

static void end_phase(struct activity *step)
{
    static const char *const names[] = {[NCCL_SEND_GPU_WAIT] = "Wait for the GPU's data",
                                        [NCCL_SEND_PEER_WAIT] = "Wait for the receiver",
                                        [NCCL_SEND_WAIT] = "Send",
                                        [NCCL_RECEIVE_WAIT] = "Receive",
                                        [NCCL_RECEIVE_FLUSH_WAIT] = "Flush",
                                        [NCCL_RECEIVE_GPU_WAIT] = "Wait for the GPU to take it"};
    struct probe_args args = {0};
    args_add(&args, WIRE_KEY_step, step->news.number);
    args_add(&args, WIRE_KEY_communicator_peer, step->peer);
    if (step->bytes && (step->state == NCCL_SEND_WAIT || step->state == NCCL_RECEIVE_WAIT))
        args_add(&args, WIRE_KEY_bytes, (int64_t)step->bytes);
    if ((size_t)step->state < COUNT_OF(names) && names[step->state])
        tell(step, WIRE_NCCL_PHASE, names[step->state], &args);
}

static struct activity *begin_activity(const struct nccl_communicator *communicator,
                                       const struct nccl_event *event)
{
    struct activity activity = {
        event->type, {operation_of(event->parentObj), .communicator = communicator->number}};
    if (event->type == NCCL_EVENT_KERNEL_CHANNEL) {
        activity.news.channel = event->kernelCh.channelId;
        activity.news.time = event->kernelCh.pTimer;
        tell(&activity, WIRE_NCCL_CHANNEL_BEGAN, NULL, NULL);
        activity.news.time = 0;
    } else if (event->type == NCCL_EVENT_PROXY_OPERATION) {
        activity.news.channel = event->proxyOp.channelId;
        activity.news.is_send = event->proxyOp.isSend != 0;
        activity.peer = event->proxyOp.peer;
    } else {
        activity = *(const struct activity *)event->parentObj;
        activity.type = NCCL_EVENT_PROXY_STEP;
        activity.news.number = (uint32_t)event->proxyStep.step;
    }
    struct activity *kept = heap_take(1, sizeof *kept);
    return kept ? memcpy(kept, &activity, sizeof activity) : NULL;
}

/* With PXN a proxy works for another process, whose context is no address of ours. Its operations
 * get no handle, so their steps have no parent. */
static int start_event(void *context, void **handle, struct nccl_event *event)
{
    KEEP_ERRNO;
    static _Atomic int own_pid;
    own_pid = own_pid ? own_pid : (int)syscall(SYS_getpid);
    *handle = NULL;
    if (event->type == NCCL_EVENT_COLLECTIVE)
        *handle = handle_of(nccl_queue_collective(context, event));
    else if (event->type == NCCL_EVENT_P2P)
        *handle = handle_of(nccl_queue_message(context, event));
    else if (event->type == NCCL_EVENT_KERNEL_CHANNEL ||
             (event->type == NCCL_EVENT_PROXY_OPERATION && event->proxyOp.pid == own_pid) ||
             (event->type == NCCL_EVENT_PROXY_STEP && event->parentObj))
        *handle = begin_activity(context, event);
    return SUCCESS;
}

static int stop_event(void *handle)
{
    KEEP_ERRNO;
    struct activity *activity = operation_of(handle) ? NULL : handle;
    if (activity && activity->type == NCCL_EVENT_KERNEL_CHANNEL)
        tell(activity, WIRE_NCCL_CHANNEL_ENDED, NULL, NULL);
    else if (activity && activity->type == NCCL_EVENT_PROXY_STEP)
        end_phase(activity);
    heap_give_back(activity);
    return SUCCESS;
}

static int record_state(void *handle, int state, union nccl_state_args *args)
{
    KEEP_ERRNO;
    struct activity *activity = operation_of(handle) ? NULL : handle;
    if (activity && args && state == NCCL_KERNEL_CHANNEL_STOP) {
        activity->news.time = args->kernelCh.pTimer;
    } else if (activity && activity->type == NCCL_EVENT_PROXY_STEP && state != activity->state) {
        /* A receive's size is known only once it is over. */
        bool ends_send = activity->state == NCCL_SEND_WAIT;
        activity->bytes = args && !ends_send ? args->proxyStep.transSize : activity->bytes;
        end_phase(activity);
        activity->state = state;
        activity->news.time = probe_ticks();
    }
    return SUCCESS;
}

static int init_v3(void **context, int *mask)
{
    if (!session_traces(WIRE_SOURCE_NCCL) ||
        !(*context = heap_take(1, sizeof(struct nccl_communicator))))
        return NOT_WANTED;
    *mask = NCCL_EVENT_COLLECTIVE | NCCL_EVENT_P2P | NCCL_EVENT_PROXY_OPERATION |
            NCCL_EVENT_PROXY_STEP | NCCL_EVENT_KERNEL_CHANNEL;
    return SUCCESS;
}

static int init_v4(void **context, int *mask, const char *name, uint64_t hash, int nodes, int ranks,
                   int rank, void *log)
{
    (void)nodes, (void)log;
    int result = init_v3(context, mask);
    if (result == SUCCESS)
        nccl_introduce(*context, hash, name, rank, ranks);
    return result;
}

static int init_v5(void **context, uint64_t hash, int *mask, const char *name, int nodes, int ranks,
                   int rank, void *log)
{
    return init_v4(context, mask, name, hash, nodes, ranks, rank, log);
}

static int start_event_v3(void *context, void **handle, struct nccl_event_v3 *old)
{
    struct nccl_communicator *communicator = context;
    struct nccl_event event = {old->type, old->parentObj, old->rank};
    if (old->type == NCCL_EVENT_COLLECTIVE)
        memcpy(&event.coll, &old->coll.seqNumber, sizeof event.coll);
    else if (old->type == NCCL_EVENT_P2P)
        memcpy(&event.p2p, &old->p2p.func, offsetof(__typeof__(event.p2p), nChannels));
    else if (old->type == NCCL_EVENT_KERNEL_CHANNEL)
        event.kernelCh.channelId = old->kernelCh.channelId;
    else
        event.proxyOp = old->proxyOp;
    if ((old->type == NCCL_EVENT_COLLECTIVE || old->type == NCCL_EVENT_P2P) &&
        !communicator->number)
        nccl_introduce(communicator, old->coll.commHash, old->coll.name, old->rank, 0);
    return start_event(context, handle, &event);
}

/* Version 3 gives no sizes of steps, and no times of the GPU. */
static int record_state_v3(void *handle, int state, union nccl_state_args *args)
{
    (void)args;
    return record_state(handle, state, NULL);
}

static int finalize(void *context)
{
    struct nccl_communicator *communicator = context;
    if (communicator)
        heap_give_back(communicator->messages.slots);
    heap_give_back(communicator);
    return SUCCESS;
}

EXPORTED const struct nccl_plugin_v3 ncclProfiler_v3 = {"Tutti",    init_v3,         start_event_v3,
                                                        stop_event, record_state_v3, finalize};
EXPORTED const struct nccl_plugin_v4 ncclProfiler_v4 = {"Tutti",    init_v4,      start_event,
                                                        stop_event, record_state, finalize};
EXPORTED const struct nccl_plugin_v5 ncclProfiler_v5 = {"Tutti",    init_v5,      start_event,
                                                        stop_event, record_state, finalize};
EXPORTED const struct nccl_plugin_v5 ncclProfiler_v6 = {"Tutti",    init_v5,      start_event,
                                                        stop_event, record_state, finalize};

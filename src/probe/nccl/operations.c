#include "probe/nccl/operations.h"

#include "probe/libraries/text.h"
#include "wire/ranks.h"

static _Atomic uint32_t last_communicator;
static _Atomic uint64_t last_operation;

void nccl_introduce(struct nccl_communicator *communicator, uint64_t hash, const char *name,
                    int rank, int size)
{
    communicator->id = ranks_combine(hash, 0);
    communicator->rank = rank;
    communicator->size = size;
    communicator->number = ++last_communicator;
    char title[160], *at = stpcpy(title, "Communicator ");
    at =
        name && *name ? mempcpy(at, name, strnlen(name, 80)) : put_number(at, communicator->number);
    at = put_number(stpcpy(at, ", as rank "), (uint64_t)rank);
    at = size ? put_number(stpcpy(at, " of "), (uint64_t)size) : at;
    struct wire_nccl body = {.news = WIRE_NCCL_COMMUNICATOR, .communicator = communicator->number};
    event_write(&(struct record){.type = WIRE_NCCL,
                                 .channel = CHANNEL_NCCL,
                                 .name = {title, (size_t)(at - title)},
                                 BODY(body),
                                 .is_fact = true});
}

/* Its name has its bits, as ncclBfloat16 and ncclFloat8e4m3 do. NCCL has no name for ncclUint8. */
static int64_t size_of_type(const char *name)
{
    const char *digits = name ? name + strcspn(name, "0123456789") : "";
    int32_t bits = ranks_take_number(&digits);
    return MAX(bits / 8, 1);
}

static void add_text(struct probe_args *args, enum wire_key key, const char *text)
{
    if (text)
        args->items[args->count++] = (struct probe_arg){key, WIRE_TEXT, 0, text};
}

static uint64_t queue(const struct nccl_communicator *communicator, const char *function,
                      unsigned channels, struct probe_args *args)
{
    char name[48];
    char *end = mempcpy(stpcpy(name, "nccl"), function, strnlen(function, 40));
    struct wire_nccl body = {++last_operation, .communicator = communicator->number,
                             .number = channels, .news = WIRE_NCCL_QUEUED};
    args_add(args, WIRE_KEY_communicator, communicator->id);
    args_add(args, WIRE_KEY_communicator_rank, communicator->rank);
    event_write(&(struct record){.type = WIRE_NCCL,
                                 .channel = CHANNEL_NCCL,
                                 .name = {name, (size_t)(end - name)},
                                 BODY(body),
                                 .args = args->items,
                                 .arg_count = args->count});
    return body.operation;
}

/* NCCL's own numbers count each function apart. */
static int64_t number_collective(struct nccl_communicator *communicator)
{
    HOLD(&communicator->lock);
    return communicator->collectives++;
}

uint64_t nccl_queue_collective(struct nccl_communicator *communicator,
                               const struct nccl_event *event)
{
    const char *function = event->coll.func ? event->coll.func : "Collective";
    bool counts_for_each =
        strcmp(function, "ReduceScatter") == 0 || strcmp(function, "AlltoAll") == 0;
    int64_t sequence = number_collective(communicator);
    struct probe_args args = {0};
    args_add(&args, WIRE_KEY_kind, WIRE_COLLECTIVE);
    args_add(&args, WIRE_KEY_sequence, sequence);
    args_add(&args, WIRE_KEY_group, ranks_combine((uint64_t)communicator->id, (uint64_t)sequence));
    args_add(&args, WIRE_KEY_bytes,
             (int64_t)event->coll.count * size_of_type(event->coll.datatype) *
                 (counts_for_each ? MAX(communicator->size, 1) : 1));
    if (communicator->size)
        args_add(&args, WIRE_KEY_ranks, communicator->size);
    if (strcmp(function, "Broadcast") == 0 || strcmp(function, "Reduce") == 0)
        args_add(&args, WIRE_KEY_communicator_root, event->coll.root);
    add_text(&args, WIRE_KEY_datatype, event->coll.datatype);
    add_text(&args, WIRE_KEY_algorithm, event->coll.algo);
    add_text(&args, WIRE_KEY_protocol, event->coll.proto);
    return queue(communicator, function, event->coll.nChannels, &args);
}

static int64_t number_message(struct nccl_communicator *communicator, int peer, bool is_send)
{
    uint64_t key = 2 * ((uint64_t)peer + 1) + is_send;
    HOLD(&communicator->lock);
    uint64_t count = handle_map_get(&communicator->messages, key);
    handle_map_put(&communicator->messages, key, count + 1);
    return (int64_t)count;
}

uint64_t nccl_queue_message(struct nccl_communicator *communicator, const struct nccl_event *event)
{
    bool is_send = event->p2p.func && strcmp(event->p2p.func, "Send") == 0;
    struct probe_args args = {0};
    args_add(&args, WIRE_KEY_kind, WIRE_MESSAGE);
    args_add(&args, WIRE_KEY_sequence, number_message(communicator, event->p2p.peer, is_send));
    args_add(&args, WIRE_KEY_communicator_peer, event->p2p.peer);
    args_add(&args, WIRE_KEY_bytes, (int64_t)event->p2p.count * size_of_type(event->p2p.datatype));
    add_text(&args, WIRE_KEY_datatype, event->p2p.datatype);
    return queue(communicator, is_send ? "Send" : "Recv", event->p2p.nChannels, &args);
}

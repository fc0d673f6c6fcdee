/* Collectives, which include the calls that make communicators. */
#include "probe/mpi/requests.h"
#include "wire/ranks.h"

static int64_t sum_of_parts(struct mpi_call *call, const struct mpi_shape *shape,
                            const char roles[static 3])
{
    const int *counts = (const int *)call_arg(call, roles[0]);
    word types = call_arg(call, roles[2]);
    bool is_for_each = strchr(call->function->roles, '*');
    int64_t total = 0;
    for (int i = is_for_each ? 0 : shape->rank;
         counts && i < (is_for_each ? shape->size : shape->rank + 1); i++)
        total += types && counts[i] ? counts[i] * mpi_type_size(mpi_handle_at(types, (size_t)i))
                                    : counts[i];
    return types || !total ? total : total * mpi_type_size(mpi_handle(call_arg(call, roles[1])));
}

/* What this member puts in; for a broadcast or a scatter, what it gets. */
static int64_t size_of(struct mpi_call *call, const struct mpi_shape *shape)
{
    bool is_in_place =
        call_place(call, 'b') && call_place(call, 'B') && call_arg(call, 'b') == mpi.in_place;
    if (call_place(call, is_in_place ? 'V' : 'v'))
        return sum_of_parts(call, shape, is_in_place ? "VTW" : "vtw");
    int64_t part = is_in_place ? call_bytes(call, 'N', 'T') : call_bytes(call, 'n', 't');
    return strchr(call->function->roles, '*') ? part * shape->size : part;
}

static void add_created(struct mpi_call *call, const struct request *part, struct probe_args *args)
{
    bool is_duplicate = strstr(call->function->name, "dup");
    const struct communicator *parent = part ? part->route.communicator : NULL;
    const struct communicator *made =
        communicator_add(mpi_handle_at(call_arg(call, 'o'), 0),
                         parent ? ranks_combine((uint64_t)parent->id, (uint64_t)part->sequence) : 0,
                         parent && is_duplicate ? &parent->shape : NULL);
    if (made)
        args_add(args, WIRE_KEY_new_communicator, made->id);
}

void collective_describe(const struct request *part, struct probe_args *args)
{
    const struct communicator *communicator = part->route.communicator;
    args_add(args, WIRE_KEY_communicator, communicator->id);
    args_add(args, WIRE_KEY_sequence, part->sequence);
    args_add(args, WIRE_KEY_group,
             ranks_combine((uint64_t)communicator->id, (uint64_t)part->sequence));
}

int trace_collective(struct mpi_call *call)
{
    word *handle = call_place(call, 'c');
    struct communicator *communicator = communicator_find(handle ? mpi_handle(*handle) : mpi.world);
    if (!communicator)
        return trace_plain(call);
    const struct mpi_shape shape = communicator->shape;
    struct request part = {
        call->function->name, {communicator}, communicator->collectives++, .is_collective = true};
    word request = call_arg(call, 'q');
    int root = call_place(call, 'r') && !shape.remote_size
                   ? communicator_peer(communicator, call_int(call, 'r'))
                   : NO_PEER;
    EMPTY_ARGS(args);
    collective_describe(&part, &args);
    args_add(&args, WIRE_KEY_ranks, shape.size + shape.remote_size);
    if (root != NO_PEER)
        args_add(&args, WIRE_KEY_root, root);
    if (request)
        args_add(&args, WIRE_KEY_async, 1);
    part.began = request ? probe_ticks() : 0;
    call_begin_at(part.began, call, WIRE_COLLECTIVE, &args);

    int result = call_run(call);
    if (!handle)
        mpi.handle_size = 0; /* it was MPI_Finalize */
    /* Between two groups, which arguments count depends on the side. */
    if (!result && !shape.remote_size && (call_place(call, 't') || call_place(call, 'w')))
        args_add(&args, WIRE_KEY_bytes, size_of(call, &shape));
    if (!result && call_place(call, 'o'))
        add_created(call, &part, &args);
    if (!result && request)
        request_keep(mpi_handle_at(request, 0), &part);
    return call_end(call, &args, result);
}

int trace_group_creation(struct mpi_call *call)
{
    EMPTY_ARGS(args);
    call_begin(call, WIRE_MESSAGE, &args);
    int result = call_run(call);
    if (!result)
        add_created(call, NULL, &args);
    return call_end(call, &args, result);
}

int trace_release(struct mpi_call *call)
{
    if (call->args[0])
        communicator_forget(mpi_handle_at(call->args[0], 0));
    return trace_plain(call);
}

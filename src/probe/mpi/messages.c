/* Sends, receives and probes. */
#include <stdalign.h>

#include "probe/mpi/requests.h"

static struct request read_end(struct mpi_call *call, struct communicator *communicator,
                               bool is_send)
{
    int rank = call_int(call, is_send ? 'd' : 's'), tag = call_int(call, is_send ? 'g' : 'G');
    int peer = communicator_peer(communicator, rank);
    bool is_wildcard =
        !is_send && (rank == mpi.any_source || (tag == MPI_ANY_TAG && peer != NO_PEER));
    if (is_wildcard && call_place(call, 'q'))
        communicator_learn_peers(communicator);
    return (struct request){call->function->name,
                            {communicator, peer, tag, is_send},
                            NO_SEQUENCE,
                            .is_wildcard = is_wildcard};
}

/* Messages go to receives in the order of posting. Behind a wildcard that is not known, and the
 * order of completion stands in: it never matches a receive with a later send. */
static void post(struct request *end)
{
    struct communicator *communicator = end->route.communicator;
    bool is_certain = end->route.is_send || (!end->is_wildcard && !communicator->wildcards);
    end->sequence = is_certain ? route_number(&end->route, 1) : NO_SEQUENCE;
    end->began = probe_ticks();
    communicator->wildcards += end->is_wildcard;
}

void receive_complete(struct request *receive, const void *status, bool repeats_route,
                      struct probe_args *args)
{
    struct mpi_receipt receipt = mpi_read_status(status);
    struct route route = receive->route;
    route.communicator->wildcards -= receive->is_wildcard;
    if (receipt.is_cancelled) {
        route_cancel(&route, receive->sequence);
        return;
    }
    if (receive->is_wildcard)
        route = (struct route){route.communicator,
                               communicator_peer(route.communicator, receipt.source), receipt.tag};
    if (receive->sequence == NO_SEQUENCE)
        route_describe(&route, route_number(&route, 1), args);
    else if (repeats_route)
        route_describe(&route, receive->sequence, args);
    if (route.peer != NO_PEER)
        args_add(args, WIRE_KEY_bytes, receipt.bytes);
}

static const void *provide_status(struct mpi_call *call, void *room)
{
    word *status = call_place(call, 'S');
    if (status && *status == mpi.no_status)
        *status = (word)room;
    return status ? (const void *)*status : NULL;
}

/* A call that both sends and receives tells of its receive in a mark. */
static void finish_receive(struct request *receive, const void *status, bool also_sends,
                           struct probe_args *args)
{
    EMPTY_ARGS(own);
    receive_complete(receive, status, also_sends, also_sends ? &own : args);
    if (own.count)
        call_mark(receive->name, &own);
}

int trace_transfer(struct mpi_call *call)
{
    struct communicator *communicator = communicator_find(mpi_handle(call_arg(call, 'c')));
    if (!communicator)
        return trace_exchange(call);
    bool sends = call_place(call, 'd'), receives = call_place(call, 's');
    word handle = call_arg(call, 'q');
    alignas(8) char room[MPI_LARGEST_STATUS];
    const void *status = provide_status(call, room);
    struct request first = read_end(call, communicator, sends), second;
    struct request *receive = sends ? &second : &first;
    post(&first);
    if (sends && receives) {
        second = read_end(call, communicator, false);
        post(&second);
    }
    EMPTY_ARGS(args);
    /* An unfinished receive shows whom it waited for; one that returns at once has no number yet.
     */
    if (sends || handle || first.sequence != NO_SEQUENCE)
        route_describe(&first.route, !sends && handle ? NO_SEQUENCE : first.sequence, &args);
    if (handle)
        args_add(&args, WIRE_KEY_async, 1);
    call_begin_at(first.began, call, WIRE_MESSAGE, &args);

    int result = call_run(call);
    if (result && receives)
        communicator->wildcards -= receive->is_wildcard;
    if (result && sends)
        route_cancel(&first.route, first.sequence);
    if (!result && sends && first.route.peer != NO_PEER)
        args_add(&args, WIRE_KEY_bytes, call_bytes(call, 'n', 't'));
    if (!result && handle)
        request_keep(mpi_handle_at(handle, 0), &first);
    else if (!result && receives)
        finish_receive(receive, status, sends, &args);
    return call_end(call, &args, result);
}

int trace_persistent(struct mpi_call *call)
{
    int result = call_run(call);
    struct communicator *communicator =
        result ? NULL : communicator_find(mpi_handle(call_arg(call, 'c')));
    if (communicator) {
        struct request end = read_end(call, communicator, call_place(call, 'd'));
        end.is_persistent = true;
        end.bytes = end.route.is_send ? call_bytes(call, 'n', 't') : 0;
        request_keep(mpi_handle_at(call_arg(call, 'q'), 0), &end);
    }
    return result;
}

int trace_start(struct mpi_call *call)
{
    word handles = call_arg(call, 'q');
    int count = call_place(call, 'k') ? call_int(call, 'k') : 1;
    EMPTY_ARGS(args);
    call_begin(call, WIRE_MESSAGE, &args);
    for (int i = 0; handles && i < count; i++) {
        struct request *end = request_find(mpi_handle_at(handles, (size_t)i));
        if (!end || !end->is_persistent || end->began)
            continue;
        post(end);
        if (!end->route.is_send || end->route.peer == NO_PEER)
            continue;
        EMPTY_ARGS(sent);
        route_describe(&end->route, end->sequence, &sent);
        args_add(&sent, WIRE_KEY_bytes, end->bytes);
        args_add(&sent, WIRE_KEY_async, 1);
        call_mark(end->name, &sent);
    }
    return call_end(call, &args, call_run(call));
}

/* A plain probe waits for the message that the next receive takes. A matching one takes it. */
int trace_probe(struct mpi_call *call)
{
    struct communicator *communicator = communicator_find(mpi_handle(call_arg(call, 'c')));
    const int *found = (const int *)call_arg(call, 'f');
    alignas(8) char room[MPI_LARGEST_STATUS];
    const void *status = provide_status(call, room);
    EMPTY_ARGS(args);
    if (found)
        polling_begin();
    else
        call_begin(call, WIRE_MESSAGE, &args);
    int result = call_run(call);
    if (found && (result || !*found)) {
        polling_found_nothing();
        return result;
    }
    if (found)
        polling_succeed(call);
    if (!result && communicator) {
        struct mpi_receipt receipt = mpi_read_status(status);
        struct route route = {communicator, communicator_peer(communicator, receipt.source),
                              receipt.tag};
        route_describe(&route, route_number(&route, call_place(call, 'M') != NULL), &args);
    }
    return call_end(call, &args, result);
}

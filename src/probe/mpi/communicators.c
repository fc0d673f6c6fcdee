#include "probe/mpi/communicators.h"

#include "wire/ranks.h"

enum { WORLD_ID = 1, MOST_ROUTES = 1 << 20 };

#define BROKEN_ROUTE UINT64_MAX

static struct lock lock;
static struct handle_map by_handle, made_with_members, routes;

static int peer_count(const struct communicator *communicator)
{
    return communicator->shape.remote_size ? communicator->shape.remote_size
                                           : communicator->shape.size;
}

/* Gives the job's ranks of a whole group, to give back; or NULL. */
static int *list_members(word handle, bool is_remote, int count)
{
    int *ranks = heap_take(2 * (size_t)count, sizeof *ranks);
    for (int i = 0; ranks && i < count; i++)
        ranks[count + i] = i;
    if (ranks && count)
        mpi_translate(handle, is_remote, count, ranks + count, ranks);
    return ranks;
}

static uint64_t hash_members(word handle, bool is_remote, int count)
{
    int *members = list_members(handle, is_remote, count);
    uint64_t hash = 0;
    for (int i = 0; members && i < count; i++)
        hash = (uint64_t)ranks_combine(hash, (uint64_t)members[i]);
    heap_give_back(members);
    return hash;
}

/* All its members take part in making a communicator, so they count those of theirs alike. */
static int64_t identify_by_members(word handle, const struct mpi_shape *shape)
{
    uint64_t members =
        hash_members(handle, false, shape->size) + hash_members(handle, true, shape->remote_size);
    HOLD(&lock);
    uint64_t count = handle_map_get(&made_with_members, members) + 1;
    handle_map_put(&made_with_members, members, count);
    return ranks_combine(members, count);
}

/* One call may make several, as a split does. Their first members differ. */
static int64_t identify_within(word handle, int64_t made_by)
{
    int first = 0, in_world;
    mpi_translate(handle, false, 1, &first, &in_world);
    return ranks_combine((uint64_t)made_by, (uint64_t)in_world);
}

struct communicator *communicator_add(word handle, int64_t made_by, const struct mpi_shape *shape)
{
    struct communicator *added =
        handle && handle != mpi.null_communicator ? heap_take(1, sizeof *added) : NULL;
    if (!added)
        return NULL;
    added->handle = handle;
    added->holders = 1;
    added->shape = shape ? *shape : mpi_shape_of(handle);
    added->id = handle == mpi.world                    ? WORLD_ID
                : shape                                ? made_by
                : made_by && !added->shape.remote_size ? identify_within(handle, made_by)
                                                       : identify_by_members(handle, &added->shape);
    communicator_forget(handle);
    HOLD(&lock);
    return handle_map_put(&by_handle, handle, (word)added) ? added : NULL;
}

static struct communicator *look_up(word handle, bool removes)
{
    HOLD(&lock);
    return (struct communicator *)(removes ? handle_map_remove(&by_handle, handle)
                                           : handle_map_get(&by_handle, handle));
}

struct communicator *communicator_find(word handle)
{
    static struct lock adding;
    struct communicator *found = look_up(handle, false);
    if (found)
        return found;
    HOLD(&adding);
    found = look_up(handle, false);
    return found ? found : communicator_add(handle, 0, NULL);
}

void communicator_forget(word handle)
{
    communicator_release(look_up(handle, true));
}

void communicator_release(struct communicator *communicator)
{
    if (!communicator || --communicator->holders)
        return;
    heap_give_back((void *)communicator->peers);
    heap_give_back(communicator);
}

static _Atomic int *peers_of(struct communicator *communicator)
{
    HOLD(&lock);
    if (!communicator->peers)
        communicator->peers = heap_take((size_t)peer_count(communicator) + 1, sizeof(int));
    return communicator->peers;
}

int communicator_peer(struct communicator *communicator, int rank)
{
    if (!communicator || rank < 0 || rank >= peer_count(communicator))
        return NO_PEER;
    if (communicator->id == WORLD_ID)
        return rank;
    _Atomic int *peers = peers_of(communicator);
    if (peers && !peers[rank]) {
        int in_world;
        mpi_translate(communicator->handle, communicator->shape.remote_size, 1, &rank, &in_world);
        peers[rank] = MAX(in_world, NO_PEER) + 2;
    }
    return peers ? peers[rank] - 2 : NO_PEER;
}

void communicator_learn_peers(struct communicator *communicator)
{
    int count = peer_count(communicator);
    _Atomic int *peers = communicator->id == WORLD_ID ? NULL : peers_of(communicator);
    /* The place after the last peer's says that all are known. */
    int *members = peers && !peers[count]
                       ? list_members(communicator->handle, communicator->shape.remote_size, count)
                       : NULL;
    for (int i = 0; members && i <= count; i++)
        peers[i] = i < count ? MAX(members[i], NO_PEER) + 2 : 1;
    heap_give_back(members);
}

static uint64_t key_of(const struct route *route)
{
    uint64_t envelope =
        (uint64_t)route->peer << 33 | (uint64_t)(uint32_t)route->tag << 1 | route->is_send;
    return (uint64_t)ranks_combine((uint64_t)route->communicator->id, envelope);
}

int64_t route_number(const struct route *route, int step)
{
    static bool has_complained;
    if (route->peer == NO_PEER)
        return NO_SEQUENCE;
    uint64_t key = key_of(route);
    HOLD(&lock);
    uint64_t count = handle_map_get(&routes, key);
    if (count == BROKEN_ROUTE)
        return NO_SEQUENCE;
    if (!step || ((count || routes.count < MOST_ROUTES) && handle_map_put(&routes, key, count + 1)))
        return (int64_t)count;
    if (!has_complained)
        event_report_problem(CHANNEL_MPI, WIRE_TOO_MANY_TAGS, NULL);
    has_complained = true;
    return NO_SEQUENCE;
}

void route_cancel(const struct route *route, int64_t sequence)
{
    if (sequence == NO_SEQUENCE)
        return;
    uint64_t key = key_of(route);
    HOLD(&lock);
    /* If later ones are numbered already, nothing on this route can be matched any more. */
    if (handle_map_remove(&routes, key) != (uint64_t)sequence + 1)
        handle_map_put(&routes, key, BROKEN_ROUTE);
    else
        handle_map_put(&routes, key, (uint64_t)sequence);
}

void route_describe(const struct route *route, int64_t sequence, struct probe_args *args)
{
    if (route->peer == NO_PEER)
        return;
    args_add(args, route->is_send ? WIRE_KEY_destination : WIRE_KEY_sender, route->peer);
    args_add(args, WIRE_KEY_communicator, route->communicator->id);
    if (route->tag != MPI_ANY_TAG)
        args_add(args, WIRE_KEY_tag, route->tag);
    if (sequence != NO_SEQUENCE)
        args_add(args, WIRE_KEY_sequence, sequence);
}

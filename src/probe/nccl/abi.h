/* What is used of NCCL's profiler interface, versions 3 to 6, under NCCL's own field names. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum nccl_event_type {
    NCCL_EVENT_COLLECTIVE = 2,
    NCCL_EVENT_P2P = 4,
    NCCL_EVENT_PROXY_OPERATION = 8,
    NCCL_EVENT_PROXY_STEP = 16,
    NCCL_EVENT_KERNEL_CHANNEL = 64,
};

enum nccl_state {
    NCCL_SEND_GPU_WAIT = 8,
    NCCL_SEND_WAIT = 9,
    NCCL_RECEIVE_WAIT = 10,
    NCCL_RECEIVE_FLUSH_WAIT = 11,
    NCCL_RECEIVE_GPU_WAIT = 12,
    NCCL_SEND_PEER_WAIT = 20,
    NCCL_KERNEL_CHANNEL_STOP = 22,
};

#define NCCL_COLLECTIVE_FIELDS(channels) \
    uint64_t seqNumber; \
    const char *func; \
    const void *sendBuff; \
    void *recvBuff; \
    size_t count; \
    int root; \
    const char *datatype; \
    uint8_t channels, nWarps; \
    const char *algo, *proto

#define NCCL_P2P_FIELDS \
    const char *func; \
    void *buff; \
    const char *datatype; \
    size_t count; \
    int peer

struct nccl_proxy_operation {
    int pid;
    uint8_t channelId;
    int peer, nSteps, chunkSize, isSend;
};

/* From version 5 on the type has 64 bits, but all that we ask for are in the first 8. Later
 * versions only add fields and kinds. */
struct nccl_event {
    uint8_t type;
    void *parentObj;
    int rank;
    union {
        struct {
            NCCL_COLLECTIVE_FIELDS(nChannels);
        } coll;
        struct {
            NCCL_P2P_FIELDS;
            uint8_t nChannels;
        } p2p;
        struct nccl_proxy_operation proxyOp;
        struct {
            int step;
        } proxyStep;
        struct {
            uint8_t channelId;
            uint64_t pTimer;
        } kernelCh;
    };
};

struct nccl_event_v3 {
    uint8_t type;
    void *parentObj;
    int rank;
    union {
        struct {
            const char *name;
            uint64_t commHash;
            NCCL_COLLECTIVE_FIELDS(nMaxChannels);
        } coll;
        struct {
            const char *name;
            uint64_t commHash;
            NCCL_P2P_FIELDS;
        } p2p;
        struct nccl_proxy_operation proxyOp;
        struct {
            int step;
        } proxyStep;
        struct {
            uint8_t channelId;
        } kernelCh;
    };
};

union nccl_state_args {
    struct {
        size_t transSize;
    } proxyStep;
    struct {
        uint64_t pTimer;
    } kernelCh;
};

#define NCCL_PLUGIN(version, event, ...) \
    struct nccl_plugin_v##version { \
        const char *name; \
        int (*init)(void **context, __VA_ARGS__); \
        int (*startEvent)(void *context, void **handle, event *description); \
        int (*stopEvent)(void *handle); \
        int (*recordEventState)(void *handle, int state, union nccl_state_args *args); \
        int (*finalize)(void *context); \
    }

NCCL_PLUGIN(3, struct nccl_event_v3, int *mask);
NCCL_PLUGIN(4, struct nccl_event, int *mask, const char *name, uint64_t hash, int nodes, int ranks,
            int rank, void *log);
NCCL_PLUGIN(5, struct nccl_event, uint64_t hash, int *mask, const char *name, int nodes, int ranks,
            int rank, void *log);

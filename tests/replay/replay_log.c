/* Plays an unpacked log of tests/fixtures/cupti to the tool, at its own pace and on as many
 * threads: replay_log FILE. One that has no last flush ends with a kill. With a second argument,
 * that file gets what is added to the log's times. */
#include <nvtx3/nvToolsExtCuda.h>
#include <nvtx3/nvToolsExtCudaRt.h>
#include <pthread.h>
#include <search.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "../programs/cases.h"
#include "cupti_double.h"

enum { MOST_THREADS = 64 };

struct frame {
    char *line, *bytes;
    size_t size;
    uint64_t time;
    long tid;
};

struct pointee {
    uint64_t address;
    char *bytes;
};

static struct player {
    long tid;
    sem_t turn;
} players[MOST_THREADS];

static struct frame frame;
static sem_t is_played;
static void *pointees;
static uint64_t shift;
static bool has_last_flush;

static bool is(const char *type)
{
    return strncmp(frame.line, type, strlen(type)) == 0 && frame.line[strlen(type)] == '\t';
}

static const char *field(const char *name)
{
    char key[40];
    snprintf(key, sizeof key, "\t%s=", name);
    const char *found = strstr(frame.line, key);
    return found ? found + strlen(key) : "";
}

static uint64_t number(const char *name)
{
    return strtoull(field(name), NULL, 10);
}

/* Also tells the double its id. */
static void *handle(void *given, const char *id)
{
    double_set_id(given, number(id));
    return given;
}

static int compare_pointees(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(uint64_t));
}

static void keep_pointee(void)
{
    struct pointee *pointee = malloc(sizeof *pointee);
    *pointee = (struct pointee){number("address")};
    (*(struct pointee **)tsearch(pointee, &pointees, compare_pointees))->bytes = frame.bytes;
}

static const char *text_at(const char *address)
{
    struct pointee **found =
        tfind(&(struct pointee){(uintptr_t)address}, &pointees, compare_pointees);
    return address && found ? (*found)->bytes : NULL;
}

static void play_call(void)
{
    char name[128];
    int result = (int)number("result");
    snprintf(name, sizeof name, "%.*s", (int)strcspn(field("name"), "\t"), field("name"));
    CUpti_CallbackData call = {strncmp(field("site"), "exit", strlen("exit")) ? CUPTI_API_ENTER
                                                                              : CUPTI_API_EXIT,
                               name,
                               frame.size ? frame.bytes : NULL,
                               &result,
                               .context = (void *)number("context"),
                               .correlationId = (uint32_t)number("correlation")};
    double_call(is("runtime") ? CUPTI_CB_DOMAIN_RUNTIME_API : CUPTI_CB_DOMAIN_DRIVER_API,
                (CUpti_CallbackId)number("id"), &call);
}

static void play_resource(void)
{
    CUpti_GraphData graph = {0};
    CUpti_ResourceData resource = {handle((void *)number("context"), "context_id"),
                                   {handle((void *)number("stream"), "stream_id")},
                                   &graph};
    if (frame.size == sizeof graph) {
        memcpy(&graph, frame.bytes, sizeof graph);
        handle(graph.graph, "graph_id");
        handle(graph.graphExec, "executable_id");
        handle(graph.node, "node_id");
        handle(graph.originalNode, "original_node_id");
    }
    double_call(CUPTI_CB_DOMAIN_RESOURCE, (CUpti_CallbackId)number("id"), &resource);
}

static void play_annotation(void)
{
    void *named = (void *)number("handle");
    switch (number("id")) {
    case CUPTI_CBID_NVTX_nvtxRangePushA:
        nvtxRangePushA(frame.bytes);
        break;
    case CUPTI_CBID_NVTX_nvtxRangePop:
        nvtxRangePop();
        break;
    case CUPTI_CBID_NVTX_nvtxNameCudaDeviceA:
        nvtxNameCudaDeviceA((int)number("named_id"), frame.bytes);
        break;
    case CUPTI_CBID_NVTX_nvtxNameCuContextA:
        nvtxNameCuContextA(named, frame.bytes);
        break;
    case CUPTI_CBID_NVTX_nvtxNameCuStreamA:
        nvtxNameCuStreamA(named, frame.bytes);
        break;
    case CUPTI_CBID_NVTX_nvtxNameCudaStreamA:
        nvtxNameCudaStreamA(named, frame.bytes);
        break;
    default:
        break;
    }
}

/* Moves its times to the present, and points its texts at our copies. */
static void adapt(CUpti_Activity *record)
{
#define AS(type) ((CUpti_Activity##type *)record)
#define MOVE(time) ((time) += (time) ? shift : 0)
#define SPAN(kind, type) \
    case CUPTI_ACTIVITY_KIND_##kind: \
        MOVE(AS(type)->start); \
        MOVE(AS(type)->end); \
        break
    switch (record->kind) {
        SPAN(MEMCPY, Memcpy6);
        SPAN(MEMSET, Memset4);
        SPAN(OVERHEAD, Overhead3);
        SPAN(GRAPH_TRACE, GraphTrace2);
        SPAN(UNIFIED_MEMORY_COUNTER, UnifiedMemoryCounter3);
    case CUPTI_ACTIVITY_KIND_KERNEL:
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
        MOVE(AS(Kernel10)->start);
        MOVE(AS(Kernel10)->end);
        AS(Kernel10)->name = text_at(AS(Kernel10)->name);
        break;
    case CUPTI_ACTIVITY_KIND_DEVICE:
        AS(Device5)->name = text_at(AS(Device5)->name);
        break;
    case CUPTI_ACTIVITY_KIND_MEMORY2:
        MOVE(AS(Memory4)->timestamp);
        AS(Memory4)->name = text_at(AS(Memory4)->name);
        break;
    case CUPTI_ACTIVITY_KIND_MEMORY_POOL:
        MOVE(AS(MemoryPool3)->timestamp);
        break;
    default:
        break;
    }
}

static void play_buffer(void)
{
    for (CUpti_Activity *record = NULL;
         !cuptiActivityGetNextRecord((uint8_t *)frame.bytes, frame.size, &record);) {
        adapt(record);
        double_add_record(record);
    }
    double_deliver();
}

static void play_frame(void)
{
    if (is("runtime") || is("driver"))
        play_call();
    else if (is("resource"))
        play_resource();
    else if (is("nvtx"))
        play_annotation();
    else if (is("pointee"))
        keep_pointee();
    else if (is("buffer"))
        play_buffer();
    else if (is("dropped"))
        double_drop(number("count"));
    else if (is("flush"))
        has_last_flush |= strncmp(field("reason"), "exit", strlen("exit")) == 0;
}

static void *play_turns(void *player)
{
    for (;;) {
        while (sem_wait(&((struct player *)player)->turn))
            ;
        play_frame();
        sem_post(&is_played);
    }
    return NULL;
}

static void play_on_its_thread(void)
{
    struct player *player = players;
    pthread_t thread;
    while (player->tid && player->tid != frame.tid)
        MUST(++player < players + MOST_THREADS);
    if (!player->tid && player > players)
        MUST(!sem_init(&player->turn, 0, 0) && !pthread_create(&thread, NULL, play_turns, player));
    player->tid = frame.tid;
    if (player == players) {
        play_frame();
        return;
    }
    sem_post(&player->turn);
    while (sem_wait(&is_played))
        ;
}

static bool read_frame(FILE *log)
{
    static size_t capacity;
    if (getline(&frame.line, &capacity, log) <= 0)
        return false;
    char *rest = strchr(frame.line, '\t');
    frame.size = strtoull(rest, &rest, 10);
    frame.time = strtoull(rest, &rest, 10);
    frame.tid = strtol(rest, &rest, 10);
    frame.bytes = calloc(1, frame.size + 1);
    return fread(frame.bytes, 1, frame.size, log) == frame.size;
}

int main(int count, char **words)
{
    FILE *log = count >= 2 ? fopen(words[1], "r") : NULL;
    MUST(log && !sem_init(&is_played, 0, 0));
    double_inject();
    while (read_frame(log)) {
        shift = shift ? shift : double_now() - frame.time;
        int64_t early = (int64_t)(frame.time + shift - double_now());
        if (early > 0)
            usleep((useconds_t)(early / 1000 + 1));
        play_on_its_thread();
    }
    FILE *told = count == 3 ? fopen(words[2], "w") : NULL;
    MUST(!told || (fprintf(told, "%llu\n", (unsigned long long)shift) > 0 && !fclose(told)));
    return has_last_flush ? 0 : raise(SIGKILL);
}

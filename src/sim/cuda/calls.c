/* What every call has in common: the lock, the host's clock, handles, and the dump. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/hash.h"
#include "sim/cuda/device.h"

enum { CALL_NS = 1000 };

struct gpu gpu;

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static _Thread_local int last_error;
static struct {
    pid_t pid;
    FILE *file;
    int64_t now, call_start, awaited;
    int depth;
    struct map told;
} host;

static bool open_device(void)
{
    const char *chip = getenv(SIM_CHIP), *folder = getenv(SIM_FOLDER);
    char *numbers = getenv(SIM_NUMBERS);
    struct error error = {"it runs only under tutti sim"};
    for (size_t i = 0; numbers && i < SETTINGS; i++)
        gpu.settings[i] = strtoll(numbers, &numbers, 10);
    if (chip && folder && numbers && chip_parse(&gpu.chip, chip, &error) &&
        (gpu.memory.size || device_memory_open(&gpu.memory, (uint64_t)gpu.chip.memory_gib << 30) ||
         fail(&error, "it has no room for the GPU's memory"))) {
        char *path = xformat("%s/process%d.dump", folder, (int)getpid());
        host.file = fopen(path, "wxe");
        error_set(&error, "it cannot write %s: %s", path, strerror(errno));
        free(path);
    }
    if (!host.file) {
        fprintf(stderr, "tutti: the simulator cannot start: %s\n", error.message);
        return false;
    }
    struct buffer name = {0};
    buffer_add_string(&name, program_invocation_short_name);
    dump_add(DUMP_PROCESS, &name);
    vec_free(&name);
    return true;
}

bool call_begin(void)
{
    pthread_mutex_lock(&lock);
    if (host.pid != getpid()) {
        host.pid = getpid();
        host.file = NULL;
        open_device();
    }
    if (!host.file) {
        pthread_mutex_unlock(&lock);
        return false;
    }
    if (!host.depth++) {
        host.call_start = host.now;
        host.awaited = 0;
    }
    return true;
}

/* One without a name is the compiler's bookkeeping, and takes no time. */
int call_end(const char *name, int result)
{
    if (!--host.depth && name) {
        struct buffer payload = {0};
        host.now = MAX(host.now, host.call_start + CALL_NS);
        struct dumped_call call = {syscall(SYS_gettid), host.call_start, host.now, result,
                                   host.awaited};
        buffer_add(&payload, &call, sizeof call);
        buffer_add_string(&payload, name);
        dump_add(DUMP_CALL, &payload);
        vec_free(&payload);
    }
    last_error = result && name && strncmp(name, "cuda", 4) == 0 ? result : last_error;
    fflush(host.file);
    pthread_mutex_unlock(&lock);
    return result;
}

int call_last_error(bool clears)
{
    int error = gpu.fault ? gpu.fault : last_error;
    last_error = clears ? CUDA_SUCCESS : last_error;
    return error;
}

int64_t host_time(void)
{
    return MAX(host.now, host.call_start + CALL_NS);
}

void host_wait_for(struct mark mark)
{
    host.awaited = mark.time > host.now ? mark.work : host.awaited;
    host.now = MAX(host.now, mark.time);
}

void dump_add(enum dump_type type, const struct buffer *payload)
{
    struct buffer head = {0};
    buffer_add_varint(&head, type);
    buffer_add_varint(&head, payload->count);
    fwrite(head.items, 1, head.count, host.file);
    fwrite(payload->items, 1, payload->count, host.file);
    vec_free(&head);
}

int tell(int result, bool is_error, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = xvformat(format, arguments);
    va_end(arguments);
    struct buffer payload = {0};
    buffer_add_string(&payload, name);
    buffer_add_string(&payload, message);
    buffer_add_varint(&payload, is_error);
    if (!map_put(&host.told, hash_bytes(0, message, strlen(message)), &host))
        dump_add(DUMP_NOTE, &payload);
    vec_free(&payload);
    free(message);
    return result;
}

int tell_unsupported(const char *function, const void *return_address)
{
    Dl_info symbol;
    struct link_map *module = NULL;
    struct buffer payload = {0};
    char *message =
        xformat("the simulator does not support %s, which the program called", function);
    dladdr1(return_address, &symbol, (void **)&module, RTLD_DL_LINKMAP);
    char *path =
        module ? realpath(*module->l_name ? module->l_name : "/proc/self/exe", NULL) : NULL;
    buffer_add_string(&payload, "unsupported");
    buffer_add_string(&payload, message);
    buffer_add_varint(&payload, true);
    buffer_add_string(&payload, path);
    buffer_add_varint(&payload, (uintptr_t)return_address - 1 - (module ? module->l_addr : 0));
    if (!map_put(&host.told, (uintptr_t)return_address, &host))
        dump_add(DUMP_NOTE, &payload);
    vec_free(&payload);
    free(message);
    free(path);
    return CUDA_NOT_SUPPORTED;
}

void *handle_create(enum handle_kind kind, size_t size)
{
    void *handle = xcalloc(1, size);
    map_put(&gpu.handles, (uintptr_t)handle, (void *)(uintptr_t)kind);
    return handle;
}

void *handle_check(const void *handle, enum handle_kind kind)
{
    return (uintptr_t)map_get(&gpu.handles, (uintptr_t)handle) == kind ? (void *)handle : NULL;
}

int handle_destroy(void *handle, enum handle_kind kind)
{
    if (!handle_check(handle, kind))
        return CUDA_INVALID_HANDLE;
    map_remove(&gpu.handles, (uintptr_t)handle);
    free(handle);
    return CUDA_SUCCESS;
}

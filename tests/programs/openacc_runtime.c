/* Stands for an OpenACC runtime with a device, whose compiler tells it of files and lines. It uses
 * GCC's header, so Tutti's own declarations are checked by what they read. */
#include <acc_prof.h>
#include <dlfcn.h>
#include <stddef.h>
#include <stdlib.h>

static acc_prof_callback callbacks[acc_ev_last];
static acc_prof_info place = {.valid_bytes = sizeof place,
                              .async = acc_async_sync,
                              .src_file = "/src/solver.f90",
                              .func_name = "relax"};

static void add(acc_event_t type, acc_prof_callback callback, acc_register_t how)
{
    if (how == acc_reg)
        callbacks[type] = callback;
}

static void tell(acc_event_t type, acc_event_info event)
{
    place.event_type = event.event_type = type;
    place.line_no = 100 + (int)type;
    callbacks[type](&place, &event, &(acc_api_info){0});
}

#define RANGE(name, event) (tell(acc_ev_##name##_start, event), tell(acc_ev_##name##_end, event))

int main(void)
{
    void *tool = dlopen(getenv("ACC_PROFLIB"), RTLD_NOW);
    ((__typeof__(&acc_register_library))dlsym(tool, "acc_register_library"))(add, NULL, NULL);

    acc_event_info other = {.other_event = {.valid_bytes = sizeof other.other_event}};
    acc_event_info data = {.data_event = {.valid_bytes = sizeof data.data_event,
                                          .implicit = 1,
                                          .var_name = "grid",
                                          .bytes = 4096}};
    acc_event_info launch = {.launch_event = {.valid_bytes = sizeof launch.launch_event,
                                              .kernel_name = "relax_gpu",
                                              .num_gangs = 80,
                                              .num_workers = 4,
                                              .vector_length = 128}};
    RANGE(device_init, other);
    tell(acc_ev_alloc, data);
    tell(acc_ev_create, data);
    RANGE(enter_data, other);
    RANGE(enqueue_upload, data);
    other.other_event.parent_construct = acc_construct_kernels;
    RANGE(compute_construct, other);
    other.other_event.parent_construct = acc_construct_serial;
    tell(acc_ev_compute_construct_start, other);
    place.async = 3;
    RANGE(enqueue_launch, launch);
    place.async = acc_async_sync;
    tell(acc_ev_compute_construct_end, other);
    RANGE(wait, other);
    RANGE(update, other);
    RANGE(exit_data, other);
    tell(acc_ev_delete, data);
    tell(acc_ev_free, data);
    RANGE(device_shutdown, other);
    /* An older runtime's structures end sooner. */
    place.valid_bytes = offsetof(acc_prof_info, src_file);
    data.data_event.valid_bytes = offsetof(acc_data_event_info, bytes);
    RANGE(enqueue_download, data);
}

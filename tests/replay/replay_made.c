/* What no capture has: replay_made CASE. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../programs/cases.h"
#include "calls.h"

CASE(one)
{
    double_inject();
    launch(1, "only");
}

CASE(children)
{
    double_inject();
    CALL(cudaLaunchKernel, 7000, 1);
    uint64_t now = double_now();
    CUpti_ActivityKernel10 parent = kernel_of(1, "parent", now);
    CUpti_ActivityCdpKernel child = {.kind = CUPTI_ACTIVITY_KIND_CDP_KERNEL,
                                     .start = now + 900,
                                     .end = now + 1000,
                                     .contextId = 1,
                                     .streamId = 7,
                                     .gridX = 3,
                                     .correlationId = 1,
                                     .gridId = -2,
                                     .parentGridId = -1,
                                     .name = "grandchild"};
    double_add_record(&child);
    child.start = now + 500;
    child.gridId = -1;
    child.parentGridId = 1;
    child.name = "child";
    double_add_record(&child);
    double_add_record(&parent);
}

CASE(peers)
{
    double_inject();
    CALL(cudaMemcpyPeerAsync, 4000, 1);
    double_add_record(&(CUpti_ActivityMemcpyPtoP4){.kind = CUPTI_ACTIVITY_KIND_MEMCPY2,
                                                   .copyKind = CUPTI_ACTIVITY_MEMCPY_KIND_PTOP,
                                                   .flags = CUPTI_ACTIVITY_FLAG_MEMCPY_ASYNC,
                                                   .bytes = 4096,
                                                   .start = double_now(),
                                                   .end = double_now() + 1000,
                                                   .deviceId = 2,
                                                   .contextId = 3,
                                                   .streamId = 20,
                                                   .srcDeviceId = 2,
                                                   .dstDeviceId = 5,
                                                   .correlationId = 1});
}

/* With CUDA_VISIBLE_DEVICES=1, the second GPU of tests/metrics/nvml_double.c is the first. */
CASE(second_gpu)
{
    double_inject();
    double_add_record(&(CUpti_ActivityDevice5){.kind = CUPTI_ACTIVITY_KIND_DEVICE,
                                               .uuid = {{(char)0xab, [15] = 1}},
                                               .name = "NVIDIA H100 80GB HBM3",
                                               .isCudaVisible = 1});
    launch(1, "only");
}

CASE(wrapping)
{
    double_inject();
    for (uint32_t correlation = UINT32_MAX - 2; correlation != 3; correlation++)
        launch(correlation, "around");
}

CASE(fatal)
{
    double_inject();
    launch(1, "before");
    double_call(CUPTI_CB_DOMAIN_STATE, CUPTI_CBID_STATE_FATAL_ERROR,
                &(CUpti_StateData){{{CUPTI_ERROR_UNKNOWN, "the device fell off the bus"}}});
}

CASE(forked)
{
    int status;
    double_inject();
    launch(1, "before");
    if (fork() == 0)
        exit(0);
    MUST(wait(&status) > 0 && status == 0);
    launch(2, "after");
}

/* The first launch is in no buffer but its own, which only the tool's timer can have delivered. */
CASE(killed)
{
    double_inject();
    launch(1, "flushed");
    sleep(1);
    double_hold_buffers(true);
    usleep(200000);
    launch(2, "lost");
    CALL(cudaMemcpyAsync, 3020, 3);
    raise(SIGKILL);
}

/* As torch.profiler does. */
CASE(rival_subscribes)
{
    CUpti_SubscriberHandle rival;
    double_inject();
    launch(1, "before");
    for (int i = 0; i < 2; i++)
        MUST(cuptiSubscribe(&rival, NULL, NULL) == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
    launch(2, "after");
}

static void give_rivals_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *size = 1 << 20;
    *buffer = memset(malloc(*size), 0xff, *size);
    *most_records = 0;
}

static void take_rivals_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                               size_t used)
{
    printf("context=%p stream=%u size=%zu used=%zu\n", (void *)context, stream, size, used);
    free(buffer);
}

CASE(rival_takes_records)
{
    double_inject();
    launch(1, "before");
    MUST(cuptiActivityRegisterCallbacks(give_rivals_buffer, take_rivals_buffer) == CUPTI_SUCCESS);
    launch(2, "after");
    CALL(cudaMemcpyAsync, 3020, 3);
    double_deliver();
    launch(4, "unwanted"); /* the tool is done, and expects no more buffers */
    usleep(300000);
}

CASE(exit_in_flush)
{
    double_inject();
    launch(1, "only");
    double_await_slow_flush();
}

/* A kernel's record is held back for some seconds, and while some calls are made. */
CASE(held_back)
{
    double_inject();
    CALL(cudaLaunchKernel, 7000, 1);
    CUpti_ActivityKernel10 kernel = kernel_of(1, "long", double_now());
    CALL(cudaStreamSynchronize, 3020, 2);
    sleep((unsigned)strtoul(arguments[0], NULL, 10));
    for (uint32_t i = (uint32_t)strtoul(arguments[1], NULL, 10); i; i--)
        launch(i + 2, "later");
    double_deliver();
    usleep(500000);
    double_add_record(&kernel);
    double_add_record(&(CUpti_ActivitySynchronization2){
        .kind = CUPTI_ACTIVITY_KIND_SYNCHRONIZATION,
        .type = CUPTI_ACTIVITY_SYNCHRONIZATION_TYPE_STREAM_SYNCHRONIZE,
        .correlationId = 2,
        .contextId = 1,
        .streamId = 7});
}

/* The program goes on for long enough that the records of its work are switched off. */
CASE(profiler_api)
{
    double_inject();
    uint32_t correlation = 1;
    for (int round = 0; round < 2; round++) {
        for (uint64_t end = double_now() + 20000000000; round && double_wants_kernels();) {
            MUST(double_now() < end);
            launch(correlation++, "between");
            usleep(10000);
        }
        launch(correlation++, "before");
        CALL(cudaProfilerStart, 4000, correlation++);
        launch(correlation++, "wanted");
        CALL(cudaProfilerStop, 4000, correlation++);
    }
    launch(correlation, "after");
}

static void work_at_exit(void)
{
    launch(2, "late");
    CALL(cudaMemcpy, 3020, 3);
}

CASE(after_the_last_flush)
{
    MUST(atexit(work_at_exit) == 0);
    double_inject();
    launch(1, "early");
}

CASE(rival_first)
{
    MUST(cuptiSetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM) == CUPTI_SUCCESS);
    MUST(cuptiActivityRegisterCallbacks(give_rivals_buffer, take_rivals_buffer) == CUPTI_SUCCESS);
    MUST(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) == CUPTI_SUCCESS);
    double_inject();
    launch(1, "theirs");
    double_deliver();
}

/* Each launch is two callbacks and a record; the names are as long as PyTorch's. */
CASE(burst)
{
    enum { LAUNCHES = 2000000, NAMES = 50 };
    static char names[NAMES][200];
    for (int i = 0; i < NAMES; i++)
        snprintf(names[i], sizeof *names,
                 "_ZN2at6native29vectorized_elementwise_kernelILi%dENS0_13BinaryFunctorIfffNS0_"
                 "15binary_internal10MulFunctorIfEEEESt5arrayIPcLm3EEEEviT0_T1_",
                 i);
    double_inject();
    uint64_t start = double_now();
    for (uint32_t i = 1; i <= LAUNCHES; i++) {
        CALL(cudaLaunchKernel, 7000, i);
        CUpti_ActivityKernel10 kernel = kernel_of(i, names[i % NAMES], start + 3000ULL * i);
        double_add_record(&kernel);
    }
    printf("launches=%d\n", LAUNCHES);
}

MAIN(LISTED(one), LISTED(children), LISTED(peers), LISTED(wrapping), LISTED(fatal), LISTED(forked),
     LISTED(killed), LISTED(rival_subscribes), LISTED(rival_takes_records), LISTED(second_gpu),
     LISTED(exit_in_flush), LISTED(held_back), LISTED(after_the_last_flush), LISTED(rival_first),
     LISTED(burst), LISTED(profiler_api))

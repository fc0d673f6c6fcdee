/* See planted.h. Each kernel is one work-item, so that it takes one core of a CPU's driver. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <semaphore.h>

#include "planted.h"

#define KERNEL(name) \
    "kernel void " #name "(global uint *out, int rounds) {" \
    "  uint x = out[0];" \
    "  for (int i = 0; i < rounds; i++) x = x * x + (x >> 3) + i;" \
    "  out[0] = x;" \
    "}"

enum { ROUNDS_PER_UNIT = 500000 }; /* about a millisecond */
enum { PLANTED, DECOY, KERNEL_COUNT };

static cl_context context;
static cl_command_queue queues[2];
static cl_kernel kernels[KERNEL_COUNT];
static sem_t room, filled;

static void launch(int queue, int kernel, double units, cl_event after, cl_event *event)
{
    cl_int rounds = (cl_int)(units * ROUNDS_PER_UNIT * (kernel == PLANTED ? factor : 1));
    MUST(clSetKernelArg(kernels[kernel], 1, sizeof rounds, &rounds) == CL_SUCCESS);
    MUST(clEnqueueNDRangeKernel(queues[queue], kernels[kernel], 1, NULL, &(size_t){1}, NULL,
                                after != NULL, after ? &after : NULL, event) == CL_SUCCESS);
    MUST(clFlush(queues[queue]) == CL_SUCCESS);
}

static void set_up(char **arguments)
{
    const char *source = KERNEL(planted) KERNEL(decoy), *names[] = {"planted", "decoy"};
    cl_platform_id platform;
    cl_device_id device;
    read_arguments(arguments);
    MUST(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS);
    MUST(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS);
    MUST(context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL));
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    MUST(clBuildProgram(program, 1, &device, NULL, NULL, NULL) == CL_SUCCESS);
    for (int i = 0; i < KERNEL_COUNT; i++) {
        cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof(cl_uint), NULL, NULL);
        MUST(queues[i] = clCreateCommandQueue(context, device, 0, NULL));
        MUST(kernels[i] = clCreateKernel(program, names[i], NULL));
        MUST(clSetKernelArg(kernels[i], 0, sizeof(cl_mem), (void *)&buffer) == CL_SUCCESS);
        launch(i, i, 0, NULL, NULL);
        MUST(clFinish(queues[i]) == CL_SUCCESS);
    }
}

static void each_step(void (*work)(void), double decoy_ms)
{
    pthread_t threads[] = {start(decoy_each_step, &decoy_ms), start(decoy_each_step, &decoy_ms),
                           start(decoy_each_step, &decoy_ms)};
    for (int step = 0; step < steps; step++) {
        tutti_range_push("step");
        work();
        tutti_range_pop();
    }
    for (int i = 0; i < 3; i++)
        join(threads[i]);
}

static void run_kernel(void)
{
    launch(0, PLANTED, 16, NULL, NULL);
    decoy(4);
    MUST(clFinish(queues[0]) == CL_SUCCESS);
}

CASE(kernel)
{
    set_up(arguments);
    each_step(run_kernel, 4);
}

static void run_across_queues(void)
{
    cl_event done;
    launch(0, PLANTED, 14, NULL, &done);
    launch(1, DECOY, 2, done, NULL);
    decoy(4);
    MUST(clFinish(queues[1]) == CL_SUCCESS && clReleaseEvent(done) == CL_SUCCESS);
}

CASE(event)
{
    set_up(arguments);
    each_step(run_across_queues, 4);
}

static void run_beside_host(void)
{
    launch(0, DECOY, 6, NULL, NULL);
    planted(16);
    MUST(clFinish(queues[0]) == CL_SUCCESS);
}

CASE(host)
{
    set_up(arguments);
    each_step(run_beside_host, 5);
}

static void *load(void *unused)
{
    for (int step = 0; step < steps; step++) {
        sem_wait(&room);
        planted(16);
        sem_post(&filled);
    }
    return unused;
}

static void run_on_input(void)
{
    sem_wait(&filled);
    sem_post(&room);
    launch(0, DECOY, 4, NULL, NULL);
    MUST(clFinish(queues[0]) == CL_SUCCESS);
}

CASE(input)
{
    set_up(arguments);
    MUST(sem_init(&room, 0, 2) == 0 && sem_init(&filled, 0, 0) == 0);
    pthread_t loader = start(load, NULL);
    each_step(run_on_input, 5);
    join(loader);
}

MAIN(LISTED(kernel), LISTED(event), LISTED(host), LISTED(input))

/* Uses OpenCL in each of the ways that the layer has to understand. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <pthread.h>
#include <signal.h>
#include <tutti.h>
#include <unistd.h>
#ifdef WITH_NVTX
#include <nvtx3/nvToolsExtOpenCL.h>
#endif

#include "cases.h"

#define OK(call) MUST((call) == CL_SUCCESS)

enum { BYTES = 1 << 16, LONG = 2000000 };

static cl_platform_id platform;
static cl_device_id devices[2];
static cl_uint device_count;
static char host[BYTES];

struct scene {
    cl_context context;
    cl_program program;
    cl_mem buffer;
};

static struct scene set_up(void)
{
    const char *source = "#define SPIN(name) kernel void name(global int *out, int n) {"
                         " int x = 1; while (n--) x = x * x + n; *out = x; }\n"
                         "SPIN(a) SPIN(b) SPIN(c)";
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices, &device_count));
    struct scene scene = {clCreateContext(NULL, device_count, devices, NULL, NULL, NULL)};
    scene.program = clCreateProgramWithSource(scene.context, 1, &source, NULL, NULL);
    OK(clBuildProgram(scene.program, 0, NULL, NULL, NULL, NULL));
    scene.buffer = clCreateBuffer(scene.context, 0, BYTES, NULL, NULL);
    return scene;
}

static cl_command_queue new_queue(const struct scene *scene, int device, cl_bitfield properties)
{
    return clCreateCommandQueue(scene->context, devices[device], properties, NULL);
}

static cl_kernel new_kernel(const struct scene *scene, const char *name, int turns)
{
    cl_kernel kernel = clCreateKernel(scene->program, name, NULL);
    cl_mem own = clCreateBuffer(scene->context, 0, sizeof(int), NULL, NULL);
    OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &own));
    OK(clSetKernelArg(kernel, 1, sizeof turns, &turns));
    return kernel;
}

static cl_event launch(const struct scene *scene, cl_command_queue queue, const char *name,
                       int turns, cl_event after)
{
    cl_event event = after; /* the wait list and the result may be one variable */
    OK(clEnqueueNDRangeKernel(queue, new_kernel(scene, name, turns), 1, NULL, (size_t[]){1}, NULL,
                              !!after, after ? &event : NULL, &event));
    return event;
}

static void print_times(cl_event event)
{
    cl_ulong start, end;
    OK(clWaitForEvents(1, &event));
    OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    printf("%llu %llu\n", (unsigned long long)start, (unsigned long long)end);
}

/* Prints the driver's own times for each kernel. */
CASE(timed)
{
    struct scene scene = set_up();
    cl_command_queue queue = new_queue(&scene, 0, CL_QUEUE_PROFILING_ENABLE);
    for (int i = 0; i < 50; i++)
        print_times(launch(&scene, queue, "a", 20000 * i, NULL));
}

/* gated COUNT: likewise, for that many kernels and then three that a user event holds back:
 * directly, through their queue, and through another kernel. */
CASE(gated)
{
    struct scene scene = set_up();
    cl_command_queue first = new_queue(&scene, 0, CL_QUEUE_PROFILING_ENABLE);
    cl_command_queue second = new_queue(&scene, 0, CL_QUEUE_PROFILING_ENABLE);
    for (long i = strtol(arguments[0], NULL, 10); i > 0; i--)
        print_times(launch(&scene, first, "a", 1, NULL));
    cl_event gate = clCreateUserEvent(scene.context, NULL), held[3];
    held[0] = launch(&scene, first, "a", 1, gate);
    held[1] = launch(&scene, first, "a", 1, NULL);
    held[2] = launch(&scene, second, "a", 1, held[1]);
    usleep(20000);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    for (int i = 0; i < 3; i++)
        print_times(held[i]);
}

CASE(sizes)
{
    struct scene scene = set_up();
    cl_command_queue queue = new_queue(&scene, 0, 0);
    OK(clEnqueueNDRangeKernel(queue, new_kernel(&scene, "a", 1), 2, NULL, (size_t[]){64, 6},
                              (size_t[]){16, 2}, 0, NULL, NULL));
    OK(clEnqueueTask(queue, new_kernel(&scene, "b", 1), 0, NULL, NULL));
    OK(clFinish(queue));
    _exit(0);
}

/* Each command has a size of its own. */
CASE(memory)
{
    struct scene scene = set_up();
    cl_command_queue queue = new_queue(&scene, 0, 0);
    cl_mem buffer = scene.buffer;
    cl_mem staging = clCreateBuffer(scene.context, CL_MEM_ALLOC_HOST_PTR, BYTES, NULL, NULL);
    cl_mem image = clCreateImage2D(scene.context, 0, &(cl_image_format){CL_RGBA, CL_FLOAT}, 16, 16,
                                   0, NULL, NULL);
    size_t origin[3] = {0};
    OK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 100, host, 0, NULL, NULL));
    OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 200, host, 0, NULL, NULL));
    OK(clEnqueueCopyBuffer(queue, buffer, staging, 0, 0, 300, 0, NULL, NULL));
    OK(clEnqueueFillBuffer(queue, buffer, host, 4, 0, 400, 0, NULL, NULL));
    char *pinned =
        clEnqueueMapBuffer(queue, staging, CL_TRUE, CL_MAP_WRITE, 0, 5000, 0, NULL, NULL, NULL);
    OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 600, pinned + 64, 0, NULL, NULL));
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 700, pinned, 0, NULL, NULL));
    OK(clEnqueueUnmapMemObject(queue, staging, pinned, 0, NULL, NULL));
    OK(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, origin, origin, (size_t[]){10, 20, 4}, 0, 0,
                               0, 0, host, 0, NULL, NULL));
    OK(clEnqueueWriteImage(queue, image, CL_TRUE, origin, (size_t[]){8, 8, 1}, 0, 0, host, 0, NULL,
                           NULL));
    OK(clEnqueueFillImage(queue, image, (float[4]){0}, origin, (size_t[]){16, 8, 1}, 0, NULL,
                          NULL));
    OK(clEnqueueCopyImageToBuffer(queue, image, buffer, origin, (size_t[]){16, 16, 1}, 0, 0, NULL,
                                  NULL));
    void *shared = clSVMAlloc(scene.context, CL_MEM_READ_WRITE, BYTES, 0);
    OK(clEnqueueSVMMemcpy(queue, CL_TRUE, shared, host, 900, 0, NULL, NULL));
    OK(clFinish(queue));
}

static void *launch_b_after(void *pointer)
{
    void **given = pointer;
    return launch(given[0], given[1], "b", 1, given[2]);
}

CASE(dependencies)
{
    struct scene scene = set_up();
    cl_command_queue first = new_queue(&scene, 0, 0), second = new_queue(&scene, 0, 0);
    cl_event gate = clCreateUserEvent(scene.context, NULL);
    pthread_t thread;
    void *b;
    tutti_range_push("step");
    cl_event a = launch(&scene, first, "a", LONG, gate);
    pthread_create(&thread, NULL, launch_b_after, (void *[]){&scene, second, a});
    pthread_join(thread, &b);
    launch(&scene, first, "c", 1, b);
    tutti_range_pop();
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clWaitForEvents(1, (cl_event *)&b));
    OK(clFinish(first));
}

/* "a" is launched first, and may run only once "b" has. */
CASE(out_of_order)
{
    struct scene scene = set_up();
    cl_command_queue queue = new_queue(&scene, 0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event gate = clCreateUserEvent(scene.context, NULL);
    launch(&scene, queue, "a", 1, gate);
    cl_event b = launch(&scene, queue, "b", 1, NULL);
    OK(clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL));
    launch(&scene, queue, "c", 1, NULL);
    OK(clWaitForEvents(1, &b));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(queue));
}

CASE(devices)
{
    struct scene one = set_up(), other = set_up();
    MUST(device_count == 2);
    cl_command_queue queues[] = {new_queue(&one, 0, 0), new_queue(&one, 0, 0),
                                 new_queue(&one, 1, 0), new_queue(&other, 1, 0)};
#ifdef WITH_NVTX
    nvtxNameClDeviceA(devices[1], "the second");
    nvtxNameClContextW(other.context, L"other context");
    nvtxNameClCommandQueueA(queues[0], "uploads");
    nvtxNameClMemObjectA(one.buffer, "weights");
    OK(clEnqueueWriteBuffer(queues[0], one.buffer, CL_TRUE, 0, 100, host, 0, NULL, NULL));
#endif
    for (int i = 0; i < 4; i++) {
        launch(i < 3 ? &one : &other, queues[i], "a", 1000, NULL);
        OK(clFinish(queues[i]));
    }
}

#define EXTENSION(type, name) ((type)clGetExtensionFunctionAddressForPlatform(platform, name))

/* Declared here: the extension's types differ between versions of the headers. */
CASE(command_buffer)
{
    typedef void *(*create)(cl_uint, cl_command_queue *, void *, cl_int *);
    typedef cl_int (*record)(void *, void *, void *, cl_kernel, cl_uint, void *, size_t *, void *,
                             cl_uint, void *, void *, void *);
    typedef cl_int (*finalize)(void *);
    typedef cl_int (*enqueue)(cl_uint, void *, void *, cl_uint, void *, void *);
    struct scene scene = set_up();
    cl_command_queue queue = new_queue(&scene, 0, 0);
    for (int i = 0; i < 2; i++)
        launch(&scene, queue, i ? "b" : "a", 10 * LONG, NULL);
    OK(clFinish(queue));

    void *buffer = EXTENSION(create, "clCreateCommandBufferKHR")(1, &queue, NULL, NULL);
    for (int i = 0; i < 2; i++)
        OK(EXTENSION(record, "clCommandNDRangeKernelKHR")(
            buffer, NULL, NULL, new_kernel(&scene, i ? "b" : "a", 10 * LONG), 1, NULL,
            (size_t[]){1}, NULL, 0, NULL, NULL, NULL));
    OK(EXTENSION(finalize, "clFinalizeCommandBufferKHR")(buffer));
    for (int i = 0; i < 3; i++) {
        OK(EXTENSION(enqueue, "clEnqueueCommandBufferKHR")(0, NULL, buffer, 0, NULL, NULL));
        OK(clFinish(queue));
        usleep(20000); /* PoCL marks the buffer as free only after clFinish has returned */
    }
}

static void print_queue(const struct scene *scene, cl_command_queue queue)
{
    cl_bitfield flags = 0;
    cl_queue_properties list[8] = {0};
    cl_ulong time;
    size_t size = 0;
    OK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL));
    OK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &size));
    cl_event event = launch(scene, queue, "a", 1, NULL);
    OK(clFinish(queue));
    printf("%d %zu %d %d %d\n", (int)flags, size, (int)list[0], (int)list[1],
           clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
}

/* Prints all that could tell the program of the layer. */
CASE(observations)
{
    struct scene scene = set_up();
    cl_int status;
    print_queue(&scene, new_queue(&scene, 0, 0));
    print_queue(&scene, clCreateCommandQueueWithProperties(scene.context, *devices, NULL, NULL));
    for (cl_queue_properties flags = 0; flags < 4; flags++)
        print_queue(&scene, clCreateCommandQueueWithProperties(
                                scene.context, *devices,
                                (cl_queue_properties[]){CL_QUEUE_PROPERTIES, flags, 0}, NULL));
    printf("%p\n", (void *)clCreateBuffer(scene.context, 0, (size_t)1 << 60, NULL, &status));
    printf("%d %p\n", status, (void *)clCreateKernel(scene.program, "absent", NULL));
    cl_event untouched = (cl_event)host;
    status = clEnqueueReadBuffer(new_queue(&scene, 0, 0), scene.buffer, CL_TRUE, BYTES, 1, host, 0,
                                 NULL, &untouched);
    printf("%d %d\n", status, untouched == (cl_event)host);
}

CASE(killed)
{
    struct scene scene = set_up();
    cl_command_queue queue = new_queue(&scene, 0, 0);
    for (int i = 0; i < 5000; i++)
        launch(&scene, queue, "a", 1, NULL);
    OK(clFinish(queue));
    launch(&scene, queue, "b", 1, clCreateUserEvent(scene.context, NULL));
    alarm(1);
    clFinish(queue);
}

static __attribute__((noinline)) cl_mem allocate(const struct scene *scene, cl_bitfield flags,
                                                 size_t size)
{
    cl_mem volatile memory = clCreateBuffer(scene->context, flags, size, NULL, NULL);
    return memory;
}

static __attribute__((noinline)) void leak(const struct scene *scene)
{
    MUST(allocate(scene, 0, 3000000));
}

/* The device's peak is 64 KiB + 1 MB + 8 MB. */
CASE(usage)
{
    struct scene scene = set_up();
    cl_mem kept = allocate(&scene, 0, 1000000), brief = allocate(&scene, 0, 8000000);
    OK(clRetainMemObject(brief));
    OK(clReleaseMemObject(brief));
    OK(clReleaseMemObject(clCreateSubBuffer(brief, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                            &(cl_buffer_region){0, 1024}, NULL)));
    OK(clReleaseMemObject(brief));
    leak(&scene);
    MUST(!allocate(&scene, 0, (size_t)1 << 50));
    OK(clReleaseMemObject(allocate(&scene, CL_MEM_ALLOC_HOST_PTR, 500000)));
    clSVMFree(scene.context, clSVMAlloc(scene.context, CL_MEM_READ_WRITE, 2000000, 0));
    OK(clReleaseMemObject(kept));
    OK(clReleaseMemObject(scene.buffer));
}

/* The nth launch has n work items. All are made before the first has ended, unless told to pause.
 */
CASE(numbered)
{
    struct scene scene = set_up();
    cl_command_queue queue = new_queue(&scene, 0, 0);
    cl_kernel kernel = new_kernel(&scene, "a", LONG);
    OK(clReleaseMemObject(allocate(&scene, 0, 1000000)));
    leak(&scene);
    for (size_t n = 1; n <= 10; n++) {
        OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &n, (size_t[]){1}, 0, NULL, NULL));
        if (arguments[0] && n == 1) {
            OK(clFinish(queue));
            usleep(500000);
        }
    }
    OK(clFinish(queue));
}

MAIN(LISTED(numbered), LISTED(timed), LISTED(gated), LISTED(sizes), LISTED(memory),
     LISTED(dependencies), LISTED(out_of_order), LISTED(devices), LISTED(command_buffer),
     LISTED(observations), LISTED(killed), LISTED(usage))

/* A small video pipeline on OpenCL: decode, upload, sharpen, encode.
 *
 * It has a common fault: it sharpens row by row, and waits for each row before it launches the
 * next. With --batched it launches once for each frame, and computes the same result. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tutti.h>

enum { WIDTH = 640, HEIGHT = 360, PIXELS = WIDTH * HEIGHT, FRAMES = 30 };

static const char *source =
    "kernel void sharpen(global const uchar *in, global uchar *out, int first_row) {\n"
    "    int width = get_global_size(0), x = get_global_id(0);\n"
    "    int at = (first_row + get_global_id(1)) * width + x;\n"
    "    int left = in[at - (x > 0)], right = in[at + (x < width - 1)];\n"
    "    out[at] = clamp(3 * in[at] - left - right, 0, 255);\n"
    "}\n";

struct pipeline {
    cl_command_queue queue;
    cl_kernel kernel;
    cl_mem input, output;
};

static void check(cl_int status, const char *what)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "pipeline: cannot %s (OpenCL error %d)\n", what, status);
        exit(1);
    }
}

static struct pipeline set_up(void)
{
    cl_platform_id platforms[8];
    cl_uint count = 0;
    cl_device_id device = NULL;
    cl_int status = clGetPlatformIDs(8, platforms, &count);
    for (cl_uint i = 0; i < count && i < 8 && !device; i++)
        status = clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    check(status, "find a device");

    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "create a context");
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    check(clBuildProgram(program, 1, &device, NULL, NULL, NULL), "build the kernel");
    struct pipeline pipeline = {
        .queue = clCreateCommandQueue(context, device, 0, NULL),
        .kernel = clCreateKernel(program, "sharpen", NULL),
        .input = clCreateBuffer(context, CL_MEM_READ_ONLY, PIXELS, NULL, NULL),
        .output = clCreateBuffer(context, CL_MEM_WRITE_ONLY, PIXELS, NULL, NULL),
    };
    check(clSetKernelArg(pipeline.kernel, 0, sizeof(cl_mem), &pipeline.input), "pass the input");
    check(clSetKernelArg(pipeline.kernel, 1, sizeof(cl_mem), &pipeline.output), "pass the output");
    return pipeline;
}

static void decode(unsigned char *pixels, unsigned frame)
{
    tutti_range_push("decode");
    for (unsigned at = 0; at < PIXELS; at++)
        pixels[at] = (unsigned char)((at % WIDTH + frame) ^ (at / WIDTH));
    tutti_range_pop();
}

static void upload(const struct pipeline *pipeline, const unsigned char *pixels)
{
    tutti_range_push("upload");
    check(clEnqueueWriteBuffer(pipeline->queue, pipeline->input, CL_TRUE, 0, PIXELS, pixels, 0,
                               NULL, NULL),
          "upload a frame");
    tutti_range_pop();
}

static void sharpen(const struct pipeline *pipeline, unsigned char *pixels, int rows_at_once)
{
    tutti_range_push("sharpen");
    for (int row = 0; row < HEIGHT; row += rows_at_once) {
        size_t size[] = {WIDTH, (size_t)rows_at_once}, offset = (size_t)row * WIDTH;
        clSetKernelArg(pipeline->kernel, 2, sizeof row, &row);
        check(clEnqueueNDRangeKernel(pipeline->queue, pipeline->kernel, 2, NULL, size, NULL, 0,
                                     NULL, NULL),
              "launch the kernel");
        check(clEnqueueReadBuffer(pipeline->queue, pipeline->output, CL_TRUE, offset,
                                  size[0] * size[1], pixels + offset, 0, NULL, NULL),
              "read the result");
    }
    tutti_range_pop();
}

static unsigned encode(const unsigned char *pixels, unsigned checksum)
{
    tutti_range_push("encode");
    for (unsigned at = 0; at < PIXELS; at++)
        checksum = checksum * 31 + pixels[at];
    tutti_range_pop();
    return checksum;
}

int main(int argc, char **argv)
{
    static unsigned char pixels[PIXELS];
    bool batched = argc > 1 && strcmp(argv[1], "--batched") == 0;
    tutti_range_push("set up");
    struct pipeline pipeline = set_up();
    sharpen(&pipeline, pixels, batched ? HEIGHT : 1); /* a driver may compile at the first launch */
    tutti_range_pop();

    unsigned checksum = 0;
    for (unsigned frame = 0; frame < FRAMES; frame++) {
        tutti_range_push("frame");
        decode(pixels, frame);
        upload(&pipeline, pixels);
        sharpen(&pipeline, pixels, batched ? HEIGHT : 1);
        checksum = encode(pixels, checksum);
        tutti_range_pop();
    }
    printf("%d frames, checksum %08x\n", FRAMES, checksum);
    return 0;
}

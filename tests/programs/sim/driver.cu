// driver FILE BLOCKS THREADS: runs `kernel` of a PTX file, or of a source file through NVRTC.
#include <cstdio>
#include <fstream>
#include <sstream>
#include <string>

#include <cuda.h>
#include <nvrtc.h>

int main(int, char **argv)
{
    std::stringstream file;
    file << std::ifstream(argv[1]).rdbuf();
    std::string text = file.str();
    if (text.find(".entry") == std::string::npos) {
        nvrtcProgram program;
        const char *options[] = {"-lineinfo"};
        size_t size;
        nvrtcCreateProgram(&program, text.c_str(), argv[1], 0, nullptr, nullptr);
        nvrtcCompileProgram(program, 1, options);
        nvrtcGetPTXSize(program, &size);
        text.resize(size);
        nvrtcGetPTX(program, text.data());
    }
    CUcontext context;
    CUmodule module;
    CUfunction kernel;
    CUdeviceptr device;
    int values[4];
    void *arguments[] = {&device};
    bool fails = cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
                 cuModuleLoadData(&module, text.c_str()) ||
                 cuModuleGetFunction(&kernel, module, "kernel") || cuMemAlloc(&device, 4096) ||
                 cuLaunchKernel(kernel, atoi(argv[2]), 1, 1, atoi(argv[3]), 1, 1, 0, nullptr,
                                arguments, nullptr) ||
                 cuMemcpyDtoH(values, device, sizeof values);
    if (!fails)
        printf("%d %d %d %d\n", values[0], values[1], values[2], values[3]);
    return fails;
}

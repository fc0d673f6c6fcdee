/* Every function of the loader's dispatch table that exists on Linux: its name, how many
 * arguments it has (the compiler checks this), the form of its result, and how it is traced. */
#pragma once

#define COMMAND(describer) .run = run_command, .describe = describe_##describer
#define BLOCKING_COMMAND(describer, argument) COMMAND(describer), .blocking_argument = argument

#define OPENCL_FUNCTIONS(X) \
    X(clGetPlatformIDs, 3, STATUS, ) \
    X(clGetPlatformInfo, 5, STATUS, ) \
    X(clGetDeviceIDs, 5, STATUS, ) \
    X(clGetDeviceInfo, 5, STATUS, ) \
    X(clCreateContext, 6, OBJECT, .run = run_create_context) \
    X(clCreateContextFromType, 5, OBJECT, .run = run_create_context) \
    X(clRetainContext, 1, STATUS, ) \
    X(clReleaseContext, 1, STATUS, ) \
    X(clGetContextInfo, 5, STATUS, ) \
    X(clCreateCommandQueue, 4, OBJECT, .run = run_create_queue) \
    X(clRetainCommandQueue, 1, STATUS, ) \
    X(clReleaseCommandQueue, 1, STATUS, ) \
    X(clGetCommandQueueInfo, 5, STATUS, .run = run_get_queue_info) \
    X(clSetCommandQueueProperty, 4, STATUS, ) \
    X(clCreateBuffer, 5, OBJECT, .run = run_create_memory) \
    X(clCreateImage2D, 8, OBJECT, .run = run_create_memory) \
    X(clCreateImage3D, 10, OBJECT, .run = run_create_memory) \
    X(clRetainMemObject, 1, STATUS, ) \
    X(clReleaseMemObject, 1, STATUS, ) \
    X(clGetSupportedImageFormats, 6, STATUS, ) \
    X(clGetMemObjectInfo, 5, STATUS, ) \
    X(clGetImageInfo, 5, STATUS, ) \
    X(clCreateSampler, 5, OBJECT, ) \
    X(clRetainSampler, 1, STATUS, ) \
    X(clReleaseSampler, 1, STATUS, ) \
    X(clGetSamplerInfo, 5, STATUS, ) \
    X(clCreateProgramWithSource, 5, OBJECT, ) \
    X(clCreateProgramWithBinary, 7, OBJECT, ) \
    X(clRetainProgram, 1, STATUS, ) \
    X(clReleaseProgram, 1, STATUS, ) \
    X(clBuildProgram, 6, STATUS, ) \
    X(clUnloadCompiler, 0, STATUS, ) \
    X(clGetProgramInfo, 5, STATUS, ) \
    X(clGetProgramBuildInfo, 6, STATUS, ) \
    X(clCreateKernel, 3, OBJECT, ) \
    X(clCreateKernelsInProgram, 4, STATUS, ) \
    X(clRetainKernel, 1, STATUS, ) \
    X(clReleaseKernel, 1, STATUS, ) \
    X(clSetKernelArg, 4, STATUS, ) \
    X(clGetKernelInfo, 5, STATUS, ) \
    X(clGetKernelWorkGroupInfo, 6, STATUS, ) \
    X(clWaitForEvents, 2, STATUS, .run = run_wait_for_events) \
    X(clGetEventInfo, 5, STATUS, .run = run_get_event_info) \
    X(clRetainEvent, 1, STATUS, ) \
    X(clReleaseEvent, 1, STATUS, ) \
    X(clGetEventProfilingInfo, 5, STATUS, .run = run_get_profiling_info) \
    X(clFlush, 1, STATUS, ) \
    X(clFinish, 1, STATUS, .run = run_finish) \
    X(clEnqueueReadBuffer, 9, STATUS, BLOCKING_COMMAND(read_buffer, 2)) \
    X(clEnqueueWriteBuffer, 9, STATUS, BLOCKING_COMMAND(write_buffer, 2)) \
    X(clEnqueueCopyBuffer, 9, STATUS, COMMAND(copy_buffer)) \
    X(clEnqueueReadImage, 11, STATUS, BLOCKING_COMMAND(read_image, 2)) \
    X(clEnqueueWriteImage, 11, STATUS, BLOCKING_COMMAND(write_image, 2)) \
    X(clEnqueueCopyImage, 9, STATUS, COMMAND(copy_image)) \
    X(clEnqueueCopyImageToBuffer, 9, STATUS, COMMAND(copy_image_to_buffer)) \
    X(clEnqueueCopyBufferToImage, 9, STATUS, COMMAND(copy_buffer_to_image)) \
    X(clEnqueueMapBuffer, 10, OBJECT, BLOCKING_COMMAND(map_buffer, 2)) \
    X(clEnqueueMapImage, 12, OBJECT, BLOCKING_COMMAND(map_image, 2)) \
    X(clEnqueueUnmapMemObject, 6, STATUS, COMMAND(unmap)) \
    X(clEnqueueNDRangeKernel, 9, STATUS, COMMAND(kernel)) \
    X(clEnqueueTask, 5, STATUS, COMMAND(task)) \
    X(clEnqueueNativeKernel, 10, STATUS, COMMAND(native_kernel)) \
    X(clEnqueueMarker, 2, STATUS, .run = run_old_marker) \
    X(clEnqueueWaitForEvents, 3, STATUS, .run = run_old_wait) \
    X(clEnqueueBarrier, 1, STATUS, .run = run_old_barrier) \
    X(clGetExtensionFunctionAddress, 1, PLAIN, .run = run_get_extension_function) \
    X(clCreateFromGLBuffer, 4, OBJECT, ) \
    X(clCreateFromGLTexture2D, 6, OBJECT, ) \
    X(clCreateFromGLTexture3D, 6, OBJECT, ) \
    X(clCreateFromGLRenderbuffer, 4, OBJECT, ) \
    X(clGetGLObjectInfo, 3, STATUS, ) \
    X(clGetGLTextureInfo, 5, STATUS, ) \
    X(clEnqueueAcquireGLObjects, 6, STATUS, COMMAND(other)) \
    X(clEnqueueReleaseGLObjects, 6, STATUS, COMMAND(other)) \
    X(clGetGLContextInfoKHR, 5, STATUS, ) \
    X(clSetEventCallback, 4, STATUS, ) \
    X(clCreateSubBuffer, 5, OBJECT, .run = run_create_memory) \
    X(clSetMemObjectDestructorCallback, 3, STATUS, ) \
    X(clCreateUserEvent, 2, OBJECT, .run = run_create_host_event) \
    X(clSetUserEventStatus, 2, STATUS, .run = run_set_user_event) \
    X(clEnqueueReadBufferRect, 14, STATUS, BLOCKING_COMMAND(read_rectangle, 2)) \
    X(clEnqueueWriteBufferRect, 14, STATUS, BLOCKING_COMMAND(write_rectangle, 2)) \
    X(clEnqueueCopyBufferRect, 13, STATUS, COMMAND(copy_rectangle)) \
    X(clCreateSubDevicesEXT, 5, STATUS, ) \
    X(clRetainDeviceEXT, 1, STATUS, ) \
    X(clReleaseDeviceEXT, 1, STATUS, ) \
    X(clCreateEventFromGLsyncKHR, 3, OBJECT, .run = run_create_host_event) \
    X(clCreateSubDevices, 5, STATUS, ) \
    X(clRetainDevice, 1, STATUS, ) \
    X(clReleaseDevice, 1, STATUS, ) \
    X(clCreateImage, 6, OBJECT, .run = run_create_memory) \
    X(clCreateProgramWithBuiltInKernels, 5, OBJECT, ) \
    X(clCompileProgram, 9, STATUS, ) \
    X(clLinkProgram, 9, OBJECT, ) \
    X(clUnloadPlatformCompiler, 1, STATUS, ) \
    X(clGetKernelArgInfo, 6, STATUS, ) \
    X(clEnqueueFillBuffer, 9, STATUS, COMMAND(fill_buffer)) \
    X(clEnqueueFillImage, 8, STATUS, COMMAND(fill_image)) \
    X(clEnqueueMigrateMemObjects, 7, STATUS, COMMAND(migrate)) \
    X(clEnqueueMarkerWithWaitList, 4, STATUS, COMMAND(marker)) \
    X(clEnqueueBarrierWithWaitList, 4, STATUS, COMMAND(barrier)) \
    X(clGetExtensionFunctionAddressForPlatform, 2, PLAIN, .run = run_get_extension_function) \
    X(clCreateFromGLTexture, 6, OBJECT, ) \
    X(clCreateFromEGLImageKHR, 6, OBJECT, ) \
    X(clEnqueueAcquireEGLObjectsKHR, 6, STATUS, COMMAND(other)) \
    X(clEnqueueReleaseEGLObjectsKHR, 6, STATUS, COMMAND(other)) \
    X(clCreateEventFromEGLSyncKHR, 4, OBJECT, .run = run_create_host_event) \
    X(clCreateCommandQueueWithProperties, 4, OBJECT, .run = run_create_queue_with_properties) \
    X(clCreatePipe, 6, OBJECT, ) \
    X(clGetPipeInfo, 5, STATUS, ) \
    X(clSVMAlloc, 4, PLAIN, .run = run_svm_alloc) \
    X(clSVMFree, 2, PLAIN, .run = run_svm_free) \
    X(clEnqueueSVMFree, 8, STATUS, .run = run_enqueue_svm_free, .describe = describe_other) \
    X(clEnqueueSVMMemcpy, 8, STATUS, BLOCKING_COMMAND(svm_copy, 1)) \
    X(clEnqueueSVMMemFill, 8, STATUS, COMMAND(svm_fill)) \
    X(clEnqueueSVMMap, 8, STATUS, BLOCKING_COMMAND(svm_map, 1)) \
    X(clEnqueueSVMUnmap, 5, STATUS, COMMAND(svm_unmap)) \
    X(clCreateSamplerWithProperties, 3, OBJECT, ) \
    X(clSetKernelArgSVMPointer, 3, STATUS, ) \
    X(clSetKernelExecInfo, 4, STATUS, ) \
    X(clGetKernelSubGroupInfoKHR, 8, STATUS, ) \
    X(clCloneKernel, 2, OBJECT, ) \
    X(clCreateProgramWithIL, 4, OBJECT, ) \
    X(clEnqueueSVMMigrateMem, 8, STATUS, COMMAND(other)) \
    X(clGetDeviceAndHostTimer, 3, STATUS, ) \
    X(clGetHostTimer, 2, STATUS, ) \
    X(clGetKernelSubGroupInfo, 8, STATUS, ) \
    X(clSetDefaultDeviceCommandQueue, 3, STATUS, ) \
    X(clSetProgramReleaseCallback, 3, STATUS, ) \
    X(clSetProgramSpecializationConstant, 4, STATUS, ) \
    X(clCreateBufferWithProperties, 6, OBJECT, .run = run_create_memory) \
    X(clCreateImageWithProperties, 7, OBJECT, .run = run_create_memory) \
    X(clSetContextDestructorCallback, 3, STATUS, )

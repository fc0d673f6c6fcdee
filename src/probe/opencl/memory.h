/* Buffers, images and shared memory coming and going. */
#pragma once

#include "probe/opencl/layer.h"

void run_create_memory(struct call *call);
void run_svm_alloc(struct call *call);
void run_svm_free(struct call *call);
void run_enqueue_svm_free(struct call *call);
